package e2e

import (
	"fmt"
	"os"
)

// wrapper stands in for a tool, and first runs the traps that are set on it. A trap is shell code in which
// `real "$@"` is the tool, `die` kills the caller, and `once` succeeds one time, for submitd alone.
const wrapper = `#!/bin/sh
real() { %[1]q "$@"; status=$?; %[2]s return $status; }
die() { kill -9 $PPID; exit 64; }
submitd() { read -r caller </proc/$PPID/comm; [ "$caller" = submitd ]; }
once() { submitd && mkdir "$trap.sprung" 2>/dev/null; }
for trap in %[3]q/*.sh; do [ ! -e "$trap" ] || . "$trap"; done
real "$@"
`

func (tr *trial) wrapTools() {
	wrap := func(tool, program, after string) {
		tr.write("tools/"+tool, fmt.Sprintf(wrapper, program, after, tr.path("traps/"+tool)))
	}
	wrap("hsi", tr.tape.HSI, "")
	if tr.stack != production {
		return
	}
	find := func(tool string) string { return tr.sh("command -v " + tool) }
	for _, tool := range []string{"condor_submit", "condor_rm", "condor_q"} {
		wrap(tool, find(tool), "")
	}
	// Only a release lets an attempt run, so that is when to look for a job that is in the farm twice.
	live := `UserLog == \"$CRS_HOME/farm/events.log\" && JobStatus != 3 && JobStatus != 4 && HoldReasonCode =!= 15`
	wrap("condor_release", find("condor_release"), fmt.Sprintf(
		`%q -constraint "%s" -af CrsAttempt 2>/dev/null | tee -a %q | awk -F. 'seen[$1]++ { print "job", $1, "was in the farm twice" }' >>%q;`,
		find("condor_q"), live, tr.path("live"), tr.path("twice")))
	tr.env = append(tr.env, "PATH="+tr.path("tools")+":"+tr.sh("echo $PATH"))
}

// trap is shell code that runs in front of a tool.
type trap struct {
	tr   *trial
	path string
}

// trap sets one on a tool, or on the jobs' "program".
func (tr *trial) trap(tool, code string) trap {
	folder := tr.path("traps/" + tool)
	return trap{tr, tr.write(fmt.Sprintf("%s/%d.sh", folder, len(tr.list(folder))), code+"\n")}
}

// trapOnce sets one for submitd's next call.
func (tr *trial) trapOnce(tool, code string) trap {
	return tr.trap(tool, "if once; then "+code+"; fi")
}

// await returns when the trap's `once` has succeeded.
func (t trap) await() {
	t.tr.Helper()
	t.tr.awaitFile(t.path + ".sprung")
}

func (t trap) lift() { t.tr.must(os.Truncate(t.path, 0)) }
