package monitor

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"crs/internal/job"
	"crs/schema"
)

// maxCells is the size of a map.
const maxCells = 1200

// rowMap has a cell for each of a production's rows, or for each run of them.
type rowMap struct {
	Cells   []cell
	PerCell int
	Next    string // the row that follows a map of a part
}

type cell struct{ Class, Tip, Link string }

// readMap maps a production's rows from one on or, without that, all of them.
func readMap(ctx context.Context, db *schema.DB, name, from string) (rowMap, error) {
	counts, err := db.CountRows(ctx, name)
	if err != nil {
		return rowMap{}, err
	}
	read, err := rowsInOrder(ctx, db, name, counts.Total())
	if err != nil {
		return rowMap{}, err
	} else if from != "" {
		return mapPart(read, name, from)
	}
	return mapAll(read, name, counts.Total())
}

func mapPart(read rowsFrom, name, from string) (rowMap, error) {
	m := rowMap{PerCell: 1}
	rows, err := read(from, maxCells+1)
	if len(rows) > maxCells {
		rows, m.Next = rows[:maxCells], rows[maxCells].ID
	}
	for row := range slices.Chunk(rows, 1) {
		m.add(name, row)
	}
	return m, err
}

func mapAll(read rowsFrom, name string, total int) (_ rowMap, err error) {
	m := rowMap{PerCell: max(1, (total+maxCells-1)/maxCells)}
	page := m.PerCell * max(1, maxCells/m.PerCell)
	for from := ""; err == nil; {
		var rows []schema.RowState
		rows, err = read(from, page+1)
		for run := range slices.Chunk(rows[:min(len(rows), page)], m.PerCell) {
			m.add(name, run)
		}
		if len(rows) <= page {
			break
		}
		from = rows[page].ID
	}
	return m, err
}

// urgency orders the classes for a cell of several rows, which takes the first that it has.
var urgency = []string{"failed", "farm", "staging", "waiting", "parked", "done"}

func (m *rowMap) add(name string, run []schema.RowState) {
	first := run[0]
	c := cell{Class: classOf(first.State), Tip: fmt.Sprint(first.ID, ": ", first.State)}
	if first.Job != 0 {
		c.Link = fmt.Sprint("jobs/", first.Job)
	}
	if len(run) > 1 {
		counts := job.Counts{}
		for _, r := range run {
			counts[r.State]++
		}
		c.Tip, c.Link = first.ID+" to "+run[len(run)-1].ID, "productions/"+url.PathEscape(name)+"?from="+url.QueryEscape(first.ID)
		for _, s := range segments(counts) {
			if s.N == 0 {
				continue
			}
			if c.Tip += fmt.Sprintf("\n%s: %s", s.Label, number(s.N)); slices.Index(urgency, s.Class) < slices.Index(urgency, c.Class) {
				c.Class = s.Class
			}
		}
	}
	m.Cells = append(m.Cells, c)
}
