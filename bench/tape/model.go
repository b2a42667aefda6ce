package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"crs/internal/tapesim/library"
	"crs/stager"
	"crs/stager/sim"
)

const (
	fullScale = 120 // tapes in a campaign
	fileSize  = 4e9
)

// model is a workload in the making, and the site that it meets.
type model struct {
	sim.Campaign
	sim.Conditions
	window int
	scale  int // tapes in the campaign
	tapes  int // used so far
	random *rand.Rand
}

func newModel(seed uint64, scale, window int) *model {
	return &model{
		Conditions: sim.Conditions{Site: sim.Site{Drives: 12, Slots: 10_000, JobTime: time.Hour}, Lifetime: 24 * time.Hour},
		window:     window, scale: scale, random: rand.New(rand.NewPCG(seed, 0)),
	}
}

// file puts a file on the tape in hand, and returns its number.
func (m *model) file(position int, start, size int64) int {
	m.Files = append(m.Files, sim.File{Tape: m.tapes, Start: start, Input: stager.Input{
		File:  stager.File{Store: "HPSS", Path: fmt.Sprintf("/raw/%04d/%06d", m.tapes, position)},
		Place: stager.Place{Tape: fmt.Sprintf("T%05d", m.tapes), Position: int64(position + 1), Size: size},
	}})
	return len(m.Files) - 1
}

// dataset fills new tapes with files, and takes each stretch of 20 with probability ¼.
// A tape's files have the size that size returns for it.
func (m *model) dataset(tapes int, size func() int64) (files []int) {
	for range tapes {
		bytes, taken := size(), false
		for n := range int(library.TapeBytes / bytes) {
			if n%20 == 0 {
				taken = m.random.IntN(4) == 0
			}
			if taken {
				files = append(files, m.file(n, int64(n)*bytes, bytes))
			}
		}
		m.tapes++
	}
	return files
}

func usualSize() int64 { return fileSize }

// spread scatters files over new tapes, and returns them in random order.
func (m *model) spread(count, tapes int) (files []int) {
	for range tapes {
		for _, n := range m.random.Perm(library.TapeBytes / fileSize)[:count/tapes] {
			files = append(files, m.file(n, int64(n)*fileSize, fileSize))
		}
		m.tapes++
	}
	shuffle(m.random, files)
	return files
}

// zip makes job i of file i of each dataset.
func (m *model) zip(datasets ...[]int) *model {
	for i := 0; ; i++ {
		var j sim.Job
		for _, files := range datasets {
			if i == len(files) {
				return m
			}
			j.Files = append(j.Files, files[i])
		}
		m.Jobs = append(m.Jobs, j)
	}
}

func (m *model) shuffled() *model {
	shuffle(m.random, m.Jobs)
	return m
}

func shuffle[T int | sim.Job](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}
