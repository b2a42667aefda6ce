package submitd

import (
	"slices"
	"testing"

	"crs/internal/job"
)

func TestAStartReadsEveryLineAtTheSamePace(t *testing.T) {
	u := unread{lines: [][]job.ID{{1, 2, 3, 4, 5, 6, 7}, {8}, {9, 10, 11}}}
	if u.why(7) == nil || u.why(12) != nil {
		t.Error("only an unread job is to be called so")
	}
	for _, want := range [][]job.ID{{1, 2, 8, 9, 10}, {3, 4, 5, 6, 11}, {7}} {
		if got := slices.Sorted(slices.Values(u.take(5))); !slices.Equal(got, want) {
			t.Errorf("took %v, want %v", got, want)
		}
	}
	if u.left() {
		t.Errorf("%v are left", u.lines)
	}
}
