package stager

import "time"

// Settings is what a site tells the planner.
type Settings struct {
	Order Order

	// The limits of the window: the files that are requested or wait in the cache. Zero is no limit.
	Files int
	Bytes int64

	Lifetime time.Duration // how long the cache keeps a staged file; zero is for ever
}

// Order is a way to choose among the waiting jobs.
type Order int

// The orders.
const (
	ByTape Order = iota // along each tape, several tapes at a time
	CRS                 // the most wanted files first, whatever their tapes
)
