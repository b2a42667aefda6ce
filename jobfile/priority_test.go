package jobfile

import "testing"

func TestPriorityIsPartOfTheJobButNotOfItsWork(t *testing.T) {
	plain := Job{Programs: []Program{{Exec: "/bin/true"}}}
	seen := map[Digest]bool{plain.Digest(): true}
	for _, j := range []Job{{Priority: 2}, {Priority: 7, Reason: "beam"}, {Priority: 7, Reason: "paper"}} {
		j.Programs = plain.Programs
		if j.Work() != plain.Work() || seen[j.Digest()] {
			t.Errorf("priority %d for %q: the work differs, or the digest does not", j.Priority, j.Reason)
		}
		seen[j.Digest()] = true
	}
}
