package storage

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"crs/internal/job"
	"crs/internal/testbed"
)

func sftpConfig(server testbed.SSHServer) Config {
	return Config{Kind: KindSFTP, Host: server.Address, IdentityFile: server.IdentityFile, KnownHosts: server.KnownHosts}
}

func openSFTP(t *testing.T, c Config) Store {
	store, err := Open(c)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func knownHostsFile(t *testing.T, address, key string) string {
	return localFile(t, "# saved with CRLF\r\n["+strings.Replace(address, ":", "]:", 1)+" "+key+"\r\n")
}

func wantPassing(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil || errors.Is(err, ErrMissing) || errors.Is(err, ErrExists) || errors.Is(err, ErrPermanent) {
		t.Errorf("%s: got %v, want an error that may pass", what, err)
	}
}

func TestSFTPConforms(t *testing.T) { conform(t, sftpConfig(testbed.SSHD(t)), t.TempDir()) }

func TestSFTPConformsOnAServerWithoutExtensions(t *testing.T) {
	conform(t, sftpConfig(testbed.SSHD(t, "-P", "posix-rename,fsync,limits,fsetstat")), t.TempDir())
}

func TestSFTPCarriesAFileThatIsSyncedOnTheWay(t *testing.T) {
	store := openSFTP(t, sftpConfig(testbed.SSHD(t)))
	testRoundTrip(t, store, t.TempDir()+"/large", strings.Repeat("0123456", syncAheadSize/7+1))
}

func TestSFTPSortsErrors(t *testing.T) {
	ctx, dir, file := t.Context(), t.TempDir(), localFile(t, "abc")
	store := openSFTP(t, sftpConfig(testbed.SSHD(t)))
	must(t, errors.Join(os.Mkdir(dir+"/locked", 0o500), os.Mkdir(dir+"/empty", 0o700), syscall.Mkfifo(dir+"/pipe", 0o600)))
	for _, path := range []string{dir + "/locked/a", dir + "/locked/a/b", dir + "/empty", file + "/a", dir + "/" + strings.Repeat("n", 300)} {
		_, err := store.Put(ctx, file, path)
		wantError(t, "Put to "+path, err, ErrPermanent)
	}
	_, err := store.Get(ctx, dir+"/pipe", dir+"/copy")
	wantError(t, "Get of a pipe", err, ErrPermanent)
	wantError(t, "Remove of a folder", store.Remove(ctx, dir+"/empty"), ErrPermanent)
	wantError(t, "Rename onto a folder", store.Rename(ctx, file, dir+"/empty", true), ErrPermanent)
	wantError(t, "Rename of nothing", store.Rename(ctx, dir+"/none", file, true), ErrMissing)
	_, err = store.Get(ctx, file, "/dev/full")
	wantPassing(t, "Get onto a full disk", err)
}

func TestSFTPKeepsPermissionsWithinTheServersUmask(t *testing.T) {
	store := openSFTP(t, sftpConfig(testbed.SSHD(t, "-u", "027")))
	for mode, want := range map[os.FileMode]os.FileMode{0o600: 0o600, 0o666: 0o640, 0o755: 0o750} {
		file := localFile(t, "abc")
		must(t, os.Chmod(file, mode))
		_, err := store.Put(t.Context(), file, file+".copy")
		must(t, err)
		info, err := os.Stat(file + ".copy")
		must(t, err)
		if info.Mode() != want {
			t.Errorf("%v arrived as %v, want %v", mode, info.Mode(), want)
		}
	}
}

// relay stands between a store and its server, as a network that can fail.
type relay struct {
	config      Config
	connections atomic.Int64
	frozen      atomic.Bool   // what the server says is lost
	hungUp      chan struct{} // the store has closed a connection
	latest      atomic.Pointer[net.TCPConn]
}

func startRelay(t *testing.T) *relay {
	server := testbed.SSHD(t)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	r := &relay{config: sftpConfig(server), hungUp: make(chan struct{}, 10)}
	r.config.Host = listener.Addr().String()
	r.config.KnownHosts = knownHostsFile(t, r.config.Host, server.HostKeys[0])
	t.Cleanup(func() { must(t, listener.Close()) })
	go func() {
		for {
			near, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server.Address)
			if err != nil {
				_ = near.Close()
				return
			}
			r.connections.Add(1)
			r.latest.Store(near)
			go func() { _, _ = io.Copy(lossy{near, &r.frozen}, far) }()
			go func() {
				_, _ = io.Copy(far, near)
				_, _ = far.Close(), near.Close()
				r.hungUp <- struct{}{}
			}()
		}
	}()
	return r
}

type lossy struct {
	w    io.Writer
	lose *atomic.Bool
}

func (l lossy) Write(p []byte) (int, error) {
	if l.lose.Load() {
		return len(p), nil
	}
	return l.w.Write(p)
}

func (r *relay) wantConnections(t *testing.T, want int64) {
	t.Helper()
	if got := r.connections.Load(); got != want {
		t.Errorf("made %d connections, want %d", got, want)
	}
}

// midTransfer runs a Get and a Put, each of its own store, and calls event once data moves.
// The store must then work again, having made so many connections in all.
func midTransfer(t *testing.T, connections int64, event func(*relay, context.CancelFunc), judge func(*testing.T, error)) {
	big := localFile(t, strings.Repeat("0123456789abcdef", 1<<20))
	for name, transfer := range map[string]func(Store, context.Context, string, string) (job.Sum, error){"get": Store.Get, "put": Store.Put} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startRelay(t)
			store := openSFTP(t, r.config)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			_, err := transfer(store, WithProgress(ctx, sync.OnceFunc(func() { event(r, cancel) })), big, big+name)
			judge(t, err)
			r.frozen.Store(false)
			if connections > 1 {
				<-r.hungUp
			}
			testRoundTrip(t, store, big+name+" again", "abc")
			r.wantConnections(t, connections)
		})
	}
}

func wantCancelled(t *testing.T, err error) { wantError(t, "the transfer", err, context.Canceled) }

func TestSFTPConnectsAgainAfterADrop(t *testing.T) {
	midTransfer(t, 2, func(r *relay, _ context.CancelFunc) { _ = r.latest.Load().CloseWrite() },
		func(t *testing.T, err error) { wantPassing(t, "the transfer", err) })
}

func TestSFTPCancelSparesTheConnection(t *testing.T) {
	midTransfer(t, 1, func(_ *relay, cancel context.CancelFunc) { cancel() }, wantCancelled)
}

func TestSFTPCancelEndsATransferThatHangs(t *testing.T) {
	midTransfer(t, 2, func(r *relay, cancel context.CancelFunc) {
		r.frozen.Store(true)
		cancel()
	}, wantCancelled)
}

func TestSFTPCancelEndsALoginThatHangs(t *testing.T) {
	r := startRelay(t)
	r.frozen.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantError(t, "Check", r.config.Check(ctx), context.DeadlineExceeded)
}

func TestSFTPSharesOneConnection(t *testing.T) {
	r, dir := startRelay(t), t.TempDir()
	store := openSFTP(t, r.config)
	var wg sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		wg.Go(func() { testRoundTrip(t, store, filepath.Join(dir, name), name) })
	}
	wg.Wait()
	r.wantConnections(t, 1)
}

func TestSFTPClosesAnIdleConnection(t *testing.T) {
	r := startRelay(t)
	link := newSFTPLink(r.config, time.Millisecond)
	for range 2 {
		must(t, link.use(t.Context(), func(c sftpClient) error {
			_, err := c.Getwd()
			return err
		}))
		<-r.hungUp
	}
	r.wantConnections(t, 2)
}
