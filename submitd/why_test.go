package submitd

import (
	"testing"

	"crs/internal/job"
	"crs/schema"
)

func TestWhyNamesAnAttemptThatIsStillLeaving(t *testing.T) {
	s := &scheduler{pool: newPool()}
	s.jobs.Put(7, &tracked{id: 7, state: job.Queued, queue: &queue{}})
	s.pool.attempts[7] = &attempt{OpenAttempt: schema.OpenAttempt{Attempt: job.Attempt{Job: 7, N: 2}}, unwanted: true}
	if got := s.explain([]job.ID{7, 8}); len(got) != 1 || got[7] != *because("earlier_attempt", "its attempt 2 has yet to leave the farm") {
		t.Errorf("got %v", got)
	}
}
