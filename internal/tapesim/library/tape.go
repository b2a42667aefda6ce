package library

import (
	"math"
	"time"
)

// An LTO-8 tape and its drive, by IBM's figures.
const (
	TapeBytes = 12_000_000_000_000

	wraps        = 208 // passes along the tape, in alternating directions
	wrapsPerBand = wraps / 4
	readRate     = 360e6 // bytes a second
	windSeconds  = 104   // from one end to the other

	mountTime    = 27 * time.Second
	dismountTime = 36 * time.Second
)

// spot is the physical place of a byte.
type spot struct {
	wrap  int
	along float64 // the distance from the start of the tape, 0 to 1
}

func spotOf(offset int64) spot {
	wrap, along := math.Modf(float64(offset) / TapeBytes * wraps)
	if int(wrap)%2 == 1 {
		along = 1 - along
	}
	return spot{int(wrap), along}
}

// positionTime is how long the head takes from one byte to another, by the costs that CERN's CTA uses.
func positionTime(from, to int64) time.Duration {
	if from == to {
		return 0
	}
	a, b := spotOf(from), spotOf(to)
	cost := 4.29 + windSeconds*math.Abs(a.along-b.along)
	if a.wrap != b.wrap {
		cost += 6.69
	} else if to < from {
		cost += 11.32
	}
	if a.wrap/wrapsPerBand != b.wrap/wrapsPerBand {
		cost += 3.2
	}
	if (a.along < 0.5) != (b.along < 0.5) {
		cost -= 6.04
	}
	if a.wrap%2 != b.wrap%2 {
		cost += 5.22
	}
	return seconds(max(cost, 1))
}

func readTime(size int64) time.Duration { return seconds(float64(size) / readRate) }

func rewindTime(head int64) time.Duration { return seconds(5 + windSeconds*spotOf(head).along) }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
