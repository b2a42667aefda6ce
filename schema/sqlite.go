package schema

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
	"golang.org/x/sys/unix"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// networkFileSystems names, by statfs type, those whose locks and shared memory SQLite can't rely on.
var networkFileSystems = map[int64]string{
	unix.NFS_SUPER_MAGIC:  "NFS",
	unix.AFS_SUPER_MAGIC:  "AFS",
	unix.AFS_FS_MAGIC:     "AFS",
	unix.CIFS_SUPER_MAGIC: "SMB",
	unix.SMB2_SUPER_MAGIC: "SMB",
	unix.CEPH_SUPER_MAGIC: "CephFS",
	0x0bd00bd0:            "Lustre",
	0x47504653:            "GPFS",
}

type sqliteDialect struct{ file string }

func openSQLite(file string) (*DB, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(filepath.Dir(file), &disk); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Dir(file), err)
	}
	if kind, ok := networkFileSystems[disk.Type]; ok {
		return nil, fmt.Errorf("%s is on %s, where the embedded database is unsafe: "+
			"set CRS_HOME to a folder on a local disk, or database.dsn in crs.toml to a MySQL database", file, kind)
	}
	// SQLite would create it readable by all.
	if f, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = f.Close()
	}
	options := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(120000)", "synchronous(FULL)", "case_sensitive_like(1)", "cache_size(-32000)"},
	}
	db, err := sqlx.Open("sqlite", (&url.URL{Scheme: "file", Path: file, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	return &DB{sql: db, dialect: sqliteDialect{file}}, nil
}

func (d sqliteDialect) explain(err error) error {
	if e, ok := errors.AsType[*sqlite.Error](err); ok && (e.Code()&0xff == codes.SQLITE_CORRUPT || e.Code() == codes.SQLITE_NOTADB) {
		return fmt.Errorf("%w: %s is damaged; stop the daemons and restore it from a backup", err, d.file)
	}
	return err
}

func (sqliteDialect) name() string      { return "sqlite3" }
func (sqliteDialect) forUpdate() string { return "" }
func (sqliteDialect) orAdd() string     { return " ON CONFLICT DO UPDATE SET n = n + excluded.n" }

func (d sqliteDialect) tryLock(_ context.Context, name string) (lock, error) {
	file := flock.New(d.file + "-" + name + ".lock")
	taken, err := file.TryLock()
	if err == nil && !taken {
		err = errLocked
	}
	return fileLock{file}, err
}

type fileLock struct{ *flock.Flock }

func (fileLock) keep(context.Context) error { return nil }
