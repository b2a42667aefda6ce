package e2e

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// proxy stands between CRS and MariaDB, to hold up a transaction at its COMMIT.
type proxy struct {
	t      *testing.T
	server string
	armed  atomic.Pointer[catch]
	open   sync.Map // of net.Conn
}

// moment is one side of a COMMIT.
type moment string

const (
	before moment = "before" // the server never gets it
	after  moment = "after"  // the server has committed, and the client has yet to hear
)

// catch is a wait for the next transaction whose statements match a pattern.
type catch struct {
	t       *testing.T
	when    moment
	pattern *regexp.Regexp
	caught  chan struct{}
	goOn    chan bool
}

// startProxy returns a DSN that leads through the proxy.
func startProxy(t *testing.T, dsn string) (*proxy, string) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	p := &proxy{t: t, server: config.Addr}
	config.Addr = filepath.Join(os.TempDir(), config.DBName+".proxy") // t.TempDir is too long for a socket
	listener, err := net.Listen("unix", config.Addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(t.Context(), client)
		}
	}()
	return p, config.FormatDSN()
}

func (p *proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := net.Dial("unix", p.server)
	if err != nil {
		return
	}
	defer server.Close()
	p.open.Store(client, nil)
	defer p.open.Delete(client)

	var committing atomic.Pointer[catch]
	go func() {
		defer client.Close()
		relay(client, server, func([]byte) bool {
			c := committing.Swap(nil)
			return c == nil || c.hold(ctx)
		})
	}()
	var statements []byte
	relay(server, client, func(payload []byte) bool {
		switch string(payload) { // a query begins with the byte 3
		case "\x03START TRANSACTION":
			statements = nil
		case "\x03COMMIT":
			if c := p.armed.Load(); c != nil && c.pattern.Match(statements) && p.armed.CompareAndSwap(c, nil) {
				if c.when == before {
					return c.hold(ctx)
				}
				committing.Store(c)
			}
		default:
			statements = append(statements, payload...)
		}
		return true
	})
}

// relay copies packets of MySQL's protocol for as long as pass lets it.
func relay(to io.Writer, from io.Reader, pass func(payload []byte) bool) {
	for {
		header := make([]byte, 4)
		if _, err := io.ReadFull(from, header); err != nil {
			return
		}
		payload := make([]byte, int(header[0])|int(header[1])<<8|int(header[2])<<16)
		if _, err := io.ReadFull(from, payload); err != nil || !pass(payload) {
			return
		}
		if _, err := (&net.Buffers{header, payload}).WriteTo(to); err != nil {
			return
		}
	}
}

// dropAll ends every connection, as the server does with a client that has long been silent.
func (p *proxy) dropAll() {
	for conn := range p.open.Range {
		_ = conn.(net.Conn).Close() // it may have just ended
	}
}

func (p *proxy) catch(when moment, pattern string) *catch {
	c := &catch{p.t, when, regexp.MustCompile(pattern), make(chan struct{}), make(chan bool, 1)}
	p.armed.Store(c)
	return c
}

func (c *catch) hold(ctx context.Context) (goOn bool) {
	close(c.caught)
	select {
	case goOn = <-c.goOn:
	case <-ctx.Done():
	}
	return goOn
}

// await returns when the transaction is held up. It stays so until pass or cut.
func (c *catch) await() {
	c.t.Helper()
	select {
	case <-c.caught:
	case <-time.After(patience):
		c.t.Fatalf("no transaction like %s came", c.pattern)
	}
}

func (c *catch) pass() { c.goOn <- true }
func (c *catch) cut()  { c.goOn <- false }

// entering matches a transaction that takes a job to a state.
func entering(state string) string { return `INTO changes [^\x03]*'` + state + `'` }
