// Package schema holds CRS's tables and every SQL statement, for MySQL,
// MariaDB and the embedded SQLite.
//
// Writers take turns: each transaction first locks the one row of the
// installation table, as SQLite would lock its file. So nothing deadlocks, and
// what a transaction has read stays true until it commits. In return, work is
// done in pages that take a fraction of a second each. Readers never wait.
package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/jmoiron/sqlx"
)

// pageSize is how many jobs one transaction or query takes on.
const pageSize = 1000

// DB is an installation's database. It is safe for concurrent use.
type DB struct {
	sql *sqlx.DB
	dialect
	person string // see SignAs

	preparing sync.Mutex
	prepared  map[string]*sql.Stmt
}

// dialect is all that differs between the databases, apart from migrations.
type dialect interface {
	// name is goose's name for the dialect, and the folder of its migrations.
	name() string
	// forUpdate ends a SELECT that locks its rows.
	forUpdate() string
	// orAdd ends an INSERT that adds to the column n of a row that is there already.
	orAdd() string
	// explain is DB.Explain.
	explain(err error) error
	// tryLock takes a named lock that ends with this process, or returns errLocked.
	tryLock(ctx context.Context, name string) (lock, error)
}

type lock interface {
	io.Closer
	// keep fails if the lock has been lost.
	keep(ctx context.Context) error
}

var errLocked = errors.New("locked")

// Open connects to the MySQL or MariaDB database at dsn or, if that is empty,
// opens the embedded database in file. It brings the tables up to date.
func Open(ctx context.Context, dsn, file string) (db *DB, err error) {
	if dsn != "" {
		db, err = openMySQL(dsn)
	} else {
		db, err = openSQLite(file)
	}
	if err != nil {
		return nil, fmt.Errorf("database: %w", err)
	}
	db.prepared = map[string]*sql.Stmt{}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("database: %w", db.Explain(err)), db.Close())
	}
	return db, nil
}

// Explain adds the cause and what to do to an error of the driver's that tells neither.
func (db *DB) Explain(err error) error { return db.explain(err) }

// Close ends the connections.
func (db *DB) Close() error { return db.sql.Close() }

// Tag is a random word that tells this installation's jobs from others' in the farm.
func (db *DB) Tag(ctx context.Context) (tag string, err error) {
	err = db.sql.GetContext(ctx, &tag, `SELECT tag FROM installation`)
	return tag, err
}
