package testbed

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

// Database is a MariaDB server that one test has to itself, to crash and to freeze.
type Database struct {
	DSN    string
	t      testing.TB
	server *server
}

// OwnMariaDB starts a server that lasts as long as the test.
func OwnMariaDB(t testing.TB) Database {
	t.Helper()
	s := newMariaDB(ownName("mariadb"))
	d := Database{s.newDatabase(t), t, s}
	t.Cleanup(d.Kill)
	return d
}

// Kill ends the server as a crash would, and returns when it has gone.
func (d Database) Kill() {
	_ = d.server.process.Kill() // it may have been killed before
	<-d.server.ended
}

// Start brings it back, and returns when it takes connections.
func (d Database) Start() {
	d.t.Helper()
	if err := d.server.start(need(d.t, d.server.service)); err != nil {
		d.t.Fatal(err)
	}
}

// Freeze stops the server's process until thaw is called.
func (d Database) Freeze() (thaw func()) { return Freeze(d.t, d.server.process.Pid) }

func newMariaDB(name string) *server {
	return &server{
		service: "mariadb", name: name,
		install: []string{"mariadb-install-db", "--auth-root-authentication-method=normal", "--skip-test-db", "--force"},
		serve:   []string{"mariadbd"},
	}
}

var (
	mariadb = newMariaDB("mariadb")
	mysql   = &server{
		service: "mysql", name: "mysql",
		install: []string{"mysqld", "--initialize-insecure"},
		serve:   []string{"mysqld", "--mysqlx=OFF"},
	}
)

// server is a database server that listens on a Unix socket alone.
type server struct {
	service, name  string
	install, serve []string

	once      sync.Once
	err       error
	databases atomic.Int64
	process   *os.Process
	ended     chan struct{}
}

func (s *server) newDatabase(t testing.TB) string {
	t.Helper()
	tools := need(t, s.service)
	s.once.Do(func() { s.err = s.create(tools) })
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

func (s *server) create(tools string) error {
	if err := os.Mkdir(s.path(".tmp"), 0o700); err != nil {
		return err
	}
	if err := runToEnd(s.command(tools, s.install)); err != nil {
		return err
	}
	return s.start(tools)
}

func (s *server) path(suffix string) string { return filepath.Join(bed.dir, s.name+suffix) }

func (s *server) command(tools string, words []string) *exec.Cmd {
	// A server that was only unpacked has to be told where its other files are.
	bin, _ := filepath.EvalSymlinks(filepath.SplitList(tools)[0]) // the programs were just found there
	// A server that starts deletes every temporary table in TMPDIR, and another server that was using one crashes.
	env := []string{"PATH=" + tools + ":" + os.Getenv("PATH"), "TMPDIR=" + s.path(".tmp")}
	args := []string{words[0], "--no-defaults", "--basedir=" + filepath.Dir(bin), "--datadir=" + s.path("")}
	return exec.Command("env", slices.Concat(env, args, words[1:])...)
}

// start returns when the server takes connections.
func (s *server) start(tools string) error {
	cmd := s.command(tools, s.serve)
	cmd.Args = append(cmd.Args, "--skip-networking", "--socket="+s.path(".sock"), "--max-connections=1000")
	var said strings.Builder
	cmd.Stdout, cmd.Stderr = &said, &said
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	s.process, s.ended = cmd.Process, ended
	go func() {
		_ = cmd.Wait() // what it said tells more
		close(ended)
	}()
	deadline := time.After(2 * time.Minute)
	for {
		if conn, err := net.Dial("unix", s.path(".sock")); err == nil {
			return conn.Close()
		}
		select {
		case <-ended:
			return fmt.Errorf("%s stopped at once:\n%s", s.name, &said)
		case <-deadline:
			return fmt.Errorf("%s did not start in time", s.name)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
