package submitd

import (
	"testing"

	"pgregory.net/rapid"

	"crs/jobfile"
)

func TestPlaceInLineIsTheOrderOfService(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		q := &queue{}
		jobs := make([]*tracked, rapid.IntRange(1, 600).Draw(t, "jobs"))
		priorities := rapid.Int8Range(rapid.Int8Range(1, jobfile.MaxPriority).Draw(t, "lowest"), jobfile.MaxPriority)
		for i := range jobs {
			jobs[i] = &tracked{priority: priorities.Draw(t, "priority"), planned: rapid.Bool().Draw(t, "staged")}
			q.join(jobs[i])
		}
		ahead := map[*tracked]int{}
		for _, j := range jobs {
			ahead[j] = q.ahead(j)
		}
		last := int8(jobfile.MaxPriority)
		for served := range jobs {
			j := q.next()
			if ahead[j] != served || j.priority > last {
				t.Fatalf("a job of priority %d with %d ahead came after %d, the last of priority %d", j.priority, ahead[j], served, last)
			}
			q.take(j)
			last = j.priority
		}
	})
}
