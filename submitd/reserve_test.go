package submitd

import (
	"testing"
	"time"

	"crs/internal/config"
)

func TestTheReserveFollowsTheRateOfEnds(t *testing.T) {
	s := &scheduler{site: &site{cfg: &config.Config{}}, now: time.Now()}
	s.pool.slots.Total, s.pool.room = 100, 100
	for _, c := range []struct{ perSecond, least, most int }{{1, 120, 120}, {100, 895, 915}, {1000, 1100, 1100}, {0, 120, 120}} {
		for range 1000 {
			s.now = s.now.Add(time.Second / time.Duration(max(min(c.perSecond, 10), 1)))
			s.pool.turnover.add(max(c.perSecond/10, min(c.perSecond, 1)), s.now)
		}
		if limit := s.slotLimit(); limit < c.least || limit > c.most {
			t.Errorf("with %d ends a second the farm gets %d, want %d to %d", c.perSecond, limit, c.least, c.most)
		}
	}
}
