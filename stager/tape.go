package stager

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
)

// Rough costs in seconds, as of LTO-8. They only rank tapes, so other drives need no others.
const (
	mountSeconds   = 120
	seekSeconds    = 45
	bytesPerSecond = 360e6
)

// store is the files of one tape system, and its tapes.
type store struct {
	name  string
	files map[string]*file
	tapes map[string]*tape

	cache     *tape   // stands in for the tapes of files that were on disk
	stretches []*tape // stand in for unknown tapes: ranges of paths, in order

	awaited int       // files
	heard   time.Time // the last arrival, or else when the wait began
}

// tape is a real tape, or a stand-in without a name.
type tape struct {
	store  *store
	name   string
	from   string             // a stretch's least path
	lines  []*line            // one for each queue with jobs anchored here
	shared map[*file]struct{} // a real tape's files that several jobs have waited for
	front  *front

	awaited map[*slot]struct{}
	backlog float64   // the seconds that reading those takes
	urgent  int       // how many of those urgent jobs await
	heard   time.Time // the last arrival, or else when the wait began
	started bool      // a file has arrived since the wait began
	stuck   bool      // a drive was free for it, and nothing came
	busy    bool      // it is on the window's list
}

func newStore(name string) *store {
	s := &store{name: name, files: map[string]*file{}, tapes: map[string]*tape{}}
	s.cache, s.stretches = &tape{store: s}, []*tape{{store: s}}
	return s
}

func (s *store) intern(in Input) *file {
	f := s.files[in.File.Path]
	if f != nil {
		return f
	}
	at := in.Place
	if s.tapes[at.Tape] == nil {
		name := strings.Clone(at.Tape) // or it would keep a tape system's whole answer alive
		s.tapes[name] = &tape{store: s, name: name}
	}
	f = &file{path: in.File.Path, tape: s.tapes[at.Tape], size: at.Size, cached: in.OnDisk}
	if at.Tape != "" {
		const largestAggregate = 1 << 46
		f.along = float64(at.Position) + float64(at.Offset)/largestAggregate
	}
	s.files[f.path] = f
	return f
}

// source returns the tape, real or not, by which the file is planned.
func (f *file) source() *tape {
	s := f.tape.store
	switch {
	case f.cached:
		return s.cache
	case f.tape.name != "":
		return f.tape
	}
	return s.stretches[sort.Search(len(s.stretches), func(i int) bool { return s.stretches[i].from > f.path })-1]
}

// seconds is how long the file takes to read, once the head is there.
func (f *file) seconds() float64 {
	if f.cached {
		return 0
	}
	return 1 + float64(f.size)/bytesPerSecond
}

// blocked reports whether the file would have to come from a stuck tape.
func (f *file) blocked() bool {
	if f.slot != nil {
		return !f.slot.onDisk() && f.slot.awaited.stuck
	}
	return f.source().stuck
}

func byPosition(a, b *file) int {
	if a.tape != b.tape {
		return cmp.Compare(a.tape.name, b.tape.name)
	}
	return cmp.Compare(a.along, b.along)
}

func (t *tape) share(f *file) {
	if t.name == "" {
		return
	}
	if t.shared == nil {
		t.shared = map[*file]struct{}{}
	}
	t.shared[f] = struct{}{}
}

// longestStretch is about as many files as a campaign takes from one tape.
const longestStretch = 1024

// split halves a stretch, at the middle of one of its lines.
func (o *tapeOrder) split(long *line) {
	var paths []string
	for s := range long.all() {
		paths = append(paths, s.file.path)
	}
	slices.Sort(paths)
	t, since := long.tape, long.since
	half := &tape{store: t.store, from: paths[len(paths)/2]}

	var moved []*entry
	for _, l := range t.lines {
		for s := range l.all() {
			if s.file.path >= half.from {
				moved = slices.AppendSeq(moved, s.watchers.all())
			}
		}
	}
	for _, e := range moved {
		o.backlog.unwatch(e)
	}
	stretches := slices.DeleteFunc(t.store.stretches, func(t *tape) bool { return t.from != "" && len(t.lines) == 0 && !t.busy })
	t.store.stretches = slices.Insert(stretches, slices.Index(stretches, t)+1, half)
	for _, e := range moved {
		o.backlog.rewatch(e)
	}
	for _, l := range half.lines {
		l.since = since
	}
}
