package job

import (
	"fmt"
	"strings"
)

// Counts is a number of jobs, or of a production's rows, for each state.
type Counts map[State]int

// In adds up those in some states.
func (c Counts) In(states ...State) (n int) {
	for _, s := range states {
		n += c[s]
	}
	return n
}

// Total adds up all.
func (c Counts) Total() (n int) {
	for _, some := range c {
		n += some
	}
	return n
}

// Finished counts those that need not run.
func (c Counts) Finished() int { return c.In(Done, Recorded) }

// Moving counts those that wait or are in the farm.
func (c Counts) Moving() int { return c.In(Moving...) }

// AllWait reports whether some wait while none is in the farm, so that the rate says nothing about them.
func (c Counts) AllWait() bool { return c.In(Waiting...) > 0 && c.In(InFarm...) == 0 }

// Text gives the counts in the order of the states, as in "3 DONE, 1 ERROR".
func (c Counts) Text() string {
	var parts []string
	for _, state := range RowStates {
		if n := c[state]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", state))
		}
	}
	return strings.Join(parts, ", ")
}
