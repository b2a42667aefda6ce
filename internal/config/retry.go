package config

import "time"

// Retry is the [retry] table.
type Retry struct {
	Infrastructure int      `toml:"infrastructure"`
	Program        int      `toml:"program"`
	WaitForStore   Duration `toml:"wait_for_store"`
	FirstPause     Duration `toml:"first_pause"`
	LongestPause   Duration `toml:"longest_pause"`
	MaxMemory      Size     `toml:"max_memory"`
	MaxTimeLimit   Duration `toml:"max_time_limit"`
	AvoidFor       Duration `toml:"avoid_for"`
	PauseAfter     int      `toml:"pause_production_after"`
}

var defaultRetry = Retry{
	Infrastructure: 5,
	WaitForStore:   Duration{Duration: 24 * time.Hour},
	FirstPause:     Duration{Duration: 30 * time.Second},
	LongestPause:   Duration{Duration: 30 * time.Minute},
	MaxMemory:      Size{16 << 30},
	MaxTimeLimit:   Duration{Duration: 72 * time.Hour},
	AvoidFor:       Duration{Duration: time.Hour},
	PauseAfter:     10,
}

// Pause returns the length of a pause that has been doubled so many times.
func (r Retry) Pause(doublings int) time.Duration {
	pause := r.FirstPause.Duration
	for ; doublings > 0 && pause < r.LongestPause.Duration; doublings-- {
		pause *= 2
	}
	return min(pause, r.LongestPause.Duration)
}

// PausesProduction reports whether so many failures in a row pause a production. Half as many do before its first success.
func (r Retry) PausesProduction(failures int, succeeded bool) bool {
	if !succeeded {
		failures *= 2
	}
	return r.PauseAfter > 0 && failures >= r.PauseAfter
}
