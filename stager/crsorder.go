package stager

import (
	"cmp"
	"slices"
)

// crsOrder is CRS's order, which knows nothing of tapes: partly staged jobs
// before untouched ones, the file that most jobs want first, and then by id.
type crsOrder struct {
	*Planner
	rankings map[*queue]*ranking
}

// ranking holds a queue's demands, by whether their files are in the window.
type ranking struct{ inside, outside heap[*demand] }

func (d *demand) first() *entry    { return d.needs[0].job }
func (d *demand) position() *int32 { return &d.index }

func (d *demand) before(other *demand) bool {
	return cmp.Or(cmp.Compare(other.file.wanted, d.file.wanted), byID(d.first(), other.first())) < 0
}

func (o *crsOrder) prepare(*Plan)       {}
func (o *crsOrder) watched(*entry, int) {}
func (o *crsOrder) take(e *entry)       { e.queue.served = float64(o.window.tickets + 1) }

func (o *crsOrder) update(d *demand) {
	r := o.rankings[d.queue]
	if r == nil {
		r = &ranking{}
		o.rankings[d.queue] = r
	}
	r.inside.remove(d)
	r.outside.remove(d)
	switch {
	case len(d.needs) == 0:
	case d.file.slot != nil:
		r.inside.push(d)
	default:
		r.outside.push(d)
	}
}

func (o *crsOrder) why(e *entry) Reason {
	if o.neediest() != e.queue {
		return Reason{Cause: ShareUsed}
	}
	return Reason{Cause: Next}
}

// neediest returns the queue, of those with a job to admit, that has least of
// the window for its weight. Equals take turns.
func (o *crsOrder) neediest() *queue {
	var best *queue
	for _, q := range o.queues {
		if q.Paused || q.waiting == 0 {
			continue
		}
		if best == nil || cmp.Or(byRank(q, best), cmp.Compare(o.load(q), o.load(best)), cmp.Compare(q.served, best.served)) < 0 {
			best = q
		}
	}
	return best
}

func (o *crsOrder) load(q *queue) float64 {
	if q.Weight <= 0 {
		return 0
	}
	return q.used.fraction(o.window.limits) / q.Weight
}

func (o *crsOrder) next() *entry {
	q := o.neediest()
	if q == nil {
		return nil
	}
	r := o.rankings[q]
	if len(r.inside) == 0 {
		return r.outside[0].first()
	}
	partly := r.inside[0].first()
	// Where all jobs share a file, all are partly staged, and it is the files
	// still to come that tell them apart.
	if slices.ContainsFunc(partly.inputs, outsideWindow) {
		if popular := r.outside[0].first(); slices.ContainsFunc(popular.inputs, insideWindow) {
			return popular
		}
	}
	return partly
}

func insideWindow(n need) bool  { return n.file.slot != nil }
func outsideWindow(n need) bool { return n.file.slot == nil }
