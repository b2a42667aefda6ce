package mail

import (
	"time"

	"crs/internal/config"
)

// growth is how much longer each interval is than the last.
const growth = 4

// Pace spaces the digests on one topic ever wider while notices keep coming. The zero value has sent none.
type Pace struct {
	sentAt   time.Time
	interval time.Duration
	retryAt  time.Time
	pause    time.Duration
}

// Due reports whether a digest should go whose oldest notice is from since.
func (p *Pace) Due(cfg config.Mail, since, now time.Time) bool {
	return now.Sub(since) >= cfg.FirstInterval.Duration && now.Sub(p.sentAt) >= p.interval && !now.Before(p.retryAt)
}

// Sent records that it went. After a whole interval without a notice, the intervals start again.
func (p *Pace) Sent(cfg config.Mail, since, now time.Time) {
	if since.Sub(p.sentAt) >= p.interval {
		p.interval = cfg.FirstInterval.Duration
	}
	*p = Pace{sentAt: now, interval: min(p.interval*growth, cfg.LongestInterval.Duration)}
}

// Failed records that it could not be sent, and puts off the next try.
func (p *Pace) Failed(cfg config.Mail, now time.Time) {
	first := cfg.FirstInterval.Duration
	p.pause = min(max(2*p.pause, first), 16*first)
	p.retryAt = now.Add(p.pause)
}
