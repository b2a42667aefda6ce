package production

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// LoadOptions say how a table goes into a production.
type LoadOptions struct {
	DryRun, KeepGoing, Hold bool
	First                   int // take only so many rows, unless 0

	// Clear, unless nil, has changed rows redone. It must stop them and delete their
	// outputs, and returns the ids of those for which it could.
	Clear func(ctx context.Context, ids []string) ([]string, error)
	// ShowDoomed must be set with Clear. It hears of the rows that are about to be cleared or, in a dry run, would be.
	ShowDoomed func(ctx context.Context, ids []string) error
	// Owners, unless empty, are those whose rows may be redone.
	Owners []string
	// CheckNames lets the site refuse the names that a template gives to new jobs.
	CheckNames func(context.Context, []*schema.Entry) error
	// Note hears of each row with a fault, and of each that has changed.
	Note func(jobfile.Fault)
	// Preview hears, in a dry run, of each row that would be made. A Recorded one has no job.
	Preview func(row string, start job.State, j *jobfile.Job)
	// Committed hears of each page that has gone in.
	Committed func(done, total int)
}

// Loaded counts what became of a table's rows or, in a dry run, what would.
type Loaded struct {
	Rows      int `json:"rows"`
	Queued    int `json:"queued"`
	OnHold    int `json:"on_hold"`
	Recorded  int `json:"recorded"`
	Unchanged int `json:"unchanged"`
	Changed   int `json:"changed"` // and left as they were
	Redone    int `json:"redone"`
	Refused   int `json:"refused"`
}

// A loader reads a table twice: to find every fault, and then to insert. Between the two it keeps only claims.
type loader struct {
	LoadOptions
	p        *Production
	table    *Table
	template *jobfile.Template
	order    []int // where the table has each of the production's columns
	status   int   // and its status, or -1
	pageSize int

	claims  claims
	refused map[int]bool // by line
}

// Load adds the new rows of a table, and stores the production if it is a draft. If any row is refused,
// nothing is changed unless KeepGoing is set. Repeating a load is safe, and completes one that was interrupted.
func (p *Production) Load(ctx context.Context, table *Table, o LoadOptions) (Loaded, error) {
	template, err := p.template()
	if err != nil {
		return Loaded{}, err
	}
	l := &loader{LoadOptions: o, p: p, table: table, template: template, status: -1, claims: newClaims(), refused: map[int]bool{}}
	// Pages of jobs with many files are shorter, so that they take the same memory.
	l.pageSize = min(max(20*pageSize/(1+strings.Count(p.Text, "[")), 1), pageSize)
	if p.Columns[0] != statusColumn {
		l.status = slices.Index(table.Columns, statusColumn)
	}
	for _, name := range p.Columns {
		at := slices.Index(table.Columns, name)
		if l.order = append(l.order, at); at < 0 && (name != statusColumn || len(l.order) == 1) {
			return Loaded{}, fmt.Errorf("%s has no column %q; %s needs %s", table.file.Name(), name, p.Name, strings.Join(p.Columns, ", "))
		}
	}
	checked, err := l.check(ctx)
	if err != nil || o.DryRun {
		return checked, err
	}
	if checked.Refused > 0 && (!o.KeepGoing || checked.Refused == checked.Rows) {
		return Loaded{Rows: checked.Rows, Refused: checked.Refused}, nil
	}
	if err := p.DB.CreateProduction(ctx, p.Production); err != nil {
		return Loaded{}, err
	}
	return l.insert(ctx, checked.Rows)
}

func (l *loader) check(ctx context.Context) (Loaded, error) {
	var n Loaded
	chained := false
	lines := map[jobfile.Digest]int32{} // by row id
	prepare := func(ctx context.Context, page []*candidate) error {
		if err := l.describe(ctx, page); err != nil {
			return err
		}
		if err := l.p.DB.CheckRows(ctx, entriesOf(page, func(c *candidate) bool { return c.was == nil })); err != nil {
			return err
		}
		var named []*schema.Entry
		for _, e := range entriesOf(page, func(c *candidate) bool { return c.was == nil && c.marks.name != nil }) {
			named = append(named, e.Entry)
		}
		return l.CheckNames(ctx, named)
	}
	for page, err := range l.candidates(ctx, prepare) {
		if err != nil {
			return n, err
		}
		for _, c := range page {
			if id := textKey(c.cells[0]); lines[id] != 0 && c.cells[0] != "" {
				c.faults, c.entry = nil, nil
				c.faultf("it is also on line %d; the first column must tell the rows apart", lines[id])
			} else {
				lines[id] = int32(c.line)
			}
			if !c.isRefused() {
				chained = chained || l.claims.writtenAfter(c.marks.inputs, 0)
				if conflict, other := l.claims.take(c.line, c.marks); other != 0 {
					c.faultf("%s", conflictText(conflict, fmt.Sprint("line ", other)))
				}
			}
			l.report(c)
			n.count(c)
		}
		if ids := toRedo(page); l.DryRun && len(ids) > 0 {
			if err := l.ShowDoomed(ctx, ids); err != nil {
				return n, err
			}
		}
	}
	// Every cycle has a row that reads from an earlier one, and those within a page have been found.
	if chained && n.Rows > l.pageSize {
		err := l.checkCycles(ctx)
		n.Refused = len(l.refused)
		return n, err
	}
	return n, nil
}

func (l *loader) report(c *candidate) {
	switch {
	case c.isRefused():
		l.refuse(c)
	case c.changed && l.Clear == nil:
		l.note(c, "it has changed, and is left as it was; crs_prod add -redo would redo it")
	case c.changed && !l.redoes(c):
		l.note(c, fmt.Sprintf("it has changed, but belongs to %q and is left as it was; -everyone would redo it", c.was.Owner))
	case l.DryRun && c.entry != nil:
		l.Preview(c.cells[0], c.start, c.job)
	}
}

func (l *loader) refuse(c *candidate) {
	l.refused[c.line] = true
	for _, text := range c.faults {
		l.note(c, text)
	}
	if c.entry != nil {
		for _, f := range c.entry.Faults {
			l.note(c, f.String())
		}
	}
}

func (l *loader) note(c *candidate, text string) {
	l.Note(jobfile.Fault{File: l.table.file.Name(), Line: c.line, Text: fmt.Sprintf("row %.80q: %s", c.cells[0], text)})
}

func (c *candidate) isRefused() bool {
	return len(c.faults) > 0 || c.entry != nil && len(c.entry.Faults) > 0
}

func entriesOf(page []*candidate, wanted func(*candidate) bool) (entries []*schema.RowEntry) {
	for _, c := range page {
		if c.entry != nil && wanted(c) {
			entries = append(entries, c.entry)
		}
	}
	return entries
}

func (n *Loaded) count(c *candidate) {
	switch n.Rows++; {
	case c.isRefused():
		n.Refused++
	case c.changed && c.entry == nil:
		n.Changed++
	case c.changed && c.start == job.Queued:
		n.Redone++
	case c.entry == nil || c.entry.Skipped:
		n.Unchanged++
	case c.start == job.Recorded:
		n.Recorded++
	case c.start == job.OnHold:
		n.OnHold++
	default:
		n.Queued++
	}
}
