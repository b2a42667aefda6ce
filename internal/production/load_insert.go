package production

import (
	"context"
	"slices"

	"crs/internal/job"
	"crs/schema"
)

// insert is a load's second pass. A row that reads the output of one on a later page
// stays CREATED until the end, or it would run before CRS knew what it has to wait for.
func (l *loader) insert(ctx context.Context, total int) (n Loaded, _ error) {
	var deferred []job.ID
	prepare := func(ctx context.Context, page []*candidate) error {
		if err := l.describe(ctx, page); err != nil {
			return err
		}
		return schema.PackRows(entriesOf(page, func(*candidate) bool { return true }))
	}
	for page, err := range l.candidates(ctx, prepare) {
		if err != nil {
			return n, err
		}
		last := page[len(page)-1].line
		page = slices.DeleteFunc(page, func(c *candidate) bool { return l.refused[c.line] })
		if err := l.put(ctx, page, last); err != nil {
			return n, err
		}
		for _, c := range page {
			switch n.count(c); {
			case c.isRefused():
				l.refuse(c)
			case c.start != job.Queued:
			case c.entry != nil && c.entry.State == job.Created:
				deferred = append(deferred, c.entry.ID)
			case c.entry == nil && c.was != nil && c.was.State == job.Created: // by a load that was interrupted
				deferred = append(deferred, c.was.Job)
			}
		}
		l.Committed(n.Rows, total)
	}
	n.Rows, n.Refused = total, len(l.refused)
	if len(deferred) == 0 {
		return n, nil
	}
	return n, l.p.DB.Move(ctx, schema.Selector{IDs: schema.Ranges(deferred)}, job.Queued, func(_, _ []schema.Job) {})
}

func (l *loader) put(ctx context.Context, page []*candidate, last int) (err error) {
	for _, c := range page {
		if c.entry != nil && c.start == job.Queued && l.claims.writtenAfter(c.marks.inputs, last) {
			if c.entry, err = l.p.entry(c.job, c.cells, job.Created); err != nil {
				return err
			}
		}
	}
	if err := l.clearChanged(ctx, page); err != nil {
		return err
	}
	if err := l.p.DB.PutRows(ctx, l.p.Name, entriesOf(page, func(c *candidate) bool { return !c.isRefused() })); err != nil {
		return err
	}
	for _, c := range page {
		if c.changed && c.entry != nil && c.entry.Skipped {
			c.faultf("its job has not yet left the farm; repeat the command")
		}
	}
	return nil
}

func toRedo(page []*candidate) (ids []string) {
	for _, c := range page {
		if c.changed && c.entry != nil && !c.isRefused() {
			ids = append(ids, c.cells[0])
		}
	}
	return ids
}

// clearChanged deletes what the changed rows have made. Their new cells are stored only
// afterwards, so one that is interrupted still counts as changed the next time.
func (l *loader) clearChanged(ctx context.Context, page []*candidate) error {
	ids := toRedo(page)
	if len(ids) == 0 {
		return nil
	}
	if err := l.ShowDoomed(ctx, ids); err != nil {
		return err
	}
	cleared, err := l.Clear(ctx, ids)
	if err != nil {
		return err
	}
	rows, err := l.p.DB.FindRows(ctx, l.p.Name, cleared)
	for _, c := range page {
		if now, ok := rows[c.cells[0]]; ok {
			c.entry.Was = &now
		} else if c.changed && c.entry != nil {
			c.faultf("it has changed, but its old outputs could not all be deleted; remove them, and repeat the command")
		}
	}
	return err
}
