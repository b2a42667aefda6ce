#!/usr/bin/env bash
# The work of make install, uninstall and dist. The Makefile has the variables and their defaults.
set -euo pipefail
umask 022
export CGO_ENABLED=0 LC_ALL=C
cd "$(dirname "$0")/.."

# In an installation, this lists its files for uninstall.
manifest=share/doc/crs/FILES

die() {
	echo "$1" >&2
	exit 2
}

# build ARCH sets $tree to a folder with bin and share, as they go below a prefix.
build() {
	tree=$PWD/dist/tree/$1
	GOOS=linux GOARCH=$1 go build -trimpath -buildvcs=auto -ldflags=-s -o "$tree/bin/" ./cmd/...
	for program in "$tree"/bin/*; do
		[[ -d cmd/${program##*/} ]] || rm "$program"
	done
	rm -rf "$tree/share"
	go run -trimpath -ldflags=-s ./internal/cli/manual "$tree/share"
	gzip -n "$tree"/share/man/man1/*
	mkdir -p "$tree"/share/{doc/crs,systemd/user}
	tar --exclude=examples/out --mode=go=rX,u+w -cf - ./*.md docs examples | tar --no-same-owner -C "$tree/share/doc/crs" -xf -
}

# units PREFIX writes the systemd units, which name their programs by full paths.
units() {
	for unit in packaging/*.service; do
		sed "s|@BIN@|${1%/}/bin|" "$unit" >"$tree/share/systemd/user/${unit##*/}"
	done
}

# remove deletes the installed files that standard input names.
remove() {
	while read -r file; do rm -f "$root/$file"; done
	find "$root/share/doc/crs" -type d -empty -delete
}

case ${1:-} in
install)
	[[ $PREFIX == /* && $PREFIX != *[\"\'\\\$%\&\|]* ]] || die "PREFIX is $PREFIX: give a full path, without any of \" ' \\ \$ % & |"
	root=$DESTDIR$PREFIX
	build "$(go env GOARCH)"
	units "$PREFIX"
	files=$(find "$tree" -type f -printf '%P\n' | sort)
	[[ ! -e $root/$manifest ]] || comm -23 "$root/$manifest" - <<<"$files" | remove # an earlier version's
	install -D -m 644 /dev/stdin "$root/$manifest" <<<"$files"
	while read -r file; do
		# By a rename, as a running submitd may need crs_run at any moment.
		install -D -m "$(stat -c %a "$tree/$file")" "$tree/$file" "$root/$file.new"
		mv -fT "$root/$file.new" "$root/$file"
	done <<<"$files"
	echo "Installed in $root. With $PREFIX/bin on PATH, try: crsctl demo"
	;;
uninstall)
	root=$DESTDIR$PREFIX
	[[ -e $root/$manifest ]] || die "make install has put nothing in $root: give the PREFIX that it had"
	echo "$manifest" | cat "$root/$manifest" - | remove
	;;
dist)
	nfpm=$(scripts/fetch.sh nfpm)/nfpm
	level=6 deb=gzip
	[[ -z $FAST ]] || level=1 deb=none
	for arch in $ARCHES; do
		build "$arch"
		version=$(go version -m "$tree/bin/crsctl" | awk '$1 == "mod" { print $3 ~ /^v/ ? substr($3, 2) : "0.0.0" }')
		name=crs-$version-linux-$arch
		units /usr/local
		tar -C "$tree" --owner=0 --group=0 --sort=name --transform "s|^|$name/|" -I "gzip -$level" -cf "dist/$name.tar.gz" bin share
		echo "created tarball: dist/$name.tar.gz"
		units /usr
		for packager in $PACKAGES; do
			sed "s|@ARCH@|$arch|; s|@VERSION@|$version|; s|@DEB@|$deb|; s|@LEVEL@|$level|" packaging/nfpm.yaml |
				(cd "$tree" && "$nfpm" package --config - --packager "$packager" --target "$OLDPWD/dist")
		done
	done
	;;
*)
	die "usage: make install|uninstall|dist"
	;;
esac
