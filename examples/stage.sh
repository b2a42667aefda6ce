#!/bin/sh
# A staging command (docs/staging.md) whose "tape" is a folder: the file /a/b is
# recalled from ARCHIVE/a/b. Put your tape system's calls in place of these.
#
#   [store.NFS.staging]
#   kind = "command"
#   command = ["/opt/crs/examples/stage.sh", "/archive"]
set -eu
archive=$1 verb=$2 tab=$(printf '\t')
cd "$archive" # if this fails, CRS sees an outage and no job suffers
mkdir -p .requests

answer() { printf '%s\t%s\n' "$path" "$1"; }

while IFS=$tab read -r path handle; do
	case $verb in
	locate | poll)
		if [ -f "$path" ]; then
			answer disk
		elif [ ! -f "./$path" ]; then
			answer "failed${tab}reason=it is not in the archive"
		elif [ "$verb" = locate ]; then
			answer tape
		elif [ -f ".requests/$handle" ]; then
			# A real tape system does this by itself, and poll only looks.
			mkdir -p "${path%/*}"
			cp "./$path" "$path.$handle"
			mv "$path.$handle" "$path"
			answer pending
		else
			answer dropped
		fi
		;;
	request)
		ticket=$(mktemp .requests/XXXXXXXX)
		answer "${ticket##*/}"
		;;
	cancel | release) rm -f ".requests/$handle" ;;
	esac
done
