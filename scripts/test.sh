#!/usr/bin/env bash
# Runs go test with the given arguments after fetching the services that tests
# use, and ends by naming those that could not be had. With CI=true a missing
# service fails the run, unless it is optional.
set -uo pipefail

missing=()
for service in mariadb condor mysql openssh ftp dcap xrootd chromium nfpm; do
	said=$("$(dirname "$0")/fetch.sh" "$service" 2>&1 >/dev/null)
	status=$?
	((status != 0)) || continue
	echo "$said" >&2
	if [[ ${CI:-} == true ]] && ((status != 3)); then
		echo "FAIL: CI needs $service" >&2
		exit 1
	fi
	missing+=("NOT RUN: the tests that need $service. To run them, ${said##*$'\n'}.")
done

go test "$@"
status=$?
((${#missing[@]} == 0)) || printf '%s\n' "${missing[@]}"
exit $status
