package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
)

// idleLimit is how long the server waits on a silent connection. A frozen
// process loses its locks after this, and others carry on.
const idleLimit = time.Minute

type mysqlDialect struct{ db *sqlx.DB }

// Server names the server and the database of a DSN, without its password. It is empty if the DSN is malformed.
func Server(dsn string) string {
	config, err := parseDSN(dsn)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%s(%s)/%s", config.Net, config.Addr, config.DBName)
}

// parseDSN keeps the driver's error to itself, as that can quote the password.
func parseDSN(dsn string) (*mysql.Config, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil || config.DBName == "" || !slices.Contains([]string{"tcp", "tcp4", "tcp6", "unix"}, config.Net) {
		return nil, errors.New("database.dsn must have the form user:password@tcp(host:3306)/database or user@unix(/socket)/database")
	}
	return config, nil
}

func openMySQL(dsn string) (*DB, error) {
	config, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	config.InterpolateParams = true // one round trip for a statement instead of three
	config.ClientFoundRows = true   // count the rows that an update matched, as SQLite does
	config.Logger = &mysql.NopLogger{}
	if config.Timeout == 0 {
		config.Timeout = 10 * time.Second
	}
	if config.ReadTimeout == 0 {
		config.ReadTimeout = 5 * time.Minute
	}
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	config.Params["wait_timeout"] = fmt.Sprint(idleLimit.Seconds())
	config.Params["innodb_lock_wait_timeout"] = fmt.Sprint(2 * idleLimit.Seconds())
	if err := config.Apply(mysql.Charset("utf8mb4", "utf8mb4_bin")); err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sqlx.NewDb(sql.OpenDB(connector), "mysql")
	db.SetConnMaxIdleTime(idleLimit / 2)
	return &DB{sql: db, dialect: mysqlDialect{db}}, nil
}

func (mysqlDialect) explain(err error) error {
	if errors.Is(err, mysql.ErrInvalidConn) {
		return fmt.Errorf("%w: the database server went away; crsctl doctor says whether it is back", err)
	}
	return err
}

func (mysqlDialect) name() string      { return "mysql" }
func (mysqlDialect) forUpdate() string { return " FOR UPDATE" }
func (mysqlDialect) orAdd() string     { return " ON DUPLICATE KEY UPDATE n = n + VALUES(n)" }

// lockName makes a lock, which is the whole server's, belong to one database.
const lockName = `LEFT(SHA2(CONCAT(DATABASE(), '.', ?), 256), 64)`

func (d mysqlDialect) tryLock(ctx context.Context, name string) (lock, error) {
	conn, err := d.db.Connx(ctx)
	if err != nil {
		return nil, err
	}
	var taken bool
	if err = conn.GetContext(ctx, &taken, `SELECT GET_LOCK(`+lockName+`, 0)`, name); err == nil && !taken {
		err = errLocked
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return mysqlLock{conn}, nil
}

// mysqlLock lasts as long as its connection.
type mysqlLock struct{ conn *sqlx.Conn }

func (l mysqlLock) keep(ctx context.Context) error { return l.conn.PingContext(ctx) }

func (l mysqlLock) Close() error {
	_, err := l.conn.ExecContext(context.Background(), `DO RELEASE_ALL_LOCKS()`)
	return errors.Join(err, l.conn.Close())
}
