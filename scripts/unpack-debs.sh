#!/usr/bin/env bash
# Unpacks Debian packages into a folder, with every library that they need, so
# that their programs run from there. It needs no root and leaves the system's
# packages alone.
#
#   scripts/unpack-debs.sh PREFIX PACKAGE...
set -euo pipefail

type -P apt-get >/dev/null || { echo "cannot fetch ${*:2}: this machine has no apt-get" >&2; exit 1; }
mkdir -p "$1"
prefix=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,archives/partial,none,debs}

# Use the mirror that the system uses. Debian 12 lacks HTCondor, so it borrows from Debian 13.
. /etc/os-release
suite=${VERSION_CODENAME/bookworm/trixie}
components=main
[[ $ID != ubuntu ]] || components="main universe"
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME" "Component: main" |
	awk -v id="/$ID" '!chosen || (index($0, id) && !index(chosen, id)) { chosen = $0 } END { print chosen }')
echo "deb [signed-by=/usr/share/keyrings/$ID-archive-keyring.gpg] $mirror $suite $components" >"$work/sources.list"
touch "$work/status"

private_apt() {
	apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/none" \
		-o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status" -o Dir::Cache="$work" \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 -o Debug::NoLocking=true "$@"
}

private_apt update
libraries=$(private_apt --simulate --no-install-recommends install "$@" patchelf |
	awk '$1 == "Inst" && $2 ~ /^z?lib/ && $2 !~ /perl|python|^libjs/ { print $2 }')
cd "$work/debs"
private_apt download "$@" patchelf $libraries
for deb in *.deb; do
	dpkg-deb --extract "$deb" "$prefix"
done

# Point each program at the loader and libraries that came with it.
loader=$(find "$prefix"/usr/lib/*-linux-gnu/ -maxdepth 1 -name 'ld-linux*')
search=$(dirname "$loader"):$(dirname "$loader")/pulseaudio:$prefix/usr/lib
mv "$prefix/usr/bin/patchelf" "$work"
patchelf() { "$loader" --library-path "$search" "$work/patchelf" "$@"; }
find "$prefix/usr" -type f \( -path '*bin/*' -o -path '*/libexec/*' -o -path '*/lib/openssh/*' -o -path '*/lib/chromium/chrom*' \) | while read -r program; do
	patchelf --print-interpreter "$program" &>/dev/null || continue
	patchelf --set-interpreter "$loader" "$program"
	patchelf --remove-rpath "$program"
	patchelf --force-rpath --set-rpath "$search" "$program"
done
# A library's own search path would hide the program's.
find "$prefix/usr/lib" -type f -name '*.so*' \( ! -path "$prefix/usr/lib/*/*" -o -name 'libpulse*' \) | while read -r library; do
	patchelf --remove-rpath "$library"
done
