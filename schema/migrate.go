package schema

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrations embed.FS

// migrate brings the tables up to date. Every command passes through here, so
// the usual case is one query.
func (db *DB) migrate(ctx context.Context) error {
	if err := db.sql.PingContext(ctx); err != nil {
		return err
	}
	files, err := fs.Sub(migrations, "migrations/"+db.name())
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.Dialect(db.name()), db.sql.DB, files)
	if err != nil {
		return err
	}
	latest := int64(len(provider.ListSources()))

	var version int64
	err = db.sql.GetContext(ctx, &version, `SELECT MAX(version_id) FROM goose_db_version`)
	if err == nil && version == latest {
		return nil
	} else if version > latest {
		return fmt.Errorf("its tables are of version %d, and this CRS knows only %d: use the newer CRS", version, latest)
	}

	lock, err := db.waitForLock(ctx, "migrate", 10*time.Minute)
	if err != nil {
		return fmt.Errorf("wait for another process to update the tables: %w", err)
	}
	_, err = provider.Up(ctx)
	return errors.Join(err, lock.Close())
}

// waitForLock returns errLocked if the lock does not come free in time.
func (db *DB) waitForLock(ctx context.Context, name string, patience time.Duration) (lock, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		lock, err := db.tryLock(ctx, name)
		if !errors.Is(err, errLocked) || ctx.Err() != nil || time.Now().After(deadline) {
			return lock, err
		}
	}
}
