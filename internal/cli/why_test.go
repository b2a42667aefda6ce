package cli

import (
	"strings"
	"testing"

	"crs/internal/job"
	"crs/schema"
)

func TestWhyNamesTheLimitToRaise(t *testing.T) {
	for kind, want := range map[job.Kind]string{job.KindTime: "-retry 7 -time-limit", job.KindMemory: "-retry 7 -memory", job.KindProgram: "-retry 7 runs"} {
		j := schema.Job{ID: 7}
		j.State, j.Kind = job.Error, kind
		if got := plainReason(j).Text; !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", kind, got, want)
		}
	}
}
