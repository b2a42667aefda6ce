package logserver

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestLinesGatherAndStepsDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &Client{wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1)}
		pace, sends := newPace(), 0
		for began := time.Now(); time.Since(began) < 10*steadyGatherTime; sends++ {
			signal(c.wake)
			c.await(t.Context(), pace)
		}
		if sends > promptSends+11 {
			t.Errorf("a runner that never stops printing sent %d times", sends)
		}
		began := time.Now()
		signal(c.wake)
		time.AfterFunc(gatherTime, func() { signal(c.hurry) })
		if c.await(t.Context(), pace); time.Since(began) != gatherTime {
			t.Errorf("a step waited behind the lines for %s", time.Since(began)-gatherTime)
		}
	})
}
