package production

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// maxRowID leaves room for the production's name in a job's.
const maxRowID = 190

// statusColumn tells what is to become of a new row, in the words of HERMES's uDST daemon.
const statusColumn = "status"

var statuses = map[string]job.State{
	"go": job.Queued, "redo": job.Queued, "done": job.Recorded,
	"hold": job.OnHold, "setup": job.OnHold, "fail": job.OnHold, "ecfg": job.OnHold, "proc": job.OnHold,
	"wipe": job.OnHold, "insp": job.OnHold, "kill": job.OnHold,
}

// A candidate is a row of a table, on its way into a production.
type candidate struct {
	line    int
	cells   []string // in the order of the production's columns
	start   job.State
	was     *schema.ProductionRow // if the production has it
	changed bool
	faults  []string

	// These are set if it is to get a job.
	job   *jobfile.Job
	marks marks
	entry *schema.RowEntry
}

func (c *candidate) faultf(format string, args ...any) {
	c.faults = append(c.faults, fmt.Sprintf(format, args...))
}

// candidates reads the table in pages, which are prepared in parallel and come in order.
func (l *loader) candidates(ctx context.Context, prepare func(context.Context, []*candidate) error) iter.Seq2[[]*candidate, error] {
	type future struct {
		page []*candidate
		err  chan error
	}
	return func(yield func([]*candidate, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		futures := make(chan future, min(runtime.GOMAXPROCS(0), 4))
		defer func() {
			cancel()
			for f := range futures {
				<-f.err //nolint:errcheck // only waiting for the work to stop
			}
		}()
		go func() {
			defer close(futures)
			for page, err := range l.pages() {
				f := future{page, make(chan error, 1)}
				futures <- f
				if err = errors.Join(err, ctx.Err()); err != nil {
					f.err <- err
					return
				}
				go func() { f.err <- prepare(ctx, page) }()
			}
		}()
		for f := range futures {
			if err := <-f.err; !yield(f.page, err) || err != nil {
				return
			}
		}
	}
}

func (l *loader) pages() iter.Seq2[[]*candidate, error] {
	return func(yield func([]*candidate, error) bool) {
		var page []*candidate
		n := 0
		for row, err := range l.table.Rows() {
			if err != nil {
				yield(nil, err)
				return
			}
			if page = append(page, l.candidate(row)); len(page) == l.pageSize {
				if !yield(page, nil) {
					return
				}
				page = nil
			}
			if n++; n == l.First {
				break
			}
		}
		if len(page) > 0 {
			yield(page, nil)
		}
	}
}

func (l *loader) candidate(row Row) *candidate {
	c := &candidate{line: row.Line, cells: make([]string, len(l.order)), start: job.Queued}
	for i, at := range l.order {
		if at >= 0 {
			c.cells[i] = row.Cells[at]
		}
	}
	id := strings.TrimSpace(c.cells[0])
	if c.cells[0] = id; id == "" || len(id) > maxRowID || !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl) {
		c.faultf("its %s identifies it, and must be 1 to %d bytes of UTF-8 on one line", l.p.Columns[0], maxRowID)
	}
	if l.status >= 0 && l.p.Base == "" {
		word := strings.ToLower(strings.TrimSpace(row.Cells[l.status]))
		if c.start = statuses[word]; c.start == "" {
			c.faultf("unknown status %.80q; %s", word, jobfile.Advice(word, slices.Sorted(maps.Keys(statuses))))
		}
	}
	if l.Hold && c.start == job.Queued {
		c.start = job.OnHold
	}
	return c
}

// describe finds which rows of a page the production has, and makes the jobs of those that need one.
func (l *loader) describe(ctx context.Context, page []*candidate) error {
	if err := l.lookUp(ctx, page); err != nil {
		return err
	}
	for _, c := range page {
		if len(c.faults) > 0 || c.was != nil && !l.redoes(c) {
			continue
		}
		if c.changed { // a status counts only when its row is added
			if c.start = job.Queued; l.Hold {
				c.start = job.OnHold
			}
		}
		var err error
		if c.start != job.Recorded {
			if c.job, err = l.p.describe(l.template, c.cells); err != nil {
				c.faults = strings.Split(err.Error(), "\n")
				continue
			}
			if c.changed && c.was.Owner != "" {
				c.job.Inserter = c.was.Owner
			}
			c.marks = marksOf(c.job)
		}
		if c.entry, err = l.p.entry(c.job, c.cells, c.start); err != nil {
			return err
		}
	}
	return nil
}

// redoes reports whether a row that the production has is to be made again.
func (l *loader) redoes(c *candidate) bool {
	return c.changed && l.Clear != nil && !Choice{Owners: l.Owners}.excludes(*c.was)
}

func (l *loader) lookUp(ctx context.Context, page []*candidate) error {
	if l.p.isDraft() {
		return nil
	}
	ids := make([]string, len(page))
	for i, c := range page {
		ids[i] = c.cells[0]
	}
	found, err := l.p.DB.FindRows(ctx, l.p.Name, ids)
	for _, c := range page {
		if was, ok := found[c.cells[0]]; ok {
			cells, err := l.p.Cells(was)
			if err != nil {
				return err
			}
			c.was = &was
			for i, name := range l.p.Columns {
				// JSON has stored each byte of invalid UTF-8 as U+FFFD, as a conversion to runes does.
				c.changed = c.changed || name != statusColumn && cells[i] != string([]rune(c.cells[i]))
			}
		}
	}
	return err
}
