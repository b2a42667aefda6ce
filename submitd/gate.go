package submitd

import (
	"container/list"
	"context"
	"slices"

	"crs/internal/control"
	"crs/internal/job"
)

// A gate holds jobs until some condition is met. They are out of line, so they cost nothing and hide no others.
//
// An early gate stands before the planner. Its jobs are QUEUED, and go on by being read again.
// Any other stands at the head of the line. Its jobs keep their staged files, and are called back there.
type gate struct {
	jobs   list.List
	early  bool
	why    func() *control.Reason // of an early gate
	called []*tracked             // back in line, and yet to have a slot
}

// stop puts a job behind a gate.
func (g *gate) stop(t *tracked) {
	t.queue.leave(t)
	if t.gate = g; t.urgent() {
		t.atGate = g.jobs.PushFront(t)
	} else {
		t.atGate = g.jobs.PushBack(t)
	}
}

func (t *tracked) leaveGate() {
	if t.gate != nil {
		t.gate.jobs.Remove(t.atGate)
		t.gate, t.atGate = nil, nil
	}
}

// waiting yields the jobs in their order.
func (g *gate) waiting(yield func(*tracked) bool) {
	for e := g.jobs.Front(); e != nil; e = e.Next() {
		if t, ok := e.Value.(*tracked); !ok || !yield(t) {
			return
		}
	}
}

// open lets the jobs of early gates go on, unless they then meet another.
func (s *scheduler) open(ctx context.Context, gates []*gate) error {
	var ids []job.ID
	for _, g := range gates {
		for t := range g.waiting {
			ids = append(ids, t.id)
		}
	}
	for page := range slices.Chunk(ids, 20*fullPage) {
		if err := s.refresh(ctx, page); err != nil {
			return err
		}
		if err := s.db.Keep(ctx); err != nil {
			return err
		}
	}
	return nil
}

// call returns jobs to the head of their lines, until as many are there as room says could start.
func (s *scheduler) call(g *gate, room func(next *tracked) int) {
	g.called = slices.DeleteFunc(g.called, func(t *tracked) bool { return t.inLine == nil || t.queue.Paused })
	before := len(g.called)
	for t := range g.waiting {
		if len(g.called) >= min(room(t), maxSubmit) {
			break
		}
		g.called = append(g.called, t)
	}
	for _, t := range slices.Backward(g.called[before:]) {
		t.leaveGate()
		if s.lineUp(t); t.inLine != nil {
			t.queue.advance(t)
		}
	}
}

func (*scheduler) whyEarlyGate(t *tracked) *control.Reason {
	if t.gate == nil || !t.gate.early {
		return nil
	}
	return t.gate.why()
}

func (*scheduler) whyUncalled(t *tracked) *control.Reason {
	if t.gate == nil {
		return nil
	}
	return because("in_line", "it waits for a slot, behind others of its production or disk pool")
}
