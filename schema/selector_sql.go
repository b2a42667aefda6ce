package schema

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// condition is a part of a selector in SQL.
type condition struct {
	sql    string
	args   row
	span   Range // which sql leaves out, as SQLite follows only one pair of bounds
	listed bool  // sql names each id
}

var everyID = Range{0, math.MaxInt64}

// within is the whole condition, for the ids in a range.
func (c condition) within(r Range) string {
	if r = (Range{max(r.First, c.span.First), min(r.Last, c.span.Last)}); r == everyID {
		return c.sql
	}
	id := "id"
	if c.listed {
		id = "+id" // which no index serves, so that the list is followed
	}
	return fmt.Sprintf("%s AND %s BETWEEN %d AND %d", c.sql, id, r.First, r.Last)
}

// conditions returns the selector in SQL, in order of id: a condition for each
// long range of ids, and one for each list of short ones that fits a page.
func (s Selector) conditions() []condition {
	c := condition{sql: "TRUE", span: everyID}
	c = oneOf(c, "state", s.States)
	c = oneOf(c, "queue", s.Queues)
	c = oneOf(c, "production", s.Productions)
	c = oneOf(c, "owner", s.Owners)
	c = oneOf(c, "project", s.Projects)
	c = oneOf(c, "error_code", s.Codes)
	c = like(c, "name", s.Name)
	c = like(c, "machine", s.Machine)
	if s.Stale {
		c.sql += " AND stale"
	}
	if len(s.IDs) == 0 {
		return []condition{c}
	}
	// IS TRUE keeps the server off other indexes, by which it might read a million jobs to find two.
	c.sql = "(" + c.sql + ") IS TRUE"
	var conditions []condition
	var list []job.ID
	endList := func() {
		for ids := range slices.Chunk(list, pageSize-1) {
			conditions = append(conditions, condition{c.sql + " AND id " + among(ids), c.args, everyID, true})
		}
		list = nil
	}
	for _, r := range merge(s.IDs) {
		if r.Last-r.First >= pageSize {
			endList()
			conditions = append(conditions, condition{c.sql, c.args, r, false})
			continue
		}
		for n := range r.Last - r.First + 1 {
			list = append(list, r.First+n)
		}
	}
	endList()
	return conditions
}

func oneOf[T comparable](c condition, column string, values []T) condition {
	if len(values) > 0 {
		c.sql, c.args = withList(c.sql+" AND "+column+" IN (...)", c.args, values)
	}
	return c
}

var patternToLike = strings.NewReplacer("*", "%", "?", "_", "%", "!%", "_", "!_", "!", "!!")

func like(c condition, column, pattern string) condition {
	if strings.Contains(pattern, "?") {
		column = "CAST(" + column + " AS CHAR)" // in MySQL's binary text it would match one byte of a letter
	}
	if pattern != "" {
		c.sql += " AND " + column + " LIKE ? ESCAPE '!'"
		c.args = append(c.args, patternToLike.Replace(pattern))
	}
	return c
}

// pager walks through a selection by id, so that each job is seen once even as others change.
type pager struct {
	conditions []condition
	after      job.ID
}

func (db *DB) pager(ctx context.Context, s Selector) (*pager, error) {
	conditions, err := s.narrowed(ctx, db.sql)
	return &pager{conditions: conditions}, err
}

func (p *pager) done() bool { return len(p.conditions) == 0 }

// next returns the next page, which may be empty.
func (p *pager) next(ctx context.Context, q sqlx.QueryerContext, columns int) (page []Job, err error) {
	if p.after > 0 {
		page = make([]Job, 0, pageSize)
	}
	where := p.conditions[0]
	rest := fmt.Sprintf("WHERE %s ORDER BY id LIMIT %d", where.within(Range{p.after + 1, everyID.Last}), pageSize)
	if page, err = queryJobs(ctx, q, page, columns, rest, where.args...); err != nil {
		return nil, err
	}
	if len(page) < pageSize {
		p.conditions = p.conditions[1:]
	} else {
		p.after = page[len(page)-1].ID
	}
	return page, nil
}
