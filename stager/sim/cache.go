package sim

import (
	"slices"
	"time"

	"crs/internal/tapesim/library"
	"crs/stager"
)

// cache is the disk in front of the library. A released file is gone at once.
type cache struct {
	*Campaign
	Conditions
	library *library.Library
	numbers map[stager.File]int
	copies  []cached

	found   []int // requested while on disk
	stalled []int // requested from unreadable tapes
	inside  int
	tally   Outcome
}

type cached struct {
	staged                 time.Duration
	inWindow, onDisk, read bool
}

func newCache(c *Campaign, in Conditions) *cache {
	h := &cache{Campaign: c, Conditions: in, library: library.New(in.Drives), numbers: make(map[stager.File]int, len(c.Files)), copies: make([]cached, len(c.Files))}
	for i, f := range c.Files {
		h.numbers[f.File] = i
		h.copies[i].onDisk = f.OnDisk
	}
	return h
}

func (h *cache) outcome() Outcome {
	h.tally.Mounts = h.library.Mounts()
	return h.tally
}

// has reports whether a file is on disk, purging it if it is due.
func (h *cache) has(i int) bool {
	c := &h.copies[i]
	if c.onDisk && h.Lifetime > 0 && h.library.Now()-c.staged >= h.Lifetime {
		c.onDisk = false
		if !c.read {
			h.tally.Wasted++
		}
	}
	return c.onDisk
}

func (h *cache) request(name stager.File) {
	i := h.numbers[name]
	if c := &h.copies[i]; !c.inWindow {
		c.inWindow = true
		h.inside++
		h.tally.Peak = max(h.tally.Peak, h.inside)
	}
	switch {
	case h.has(i):
		h.found = append(h.found, i)
	case h.Unreadable[h.Files[i].Tape] > h.library.Now():
		h.stalled = append(h.stalled, i)
	default:
		h.library.Request(h.OnTape(i))
	}
}

func (h *cache) release(name stager.File) {
	i := h.numbers[name]
	if !h.has(i) {
		h.library.Cancel(h.OnTape(i))
	}
	h.copies[i] = cached{}
	h.inside--
}

// advance returns the files of the window that have come to disk since it was last called.
func (h *cache) advance(now time.Duration) []int {
	arrived := h.found
	h.found = nil
	for _, a := range h.library.Advance(now) {
		h.tally.Reads++
		if c := &h.copies[a.File.ID]; c.inWindow {
			*c = cached{staged: a.At, inWindow: true, onDisk: true}
			arrived = append(arrived, a.File.ID)
		}
	}
	h.stalled = slices.DeleteFunc(h.stalled, func(i int) bool {
		wanted, readable := h.copies[i].inWindow, h.Unreadable[h.Files[i].Tape] <= now
		if wanted && readable {
			h.library.Request(h.OnTape(i))
		}
		return !wanted || readable
	})
	return arrived
}

// read has a job read its files, or returns those that are not there.
func (h *cache) read(files []int) (missing []stager.File) {
	for _, i := range files {
		if !h.has(i) {
			missing = append(missing, h.Files[i].File)
		}
	}
	if len(missing) == 0 {
		for _, i := range files {
			h.copies[i].read = true
		}
	}
	return missing
}
