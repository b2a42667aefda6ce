package stager

import "time"

// drives learns from arrivals how many tapes the library reads for us at once.
type drives struct {
	count    float64
	measured bool

	// Of the period in hand.
	period   time.Duration
	tapeTime float64 // the seconds for which tapes were being read, summed
	crowded  bool    // at some time there was no drive to spare for a silent tape
}

const (
	// guessedDrives errs high: too many tapes cost a few mounts, and too few leave drives idle.
	guessedDrives = 32

	period     = 15 * time.Minute
	longestGap = 10 * time.Minute // between the files of a tape that is being read
	silence    = time.Hour        // a tape that has delivered nothing for this long may be stuck
)

func (t *tape) reading(now time.Time) bool {
	return len(t.awaited) > 0 && t.started && now.Sub(t.heard) < longestGap
}

func (t *tape) silent(now time.Time) bool {
	return len(t.awaited) > 0 && !t.stuck && now.Sub(t.heard) >= silence
}

// tapesWanted is how many tapes should have requests. The spare ones are there
// for the next free drive, and show if the library has more drives than it had.
func (d *drives) tapesWanted() float64 { return 1.2*d.count + 1 }

// observe takes account of the time since it was last called. It reports
// whether a period has ended throughout which a drive was free for silent tapes.
func (d *drives) observe(busy []*tape, now time.Time, elapsed time.Duration) (spare bool) {
	var reading, lively float64
	queued := false
	for _, t := range busy {
		if len(t.awaited) == 0 || t.stuck || t.silent(now) || t == t.store.cache {
			continue
		}
		lively++
		if t.reading(now) {
			reading++
		}
		queued = queued || now.Sub(t.heard) >= longestGap
	}
	if len(busy) == 0 {
		return false
	}
	elapsed = min(elapsed, longestGap)
	d.period += elapsed
	d.tapeTime += reading * elapsed.Seconds()
	d.crowded = d.crowded || lively+1 > d.count
	if d.period < period {
		return false
	}

	// Few tapes being read mean few drives only if other tapes had to wait.
	switch mean := d.tapeTime / d.period.Seconds(); {
	case mean > d.count:
		d.count = mean
	case !queued || mean == 0:
	case d.measured:
		d.count += (max(mean, 1) - d.count) / 10
	default:
		d.count, d.measured = max(mean, 1), true
	}
	spare = !d.crowded
	d.period, d.tapeTime, d.crowded = 0, 0, false
	return spare
}
