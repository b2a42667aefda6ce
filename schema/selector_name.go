package schema

import (
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// pinned confines a selector with an exact name to the jobs that may have it, where those are few. The key on
// identities finds the one that gives itself that name, and all that give none, as they go by their files' names.
func (s Selector) pinned(ctx context.Context, q sqlx.QueryerContext) (Selector, error) {
	if s.Name == "" || strings.ContainsAny(s.Name, "*?") || len(s.IDs) > 0 {
		return s, nil
	}
	var ids []job.ID
	err := sqlx.SelectContext(ctx, q, &ids, `SELECT job_id FROM descriptions WHERE identity = ? OR identity < ? LIMIT ?`,
		blob(s.Name), blob("\x01"), fewNameless+1)
	if len(ids) <= fewNameless {
		s.IDs = Ranges(append(ids, 0)) // no job has the id 0, and an empty list would choose them all
	}
	return s, err
}

// fewNameless is how many jobs it is quicker to look up one by one than to find by reading all.
const fewNameless = 10 * pageSize
