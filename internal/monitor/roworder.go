package monitor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crs/schema"
)

// maxSorted is the most rows that are sorted by the numbers in their ids. No index has that order, so all are read for any part.
const maxSorted = 100_000

// rowsFrom returns up to limit of a production's rows, from one id on.
type rowsFrom func(first string, limit int) ([]schema.RowState, error)

// rowsInOrder reads a production of so many rows: with 2 before 10 or, if they are too many, by their ids as text.
func rowsInOrder(ctx context.Context, db *schema.DB, name string, total int) (rowsFrom, error) {
	if total > maxSorted {
		return func(first string, limit int) ([]schema.RowState, error) { return db.RowsFrom(ctx, name, first, limit) }, nil
	}
	rows, err := db.RowsFrom(ctx, name, "", maxSorted)
	return byNumbers(rows), err
}

func byNumbers(rows []schema.RowState) rowsFrom {
	keys := make(map[string]string, len(rows))
	for _, r := range rows {
		keys[r.ID] = sortKey(r.ID)
	}
	slices.SortFunc(rows, func(a, b schema.RowState) int { return cmp.Compare(keys[a.ID], keys[b.ID]) })
	return func(first string, limit int) ([]schema.RowState, error) {
		i, _ := slices.BinarySearchFunc(rows, sortKey(first), func(r schema.RowState, key string) int { return cmp.Compare(keys[r.ID], key) })
		return rows[i:min(i+limit, len(rows))], nil
	}
}

var digits = regexp.MustCompile(`[0-9]+`)

// sortKey puts its length before each number. The id itself comes last, to tell 7 from 007.
func sortKey(id string) string {
	return digits.ReplaceAllStringFunc(id, func(n string) string {
		n = strings.TrimLeft(n, "0")
		return fmt.Sprintf("%03d%s", len(n), n)
	}) + "\x00" + id
}
