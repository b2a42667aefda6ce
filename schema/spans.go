package schema

import (
	"context"
	"path"
	"slices"

	"github.com/jmoiron/sqlx"
)

// anyBetween reports whether a query that ends in an indexed column finds a row from the least of the texts
// to the greatest. A page's names tend to lie side by side, so one look can often rule out a thousand.
func anyBetween(ctx context.Context, q sqlx.QueryerContext, query string, texts []string, args ...any) (bool, error) {
	if len(texts) == 0 {
		return false, nil
	}
	var found []int
	err := sqlx.SelectContext(ctx, q, &found, query+` BETWEEN ? AND ? LIMIT 1`, slices.Concat(args, row{slices.Min(texts), slices.Max(texts)})...)
	return len(found) > 0, err
}

// mayBeRead leaves out the paths of each folder in which no input lies among them.
func mayBeRead(ctx context.Context, q sqlx.QueryerContext, paths []string) (left []string, _ error) {
	const worthALook = 20
	folders := map[string][]string{}
	for _, p := range paths {
		folder, _ := path.Split(p)
		folders[folder] = append(folders[folder], p)
	}
	for _, group := range folders {
		if len(group) >= worthALook {
			if read, err := anyBetween(ctx, q, `SELECT 1 FROM inputs WHERE path`, group); err != nil {
				return nil, err
			} else if !read {
				continue
			}
		}
		left = append(left, group...)
	}
	return left, nil
}
