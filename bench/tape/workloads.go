package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"crs/stager"
)

type workload struct {
	name  string
	build func(*model) *model
}

var standard = []workload{
	{"ordered", ordered},
	{"scattered", scattered},
	{"eventbuild", eventbuild},
	{"overlay", overlay},
	{"farmbound", with(scattered, slots(1000))},
}

var further = []workload{
	{"sizes", sizes},
	{"pairs", pairs},
	{"reread", reread},
	{"drives4", with(scattered, drives(4))},
	{"drives30", with(scattered, drives(30))},
	{"event4", with(eventbuild, drives(4))},
	{"event30", with(eventbuild, drives(30))},
	{"overlay30", with(overlay, drives(30))},
	{"arriving", with(scattered, arriving)},
	{"arriving-o", with(ordered, arriving)},
	{"topup", with(scattered, topUp)},
	{"topup-o", with(ordered, topUp)},
	{"topup-event", with(eventbuild, topUp)},
	{"topup-over", with(overlay, topUp)},
	{"queues", with(scattered, queues)},
	{"blind", with(scattered, blind)},
	{"blind-o", with(ordered, blind)},
	{"blind-event", with(eventbuild, blind)},
	{"blind-over", with(overlay, blind)},
	{"small", with(scattered, small)},
	{"small-event", with(eventbuild, small)},
	{"small-over", with(overlay, small)},
	{"badtape", with(scattered, badTapes)},
	{"bad-event", with(eventbuild, badTapes)},
	{"slowfarm", with(scattered, slots(300))},
	{"late", with(scattered, late)},
	{"late-event", with(eventbuild, late)},
	{"late-over", with(overlay, late)},
}

func ordered(m *model) *model   { return m.zip(m.dataset(m.scale, usualSize)) }
func scattered(m *model) *model { return ordered(m).shuffled() }

func eventbuild(m *model) *model {
	datasets := make([][]int, 8)
	for i := range datasets {
		datasets[i] = m.dataset(m.scale/len(datasets), usualSize)
	}
	return m.zip(datasets...).shuffled()
}

func overlay(m *model) *model {
	scattered(m)
	popular := m.spread(1000*m.scale/fullScale, m.scale/6)
	zipf := rand.NewZipf(m.random, 1.1, 1, uint64(len(popular)-1))
	for i := range m.Jobs {
		m.Jobs[i].Files = append(m.Jobs[i].Files, popular[zipf.Uint64()])
	}
	return m
}

// sizes has tapes of files from 1 to 50 GB.
func sizes(m *model) *model {
	return m.zip(m.dataset(m.scale, func() int64 { return int64(1e9 * math.Pow(50, m.random.Float64())) })).shuffled()
}

// pairs joins each file of a dataset with one from anywhere in another.
func pairs(m *model) *model {
	first, second := m.dataset(m.scale/2, usualSize), m.dataset(m.scale/2, usualSize)
	shuffle(m.random, second)
	return m.zip(first, second).shuffled()
}

// reread has each file read by one, two or three jobs.
func reread(m *model) *model {
	for _, j := range slices.Clone(ordered(m).Jobs) {
		for range m.random.IntN(3) {
			m.Jobs = append(m.Jobs, j)
		}
	}
	return m.shuffled()
}

func with(build func(*model) *model, change func(*model)) func(*model) *model {
	return func(m *model) *model {
		change(build(m))
		return m
	}
}

func slots(n int) func(*model)  { return func(m *model) { m.Slots = n } }
func drives(n int) func(*model) { return func(m *model) { m.Drives = n } }
func topUp(m *model)            { m.Backlog = 2000 }
func small(m *model)            { m.window = 200 }

// arriving inserts a job a second, a little faster than the drives can read.
func arriving(m *model) {
	for i := range m.Jobs {
		m.Jobs[i].At = time.Duration(i) * time.Second
	}
}

func queues(m *model) {
	m.Queues = map[string]stager.Queue{"low": {Weight: 25}, "default": {Weight: 33}, "high": {Weight: 41}}
	for i := range m.Jobs {
		m.Jobs[i].Queue = []string{"low", "low", "default", "high"}[m.random.IntN(4)]
	}
}

// blind hides tapes, positions and sizes from every rule, as the REST API does.
func blind(m *model) {
	for i := range m.Files {
		m.Files[i].Place = stager.Place{}
	}
}

// badTapes has one tape in 40 deliver nothing for the first 20 hours.
func badTapes(m *model) {
	m.Unreadable = map[int]time.Duration{}
	for _, tape := range m.random.Perm(m.tapes)[:max(1, m.tapes/40)] {
		m.Unreadable[tape] = 20 * time.Hour
	}
}

// late has news come as it does to submitd.
func late(m *model) { m.Cycle, m.Import, m.Batch = time.Minute, 3*time.Minute, 5000 }
