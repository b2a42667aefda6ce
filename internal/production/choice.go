package production

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"crs/internal/job"
	"crs/schema"
)

// pageSize is how many rows are handled, and committed, at a time.
const pageSize = 1000

// Choice chooses rows of a production. The zero value is all of them.
type Choice struct {
	Named  bool     // only the rows in IDs, even if there are none, as in an empty table
	IDs    []string // each once
	States []job.State
	Owners []string
	Stale  bool // only the rows made from files that have since been deleted
}

// shifts reports whether rows enter and leave the choice as their jobs go on.
func (c Choice) shifts() bool { return len(c.States) > 0 || c.Stale }

func (c Choice) excludes(r schema.ProductionRow) bool {
	return c.Stale && !r.Stale || len(c.States) > 0 && !r.State.In(c.States) || len(c.Owners) > 0 && !slices.Contains(c.Owners, r.Owner)
}

// Rows returns the chosen rows in pages, none of them empty. Ids that the production lacks are passed over.
func (p *Production) Rows(ctx context.Context, c Choice) iter.Seq2[[]schema.ProductionRow, error] {
	pages := p.DB.ProductionRows(ctx, p.Name)
	if c.Named {
		pages = p.named(ctx, c.IDs)
	}
	return func(yield func([]schema.ProductionRow, error) bool) {
		for page, err := range pages {
			page = slices.DeleteFunc(page, c.excludes)
			if (len(page) > 0 || err != nil) && (!yield(page, err) || err != nil) {
				return
			}
		}
	}
}

func (p *Production) named(ctx context.Context, ids []string) iter.Seq2[[]schema.ProductionRow, error] {
	return func(yield func([]schema.ProductionRow, error) bool) {
		for few := range slices.Chunk(ids, pageSize) {
			found, err := p.DB.FindRows(ctx, p.Name, few)
			var page []schema.ProductionRow
			for _, id := range few {
				if r, ok := found[id]; ok {
					page = append(page, r)
				}
			}
			if !yield(page, err) {
				return
			}
		}
	}
}

// Absent lists the ids that are no rows of the production.
func (p *Production) Absent(ctx context.Context, ids []string) (absent []string, _ error) {
	for few := range slices.Chunk(ids, pageSize) {
		found, err := p.DB.FindRows(ctx, p.Name, few)
		if err != nil {
			return nil, err
		}
		for _, id := range few {
			if _, ok := found[id]; !ok {
				absent = append(absent, id)
			}
		}
	}
	return absent, nil
}

// IDsIn reads the ids in a table of rows, which has the form of the production's own or is a list of bare ids.
func (p *Production) IDsIn(path string) (ids []string, _ error) {
	table, bare, err := p.openIDs(path)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	at := max(indexFold(table.Columns, p.Columns[0]), 0)
	for row, err := range table.Rows() {
		if err != nil {
			return nil, err
		}
		// Below the name of another column there are no ids, however much they look like them.
		if bare && (row.Cells[1] != "" || len(ids) == 0 && indexFold(p.Columns, columnName(row.Cells[0])) >= 0) {
			return nil, fmt.Errorf("%s has no column %q, which identifies the rows of %s; give it a header that has that name once, or only one id on each line",
				path, p.Columns[0], p.Name)
		}
		ids = append(ids, strings.Clone(strings.TrimSpace(row.Cells[at])))
	}
	return ids, nil
}

// openIDs takes a table that lacks the column of ids for a bare list, with a second column for what should not be there.
func (p *Production) openIDs(path string) (_ *Table, bare bool, _ error) {
	if table, err := OpenTable(path, p.TableColumns()); err == nil {
		if indexFold(table.Columns, p.Columns[0]) >= 0 {
			return table, false, nil
		}
		_ = table.Close() // It was only read.
	}
	table, err := OpenTable(path, []string{"id", "rest"})
	return table, true, err
}

func indexFold(names []string, name string) int {
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}
