package schema

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// Selector chooses the jobs that match all of its fields. An empty field matches every job.
type Selector struct {
	IDs         []Range
	States      []job.State
	Queues      []string
	Productions []string
	Owners      []string
	Projects    []string
	Codes       []job.Code
	Stale       bool
	// Name and Machine are patterns, in which * is any text and ? any letter.
	Name    string
	Machine string
}

// Range is the ids from First to Last, inclusive.
type Range struct{ First, Last job.ID }

func (r Range) term() string { return fmt.Sprintf("id BETWEEN %d AND %d", r.First, r.Last) }

// Ranges covers ids with as few ranges as it can.
func Ranges(ids []job.ID) []Range {
	ranges := make([]Range, len(ids))
	for i, id := range ids {
		ranges[i] = Range{id, id}
	}
	return merge(ranges)
}

// merge sorts ranges and joins those that touch.
func merge(ranges []Range) []Range {
	var merged []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.First, b.First) }) {
		if last := len(merged) - 1; last >= 0 && r.First-1 <= merged[last].Last {
			merged[last].Last = max(merged[last].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

type condition struct {
	sql  string
	args row
}

// conditions returns the selector in SQL: several conditions, in order of id,
// where it has too many ranges for one.
func (s Selector) conditions() []condition {
	c := condition{sql: "TRUE"}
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
	var conditions []condition
	for ranges := range slices.Chunk(merge(s.IDs), 200) {
		terms := make([]string, len(ranges))
		for i, r := range ranges {
			terms[i] = r.term()
		}
		// IS TRUE keeps the server off other indexes, by which it might read a million jobs to find two.
		conditions = append(conditions, condition{"(" + c.sql + ") IS TRUE AND (" + strings.Join(terms, " OR ") + ")", c.args})
	}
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
	rest := fmt.Sprintf("WHERE id > %d AND %s ORDER BY id LIMIT %d", p.after, where.sql, pageSize)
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
