#!/usr/bin/env bash
# Starts or stops a private HTCondor pool that lives in one folder and listens on loopback.
#
#   scripts/pool.sh start DIR [CORES]    then, to use it:  . DIR/env.sh
#   scripts/pool.sh stop DIR
#
# A pool that is started again keeps its queue. Settings in DIR/local.conf override ours.
set -euo pipefail

die() {
	echo "$1" >&2
	exit 1
}

[[ ${1:-} =~ ^(start|stop)$ && -n ${2:-} ]] || die "usage: $0 start DIR [CORES] | stop DIR"
scripts=$(dirname "$(realpath "$0")")
dir=$(realpath -m "$2")
cores=${3:-16}
pidfile=$dir/run/master.pid

# The master's arguments name the pid file, which tells it from a later owner of its pid.
running() { [[ -s $pidfile ]] && grep -qsaF "$pidfile" "/proc/$(<"$pidfile")/cmdline"; }
stopped() { ! running; }
ready() { [[ -s $dir/log/.collector_address && -n $(condor_status -af Name) ]] && condor_q -totals; }

await() {
	local deadline=$((SECONDS + 90))
	until "$1" &>/dev/null; do
		((SECONDS < deadline)) || return 1
		sleep 0.2
	done
}

configure() {
	local release libexec
	release=$(dirname "$(dirname "$(realpath "$(type -P condor_master)")")")
	libexec=$release/libexec/condor
	[[ -d $libexec ]] || libexec=$release/libexec
	mkdir -p "$dir"/{execute,log,run,spool}
	printf '%s = %s\n' RELEASE_DIR "$release" LIBEXEC "$libexec" LOCAL_DIR "$dir" NUM_CPUS "$cores" |
		cat - "$scripts/pool.conf" >"$dir/condor_config"
	[[ ! -e $dir/local.conf ]] || cat "$dir/local.conf" >>"$dir/condor_config"
	printf 'export CONDOR_CONFIG=%q PATH=%q:$PATH\n' "$dir/condor_config" "$1" >"$dir/env.sh"
}

start() {
	((EUID != 0)) || die "HTCondor takes no jobs from root: run this as an ordinary user"
	stopped || die "the pool in $dir is already running"
	local tools
	tools=$("$scripts/fetch.sh" condor)
	export PATH=$tools:$PATH CONDOR_CONFIG=$dir/condor_config
	configure "$tools"
	rm -f "$dir/log/.collector_address"
	cd "$dir"
	setsid --fork condor_master -f -pidfile "$pidfile" </dev/null &>log/master.out
	await ready || { stop; die "the pool did not come up: see $dir/log"; }
	echo "The pool is ready. To use it: . $dir/env.sh"
}

stop() {
	running || return 0
	kill -QUIT "$(<"$pidfile")"
	await stopped || die "the pool's master, process $(<"$pidfile"), has not stopped"
}

"$1"
