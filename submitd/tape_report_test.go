package submitd

import (
	"context"
	"errors"
	"testing"
	"time"

	"crs/internal/config"
	"crs/stager"
)

// forgetful is a tape system of one file, which drops every request and can cancel none.
type forgetful struct {
	stager.Backend
	down bool
	asks int
}

func (*forgetful) Cancel(context.Context, []stager.Request) error { return errors.New("cannot cancel") }

func (*forgetful) Locate(context.Context, []string) ([]stager.Status, error) {
	return []stager.Status{{State: stager.OnTape}}, nil
}

func (f *forgetful) Request(_ context.Context, paths []string) ([]stager.Request, error) {
	f.asks++
	return []stager.Request{{Path: paths[0]}}, nil
}

func (f *forgetful) Poll(context.Context, []stager.Request) ([]stager.Status, error) {
	if f.down {
		return nil, errors.New("down")
	}
	return []stager.Status{{State: stager.OnTape}}, nil
}

func TestAnOutageUsesUpNoAskAndAFailingCancelBlocksNothing(t *testing.T) {
	backend, now := &forgetful{}, time.Unix(0, 0)
	tape := newTapeSystems(map[string]stager.Backend{"HPSS": backend})[0]
	tape.enter("/a", now)
	for hour := range 100 {
		backend.down, now = hour < 50, now.Add(time.Hour)
		e := tape.errand(now)
		_ = e.run(t.Context(), backend, time.Minute) // the errand keeps what it heard
		if settled := tape.report(e, now, config.Staging{Deadline: config.Duration{Duration: 12 * time.Hour}}); len(settled) > 0 {
			if settled[0].State != stager.Failed || backend.asks != 1+maxAsks {
				t.Errorf("got %+v after %d asks", settled[0].Status, backend.asks)
			}
			return
		}
	}
	t.Errorf("still asking after %d asks", backend.asks)
}

func TestAQuietTapeSystemIsPolledByWhatThatCosts(t *testing.T) {
	cfg := config.Staging{PollInterval: config.Duration{Duration: 30 * time.Second}}
	for takes, want := range map[time.Duration]time.Duration{
		time.Millisecond: 400 * time.Millisecond, 100 * time.Millisecond: 5 * time.Second, time.Minute: 30 * time.Second,
	} {
		var tape tapeSystem
		for range 100 {
			began := tape.nextVisit
			tape.report(tape.errand(began), began.Add(takes), cfg)
		}
		if got := tape.nextVisit.Sub(tape.lastVisit); got != want {
			t.Errorf("polls that take %s are %s apart, want %s", takes, got, want)
		}
	}
}
