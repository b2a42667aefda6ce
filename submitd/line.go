package submitd

import (
	"container/list"

	"crs/jobfile"
)

// lines holds a queue's jobs of one priority. Staged jobs have a line of their own and take
// every other slot, so that their files are not purged behind a long backlog that needs no tape.
type lines struct {
	staged, unstaged line
	stagedNext       bool
}

type line struct {
	list.List
	joined int32 // counts the jobs that ever have
}

func (l *lines) len() int { return l.staged.Len() + l.unstaged.Len() }

// of returns the line that a job belongs in, and the other.
func (l *lines) of(t *tracked) (own, other *line) {
	if t.planned {
		return &l.staged, &l.unstaged
	}
	return &l.unstaged, &l.staged
}

func (l *line) first() *tracked {
	return l.Front().Value.(*tracked) //nolint:forcetypeassert // join puts in nothing else
}

func (t *tracked) rank() int { return jobfile.MaxPriority - int(t.priority) }

func (q *queue) join(t *tracked) {
	if t.inLine != nil {
		return
	}
	own, _ := q.lines[t.rank()].of(t)
	own.joined++
	t.inLine, t.joined = own.PushBack(t), own.joined
	q.waiting += t.cpus
}

func (q *queue) leave(t *tracked) {
	if t.inLine == nil {
		return
	}
	l := &q.lines[t.rank()]
	l.staged.Remove(t.inLine) // a list ignores another's element
	l.unstaged.Remove(t.inLine)
	t.inLine = nil
	q.waiting -= t.cpus
}

// next returns the job whose turn it is, or nil if none waits.
func (q *queue) next() *tracked {
	for i := range q.lines {
		switch l := &q.lines[i]; {
		case l.staged.Len() > 0 && (l.stagedNext || l.unstaged.Len() == 0):
			return l.staged.first()
		case l.unstaged.Len() > 0:
			return l.unstaged.first()
		}
	}
	return nil
}

// take removes the job that next returned.
func (q *queue) take(t *tracked) {
	q.leave(t)
	q.lines[t.rank()].stagedNext = !t.planned
}

// ahead counts the jobs that go before one that is in line. Far down a line it
// goes by when they joined, and so also counts those that have left out of turn.
func (q *queue) ahead(t *tracked) (n int) {
	const near = 100
	l := &q.lines[t.rank()]
	own, other := l.of(t)
	for e := t.inLine.Prev(); e != nil && n < near; e = e.Prev() {
		n++
	}
	if n == near {
		n = min(int(t.joined-own.first().joined), own.Len()-1)
	}
	turns := n
	if l.stagedNext != t.planned {
		turns++
	}
	n += min(turns, other.Len())
	for i := range t.rank() {
		n += q.lines[i].len()
	}
	return n
}

// advance moves a job to the front of its line.
func (q *queue) advance(t *tracked) {
	if own, _ := q.lines[t.rank()].of(t); own.first() != t {
		t.joined = own.first().joined - 1
		own.MoveToFront(t.inLine)
	}
}
