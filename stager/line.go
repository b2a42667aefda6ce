package stager

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// line is the jobs of one queue that are anchored on one tape, in the order of their anchors.
type line struct {
	tape  *tape
	queue *queue
	index int // in the queue's lines

	ahead  heap[*stop]
	behind heap[*stop] // came when the tape's front had passed them; they wait for the next
	since  time.Time   // when the wait began

	// Of its jobs.
	worth   int
	reading float64
}

// stop is a demand as a line ranks it.
type stop demand

func (s *stop) position() *int32 { return &s.index }

func (s *stop) before(other *stop) bool {
	if order := cmp.Or(byPosition(s.file, other.file), cmp.Compare(other.worth, s.worth)); order != 0 {
		return order < 0
	}
	return s.file.path < other.file.path
}

func (l *line) stops() int { return len(l.ahead) + len(l.behind) }

func (l *line) all() iter.Seq[*stop] { return slices.Values(slices.Concat(l.ahead, l.behind)) }

// seconds estimates the drive time that the line's jobs need. The more files
// there are, the more of them are neighbours, so seeks soon stop adding up.
func (l *line) seconds() float64 {
	const mostSeeks = 50
	t := l.tape
	if t == t.store.cache {
		return 1
	}
	seconds := l.reading + seekSeconds*float64(min(l.stops(), mostSeeks))
	if len(t.awaited) == 0 {
		seconds += mountSeconds
	}
	return seconds
}

func (o *tapeOrder) update(*demand) {}

func (o *tapeOrder) watched(e *entry, sign int) {
	s := (*stop)(e.watch.anchor)
	t := s.file.source()
	l := o.line(t, e.queue)
	l.ahead.remove(s)
	l.behind.remove(s)
	s.worth += int32(sign) * e.watch.worth
	l.worth += sign * int(e.watch.worth)
	l.reading += float64(sign) * float64(e.watch.seconds)

	switch {
	case l.worth == 0:
		l.drop()
	case s.worth == 0:
	case t.front != nil && !e.queue.urgent && t.front.passed(s):
		l.behind.push(s)
	default:
		l.ahead.push(s)
	}
	if sign > 0 && t.name == "" && t != t.store.cache && l.stops() > longestStretch {
		o.split(l)
	}
}

// line finds a line, or makes it.
func (o *tapeOrder) line(t *tape, q *queue) *line {
	for _, l := range t.lines {
		if l.queue == q {
			return l
		}
	}
	l := &line{tape: t, queue: q, index: len(q.lines), since: o.now}
	t.lines, q.lines = append(t.lines, l), append(q.lines, l)
	return l
}

func (l *line) drop() {
	t, q := l.tape, l.queue
	t.lines = slices.DeleteFunc(t.lines, func(other *line) bool { return other == l })
	last := q.lines[len(q.lines)-1]
	q.lines[l.index], last.index = last, l.index
	q.lines = slices.Delete(q.lines, len(q.lines)-1, len(q.lines))
}

// rewind readies the line for the next front.
func (l *line) rewind(now time.Time) {
	if len(l.ahead) == 0 {
		l.since = now
	}
	for _, s := range l.behind {
		l.ahead.push(s)
	}
	l.behind = nil
}
