package submitd

import (
	"cmp"
	"fmt"
	"time"

	"crs/internal/config"
	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// trial is what the retry rule knows of an attempt that is over.
type trial struct {
	failure     job.Failure // zero for a success
	held        bool
	began       time.Time
	usage       job.Usage
	description *jobfile.Job // with the resources that the attempt had
	tally       schema.Tally // before it
	storeFailed time.Time    // when a store first failed the job since its reset; zero if none has before
	excused     bool         // its machine, or the whole farm, is known to fail jobs
	roomiest    int64        // the memory of the largest machine; 0 where unknown
}

const (
	// promptRetries is how many evictions a job takes before it pauses after them.
	promptRetries = 2
	// presumedMemory is what a job is taken to have had that asked for none.
	presumedMemory = 2 << 30
)

// judge is the retry rule: it says what becomes of a job after an attempt.
func judge(t trial, rules config.Retry, now time.Time) schema.Verdict {
	v := schema.Verdict{State: job.Done, Failure: t.failure, Tally: t.tally}
	if !t.failure.Failed() {
		return v
	}
	kind, tally, had := t.failure.Kind, &v.Tally, t.description.Resources
	again, pause := false, rules.Pause(tally.Setbacks)
	switch {
	case t.excused, kind == job.KindStore && now.Sub(cmp.Or(t.storeFailed, now)) < rules.WaitForStore.Duration:
		again = true
	case kind.Infrastructure():
		tally.Charge(kind, 1)
		again = tally.Faults <= rules.Infrastructure
	case kind == job.KindProgram:
		tally.Charge(kind, 1)
		again = tally.Crashes <= *cmp.Or(t.description.Retries, &rules.Program)
	case kind == job.KindEviction:
		if again = true; tally.Setbacks < promptRetries {
			pause = 0
		}
	case kind == job.KindMiss:
		tally.Misses++
		again, pause = tally.Misses < t.description.MaxTries, 0
		v.Failure.Text += fmt.Sprintf(" on try %d of %d", tally.Misses, t.description.MaxTries)
	case kind == job.KindMemory:
		most := min(rules.MaxMemory.Bytes, cmp.Or(t.roomiest, rules.MaxMemory.Bytes))
		more := min(2*max(cmp.Or(had.Memory, presumedMemory), t.usage.Memory), most)
		if again, pause = more > had.Memory, 0; again {
			tally.MoreMemory = more
		}
	case kind == job.KindTime:
		more := min(2*had.TimeLimit, rules.MaxTimeLimit.Duration)
		if again, pause = more > had.TimeLimit, 0; again {
			tally.MoreTime = more
		}
	}
	if kind != job.KindMiss {
		tally.Setbacks++
	}
	switch {
	case again:
		v.State, tally.RetryAt = job.Retry, schema.Time{Time: now.Add(pause)}
	case t.held && kind == "":
		v.State = job.Held
	default:
		v.State = job.Error
	}
	return v
}
