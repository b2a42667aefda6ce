package schema

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/jobfile"
)

// link is a job in a chain: a new entry, or an unfinished job in CRS.
type link struct {
	entry  *Entry // nil for a job in CRS
	inputs []place

	seen, refused bool
	depth         int   // its place in the search's trail, from 1, while it is there
	via           place // the input that the search is following
}

// chains is the jobs that could be on a cycle.
type chains struct {
	writers map[key]*link
	trail   []*link
}

// checkCycles refuses the entries that would wait for themselves, through each other or through jobs in CRS.
func checkCycles(ctx context.Context, q sqlx.QueryerContext, entries []*Entry) error {
	c := chains{writers: make(map[key]*link, len(entries))}
	var links []*link
	for _, e := range entries {
		if e.isNew() && len(e.inputs) > 0 && len(e.outputs) > 0 {
			l := &link{entry: e, inputs: e.inputs}
			links = append(links, l)
			for _, o := range e.outputs {
				c.writers[o.key] = l
			}
		}
	}
	for page := range slices.Chunk(links, pageSize) {
		if err := c.addJobs(ctx, q, page); err != nil {
			return err
		}
	}
	for _, l := range links {
		c.search(l)
	}
	return nil
}

// addJobs takes in the unfinished jobs downstream of new ones.
func (c *chains) addJobs(ctx context.Context, q sqlx.QueryerContext, links []*link) error {
	var outputs []place
	for _, l := range links {
		outputs = append(outputs, l.entry.outputs...)
	}
	return walkDownstream(ctx, q, outputs, func(s job.State) bool { return s != job.Done }, func(jobs map[job.ID]*jobfile.Job) error {
		for d := range maps.Values(jobs) {
			l := &link{inputs: placesOf(d.Inputs)}
			for _, f := range d.Outputs {
				if k := key(f.Key()); c.writers[k] == nil {
					c.writers[k] = l
				}
			}
		}
		return nil
	})
}

// search goes upstream, depth first. A job may replace its own input.
func (c *chains) search(l *link) {
	if l.seen {
		return
	}
	c.trail = append(c.trail, l)
	l.seen, l.depth = true, len(c.trail)
	for _, l.via = range l.inputs {
		switch w := c.writers[l.via.key]; {
		case w == nil || w == l:
		case w.depth > 0:
			refuseCycle(c.trail[w.depth-1:])
		default:
			c.search(w)
		}
	}
	c.trail, l.depth = c.trail[:len(c.trail)-1], 0
}

// refuseCycle gives a fault to the entries of a cycle, in which each reads from the next.
func refuseCycle(cycle []*link) {
	const most = 8
	for i, l := range slices.Backward(cycle) {
		if l.refused {
			return
		}
		if l.entry == nil {
			continue
		}
		var names []string
		for step := range min(len(cycle), most) {
			names = append(names, fmt.Sprintf("%q", cycle[(i+step)%len(cycle)].via.path))
		}
		if len(cycle) > most {
			names = append(names, fmt.Sprintf("%d more", len(cycle)-most))
		}
		l.refused = true
		l.entry.faultf(int(l.via.line), "the job would wait for itself: it reads %s, which it writes; change an input or an output",
			strings.Join(names, ", made from "))
	}
}
