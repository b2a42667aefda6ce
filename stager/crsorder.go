package stager

import (
	"cmp"
	"slices"
)

// crsOrder is CRS's order, which knows nothing of tapes: partly staged jobs
// before untouched ones, the file that most jobs want first, and then by id.
type crsOrder map[*queue]*ranking

// ranking holds a queue's demands, by whether their files are in the window.
type ranking struct{ inside, outside heap[*demand] }

// rank is where an order keeps a demand.
type rank struct {
	heap  *heap[*demand]
	index int32
}

func (d *demand) first() *entry    { return d.needs[0].job }
func (d *demand) position() *int32 { return &d.rank.index }

func (d *demand) before(other *demand) bool {
	return cmp.Or(cmp.Compare(other.file.wanted, d.file.wanted), byID(d.first(), other.first())) < 0
}

func (o crsOrder) update(d *demand) {
	if d.rank.heap != nil {
		d.rank.heap.remove(d)
	}
	if len(d.needs) == 0 {
		return
	}
	r := o[d.queue]
	if r == nil {
		r = &ranking{}
		o[d.queue] = r
	}
	d.rank.heap = &r.outside
	if d.file.slot != nil {
		d.rank.heap = &r.inside
	}
	d.rank.heap.push(d)
}

func (o crsOrder) next(q *queue) *entry {
	r := o[q]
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
