package submitd

import (
	"errors"
	"fmt"
	"time"

	"crs/internal/control"
	"crs/internal/job"
)

// questions carries crs_job -why from the socket to the goroutine that owns the scheduler.
type questions chan question

type question struct {
	ids    []job.ID
	answer chan map[job.ID]control.Reason // closed if there will be none
}

// answerTime is how long a question waits for a break between cycles.
const answerTime = 5 * time.Second

func (c questions) ask(ids []job.ID, troubles *troubles) (map[job.ID]control.Reason, error) {
	q := question{ids, make(chan map[job.ID]control.Reason, 1)}
	select {
	case c <- q:
		if reasons, ok := <-q.answer; ok {
			return reasons, nil
		}
	case <-time.After(answerTime):
	}
	if trouble, ok := troubles.find(usingDatabase); ok {
		return nil, fmt.Errorf("it cannot %s: %s", trouble.What, trouble.Error)
	}
	return nil, errors.New("it is busy reading the backlog; ask again in a moment")
}
