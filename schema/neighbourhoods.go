package schema

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"
)

// anyBetween reports whether a query that ends in an indexed column finds a row from the least of the texts
// to the greatest. A page's names tend to lie side by side, so one look can often rule out a thousand.
func anyBetween[T ~string](ctx context.Context, q sqlx.QueryerContext, query string, texts []T, args ...any) (bool, error) {
	if len(texts) == 0 {
		return false, nil
	}
	var found []int
	err := sqlx.SelectContext(ctx, q, &found, query+` BETWEEN ? AND ? LIMIT 1`, slices.Concat(args, row{slices.Min(texts), slices.Max(texts)})...)
	return len(found) > 0, err
}

// mayBeIn leaves out the values of each neighbourhood in which a column has none among them.
func mayBeIn[T ~string](ctx context.Context, q sqlx.QueryerContext, table, column string, values []T, neighbourhood func(T) T) (left []T, _ error) {
	const worthALook = 20
	groups := map[T][]T{}
	for _, v := range values {
		near := neighbourhood(v)
		groups[near] = append(groups[near], v)
	}
	for _, group := range groups {
		if len(group) >= worthALook {
			if some, err := anyBetween(ctx, q, `SELECT 1 FROM `+table+` WHERE `+column, group); err != nil {
				return nil, err
			} else if !some {
				continue
			}
		}
		left = append(left, group...)
	}
	return left, nil
}
