#!/usr/bin/env bash
# Finds a service or tool that development needs, fetching it if it is missing,
# and prints the folders to put in front of PATH. It needs no root.
#
#   scripts/fetch.sh condor|mariadb|mysql|openssh|ftp|dcap|smtp|xrootd|chromium|golangci-lint|nfpm
#
# What is on PATH comes first, unless CRS_FETCH=always. Downloads go to
# $CRS_CACHE, which is not under $HOME because root's tests run as another user.
# Exit status 3 means that this machine has no means of fetching an optional service.
set -euo pipefail
umask 022

cache=${CRS_CACHE:-/var/tmp/crs-cache-$(id -u)}
linter_version=v2.15.0
nfpm_version=v2.46.3
PATH=$PATH:/usr/sbin

die() {
	echo "$1" >&2
	exit "${2:-1}"
}

# installed PROGRAM... ends the script if all the programs are on PATH.
installed() {
	[[ ${CRS_FETCH:-} != always ]] || return 0
	local paths
	paths=$(for program; do type -P "$program" || exit; done) || return 0
	while read -r path; do dirname "$path"; done <<<"$paths" | uniq | paste -sd:
	exit
}

# cached NAME ADVICE COMMAND... sets $prefix, and runs the command to fill it unless that was done before.
cached() {
	prefix=$cache/$1
	advice=$2
	mkdir -p "$cache"
	[[ -O $cache ]] || die "$cache belongs to another user: set CRS_CACHE to a folder of your own"
	exec 9>"$prefix.lock"
	flock 9
	[[ ! -e $prefix/.complete ]] || return 0
	echo "fetching $1 into $prefix" >&2
	rm -rf "$prefix"
	trap 'die "$advice"' EXIT
	"${@:3}" >&2 9>&-
	trap - EXIT
	touch "$prefix/.complete"
}

unpack() { "$(dirname "$0")/unpack-debs.sh" "$prefix" "$@"; }
conda() { micromamba create --quiet --yes --root-prefix "$cache/mamba" --prefix "$prefix" --override-channels --channel conda-forge "$@"; }
go_install() { CGO_ENABLED=0 GOBIN=$prefix go install -trimpath "$@"; }

case ${1:-} in
condor)
	installed condor_master condor_submit
	cached condor "install HTCondor, with condor_master and condor_submit on PATH" unpack condor
	echo "$prefix/usr/sbin:$prefix/usr/bin"
	;;
mariadb)
	installed mariadbd mariadb-install-db
	cached mariadb "install MariaDB's server, with mariadbd and mariadb-install-db on PATH" \
		unpack mariadb-server-core mariadb-client-core
	echo "$prefix/usr/sbin:$prefix/usr/bin"
	;;
mysql)
	# MariaDB also answers to the name mysqld.
	[[ $(mysqld --version 2>&1) == *MariaDB* ]] || installed mysqld
	advice="put MySQL's mysqld on PATH, or micromamba to fetch it with"
	[[ -e $cache/mysql/.complete ]] || type -P micromamba >/dev/null || die "$advice" 3
	cached mysql "$advice" conda mysql-server
	echo "$prefix/bin"
	;;
openssh)
	installed sshd sftp scp ssh ssh-agent ssh-add
	cached openssh "install OpenSSH's server and client, with sshd on PATH" \
		unpack openssh-server openssh-sftp-server openssh-client
	echo "$prefix/usr/sbin:$prefix/usr/bin"
	;;
ftp)
	installed vsftpd tnftp
	cached ftp "install vsftpd and tnftp" unpack vsftpd tnftp
	echo "$prefix/usr/sbin:$prefix/usr/bin"
	;;
dcap)
	installed dccp
	cached dcap "install dcap, with dccp on PATH" unpack dcap
	echo "$prefix/usr/bin"
	;;
smtp)
	installed msmtpd
	cached smtp "install msmtp, with msmtpd on PATH" unpack msmtp-mta
	echo "$prefix/usr/bin:$prefix/usr/sbin"
	;;
chromium)
	installed chromium
	cached chromium "install Chromium, with chromium on PATH" unpack chromium chromium-common fonts-inter-variable fonts-dejavu-mono
	echo "$prefix/usr/lib/chromium"
	;;
xrootd)
	installed xrootd xrdcp xrdfs ip
	cached xrootd "install XRootD's server and client, with xrootd, xrdcp, xrdfs and iproute2's ip on PATH" \
		unpack xrootd-server xrootd-client iproute2
	echo "$prefix/usr/bin:$prefix/usr/sbin"
	;;
golangci-lint)
	# Other versions find other things, so the one on PATH will not do.
	cached "golangci-lint-$linter_version" "check that go install can download modules" \
		go_install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$linter_version"
	echo "$prefix"
	;;
nfpm)
	cached "nfpm-$nfpm_version" "check that go install can download modules" \
		go_install "github.com/goreleaser/nfpm/v2/cmd/nfpm@$nfpm_version"
	echo "$prefix"
	;;
*)
	die "usage: $0 condor|mariadb|mysql|openssh|ftp|dcap|smtp|xrootd|chromium|golangci-lint|nfpm" 2
	;;
esac
