package cli

import (
	"strings"
	"testing"

	"crs/internal/job"
	"crs/schema"
)

func TestOnlyThePersonWhoKilledAJobIsNamedForIt(t *testing.T) {
	for killer, want := range map[string]string{"bob": "Killed by bob", "": ""} {
		var j longJob
		j.State, j.History = job.Killed, []schema.Change{
			{State: job.Queued, By: "alice"}, {State: job.Killed, By: killer}, {State: job.Killed, By: "carol", Amended: "queue low"},
		}
		var out strings.Builder
		j.print(&out)
		if got := out.String(); !strings.Contains(got, want) || want == "" && strings.Contains(got, "Killed by") {
			t.Errorf("killed by %q:\n%s", killer, got)
		}
	}
}
