package submitd

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"crs/internal/config"
	"crs/internal/job"
	"crs/jobfile"
)

var testRules = config.Retry{
	Infrastructure: 3,
	FirstPause:     config.Duration{Duration: time.Minute},
	LongestPause:   config.Duration{Duration: 3 * time.Minute},
	MaxMemory:      config.Size{Bytes: 10 << 30},
	MaxTimeLimit:   config.Duration{Duration: 3 * time.Hour},
	AvoidFor:       config.Duration{Duration: time.Hour},
}

// Each case fails in the same way up to five times. A retry is shown by its pause, or by what it gets more of.
func TestRetryRule(t *testing.T) {
	for _, c := range []struct {
		kind job.Kind
		trial
		job  jobfile.Job
		want string
	}{
		{kind: job.KindStore, want: "1m0s 2m0s 3m0s ERROR"},
		{kind: job.KindWorker, trial: trial{held: true}, want: "1m0s 2m0s 3m0s ERROR"},
		{kind: job.KindWorker, trial: trial{excused: true}, want: "1m0s 2m0s 3m0s 3m0s 3m0s"},
		{kind: job.KindEviction, trial: trial{held: true}, want: "0s 0s 3m0s 3m0s 3m0s"},
		{kind: job.KindProgram, want: "ERROR"},
		{kind: job.KindProgram, job: jobfile.Job{Retries: new(2)}, want: "1m0s 2m0s ERROR"},
		{kind: job.KindFile, job: jobfile.Job{Retries: new(2)}, want: "ERROR"},
		{kind: job.KindMiss, job: jobfile.Job{MaxTries: 3}, want: "0s 0s ERROR"},
		{kind: job.KindMemory, want: "4GB 8GB 10GB ERROR"},
		{kind: job.KindMemory, trial: trial{roomiest: 6 << 30}, want: "4GB 6GB ERROR"},
		{kind: job.KindMemory, job: jobfile.Job{Resources: jobfile.Resources{Memory: 12 << 30}}, want: "ERROR"},
		{kind: job.KindTime, job: jobfile.Job{Resources: jobfile.Resources{TimeLimit: time.Hour}}, want: "2h0m0s 3h0m0s ERROR"},
		{kind: job.KindTime, want: "ERROR"},
		{want: "ERROR"},
		{trial: trial{held: true}, want: "HELD"},
	} {
		c.failure, c.description = job.Failf(job.CodeFarm, "failed").Of(c.kind), &c.job
		var got []string
		for now := time.Unix(0, 0); len(got) < 5; {
			v := judge(c.trial, testRules, now)
			if v.State != job.Retry {
				got = append(got, string(v.State))
				break
			}
			c.tally, c.job.Resources = v.Tally, jobfile.Resources{Memory: v.Tally.MoreMemory, TimeLimit: v.Tally.MoreTime}
			if v.Tally.MoreMemory > 0 {
				got = append(got, fmt.Sprint(v.Tally.MoreMemory>>30, "GB"))
			} else {
				got = append(got, cmp.Or(v.Tally.MoreTime, v.Tally.RetryAt.Sub(now)).String())
			}
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%q: got %s, want %s", c.kind, got, c.want)
		}
	}
}

func TestStoreFaultsCountOnlyAfterTheWait(t *testing.T) {
	rules, start := testRules, time.Unix(0, 0)
	rules.WaitForStore.Duration = time.Hour
	down := trial{failure: job.Failf(job.CodeImport, "failed").Of(job.KindStore), description: &jobfile.Job{}}
	now := start
	for v := judge(down, rules, now); v.State == job.Retry && now.Sub(start) < 2*time.Hour; v = judge(down, rules, now) {
		down.tally, down.storeFailed, now = v.Tally, start, v.Tally.RetryAt.Time
	}
	if got, want := now.Sub(start), time.Hour+3*rules.LongestPause.Duration; got != want {
		t.Errorf("it gave up after %s, want %s", got, want)
	}
}
