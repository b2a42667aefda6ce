package schema

import (
	"path/filepath"
	"strings"
	"testing"

	"crs/internal/job"
)

func TestSQLiteReadsOnlyTheSelectedIDs(t *testing.T) {
	db, err := Open(t.Context(), "", filepath.Join(t.TempDir(), "crs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := Selector{States: []job.State{job.Queued}, IDs: []Range{{5, 5}, {900_000, 900_000}, {2_000_000, 3_000_000}}}
	for i, c := range s.conditions() {
		var plan []struct {
			ID, Parent, Notused int
			Detail              string
		}
		where := c.within(Range{1, everyID.Last})
		if err := db.sql.Select(&plan, `EXPLAIN QUERY PLAN SELECT name FROM jobs WHERE `+where+` ORDER BY id LIMIT 1000`, c.args...); err != nil {
			t.Fatal(err)
		}
		// With a second bound on either side, the plan would read the same, but might follow the wrong one.
		want := []string{"(rowid=?)", "(rowid>? AND rowid<?)"}[i]
		if len(plan) != 1 || !strings.HasSuffix(plan[0].Detail, want) || strings.Count(where, " id ") != 1 {
			t.Errorf("for %s the plan is %v, want %s", where, plan, want)
		}
	}
}
