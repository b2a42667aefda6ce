package schema

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// row holds the values of one row, or the arguments of one statement.
type row = []any

// marks returns "?, ?, ?" for n values.
func marks(n int) string { return strings.TrimSuffix(strings.Repeat("?,", n), ",") }

// withList puts a list in place of a statement's one "IN (...)", which follows all its other arguments.
func withList[T comparable](query string, args row, list []T) (string, row) {
	if ids, ok := any(list).([]job.ID); ok {
		return strings.Replace(query, "IN (...)", among(ids), 1), args
	}
	args = slices.Grow(slices.Clip(args), len(list))
	for _, item := range list {
		args = append(args, item)
	}
	return strings.Replace(query, "(...)", "("+marks(len(list))+")", 1), args
}

// among is the test for some ids. Those in a row are one range, which a server reads several times faster than a list.
func among(ids []job.ID) string {
	text, inARow := []byte("IN ("), true
	for i, id := range ids {
		text, inARow = append(strconv.AppendInt(text, int64(id), 10), ','), inARow && id == ids[0]+job.ID(i)
	}
	if inARow {
		return fmt.Sprintf("BETWEEN %d AND %d", ids[0], ids[len(ids)-1])
	}
	return string(text[:len(text)-1]) + ")"
}

// selectIn runs a query with a "(...)" over a list of any length.
func selectIn[R any, T comparable](ctx context.Context, q sqlx.QueryerContext, query string, list []T, args ...any) ([]R, error) {
	var all []R
	for part := range slices.Chunk(list, pageSize) {
		var found []R
		statement, values := withList(query, args, part)
		if err := sqlx.SelectContext(ctx, q, &found, statement, values...); err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// execIn runs a statement with a "(...)" over a list of any length, and counts the rows that it matched.
func execIn[T comparable](t *tx, query string, list []T, args ...any) (matched int, err error) {
	for part := range slices.Chunk(list, pageSize) {
		statement, all := withList(query, args, part)
		result, err := t.ExecContext(t.ctx, statement, all...)
		if err != nil {
			return 0, err
		}
		n, err := result.RowsAffected()
		if err != nil {
			return 0, err
		}
		matched += int(n)
	}
	return matched, nil
}

// insert adds rows with few statements, each well below the servers' limits on size.
// Its head is a statement up to the word VALUES.
func (t *tx) insert(head string, rows []row) error { return t.insertWith(head, rows, "") }

func (t *tx) insertWith(head string, rows []row, tail string) error {
	const maxRows, maxBytes = 500, 1 << 20
	var args row
	for len(rows) > 0 {
		n, size := 0, 0
		for args = args[:0]; n < len(rows) && n < maxRows && size < maxBytes; n++ {
			args = append(args, rows[n]...)
			for _, value := range rows[n] {
				if text, ok := value.(string); ok {
					size += len(text)
				}
			}
		}
		statement := head + " VALUES " + strings.Repeat(",("+marks(len(rows[0]))+")", n)[1:] + tail
		run := t.exec
		if n == maxRows {
			run = t.execPrepared
		}
		if err := run(statement, args...); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// execPrepared is exec for a long statement that recurs, which the server then parses once for each connection.
func (t *tx) execPrepared(query string, args ...any) error {
	statement, err := t.db.prepare(t.ctx, query)
	if err == nil {
		_, err = t.StmtContext(t.ctx, statement).ExecContext(t.ctx, args...)
	}
	return err
}

func (db *DB) prepare(ctx context.Context, query string) (_ *sql.Stmt, err error) {
	db.preparing.Lock()
	defer db.preparing.Unlock()
	if db.prepared[query] == nil {
		db.prepared[query], err = db.sql.PrepareContext(ctx, query)
	}
	return db.prepared[query], err
}

// batch is the arguments of one insert.
type batch struct {
	head string
	rows []row
}

func (t *tx) insertAll(batches ...batch) error {
	for _, b := range batches {
		if err := t.insert(b.head, b.rows); err != nil {
			return err
		}
	}
	return nil
}
