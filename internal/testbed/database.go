package testbed

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql" // the driver
)

// MariaDB returns the DSN of a new, empty database on a private MariaDB server.
func MariaDB(t testing.TB) string {
	t.Helper()
	return mariadb.newDatabase(t)
}

// MySQL returns the DSN of a new, empty database on a private MySQL server.
func MySQL(t testing.TB) string {
	t.Helper()
	return mysql.newDatabase(t)
}

var (
	mariadb = &server{
		name:    "mariadb",
		install: []string{"mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db", "--force"},
		serve:   []string{"mariadbd"},
	}
	mysql = &server{
		name:    "mysql",
		install: []string{"mysqld", "--initialize-insecure"},
		serve:   []string{"mysqld", "--mysqlx=OFF"},
	}
)

// server is a database server that listens on a Unix socket alone.
type server struct {
	name           string
	install, serve []string

	once      sync.Once
	err       error
	databases atomic.Int64
}

func (s *server) newDatabase(t testing.TB) string {
	t.Helper()
	tools := need(t, s.name)
	s.once.Do(func() {
		if s.err = runToEnd(s.command(tools, s.install)); s.err == nil {
			s.err = s.start(tools)
		}
	})
	if s.err != nil {
		t.Fatal(s.err)
	}
	dsn := "root@unix(" + s.path(".sock") + ")/"
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	name := fmt.Sprint("crs", s.databases.Add(1))
	if _, err := db.Exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return dsn + name
}

func (s *server) path(suffix string) string { return filepath.Join(bed.dir, s.name+suffix) }

func (s *server) command(tools string, words []string) *exec.Cmd {
	args := []string{"PATH=" + tools + ":" + os.Getenv("PATH"), words[0], "--no-defaults", "--datadir=" + s.path("")}
	return exec.Command("env", append(args, words[1:]...)...)
}

// start returns when the server takes connections.
func (s *server) start(tools string) error {
	cmd := s.command(tools, s.serve)
	cmd.Args = append(cmd.Args, "--skip-networking", "--socket="+s.path(".sock"), "--max-connections=1000")
	ended := make(chan error, 1)
	go func() { ended <- runToEnd(cmd) }()
	deadline := time.After(2 * time.Minute)
	for {
		if conn, err := net.Dial("unix", s.path(".sock")); err == nil {
			return conn.Close()
		}
		select {
		case err := <-ended:
			return fmt.Errorf("%s stopped at once: %w", s.name, err)
		case <-deadline:
			return fmt.Errorf("%s did not start in time", s.name)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
