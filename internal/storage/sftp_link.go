package storage

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

const (
	// sftpIdleTime keeps a farm's jobs from each holding a session open through hours of computing.
	sftpIdleTime = 30 * time.Second
	// sftpLoginTime bounds the making of a connection.
	sftpLoginTime = time.Minute
	// sftpGraceTime is how long a cancelled call has to end by itself and so spare the connection.
	sftpGraceTime = time.Second
)

// sftpLink keeps one connection to a server while it is in use, and makes another when that is lost.
type sftpLink struct {
	config   Config
	idleTime time.Duration

	turn    chan struct{} // a lock on session that a caller can give up waiting for
	session *sftpSession
}

func newSFTPLink(c Config, idleTime time.Duration) *sftpLink {
	return &sftpLink{config: c, idleTime: idleTime, turn: make(chan struct{}, 1)}
}

// use calls do with a live client. If ctx ends and do does not, the server
// hangs, and closing the connection is the only way to end the wait.
func (l *sftpLink) use(ctx context.Context, do func(sftpClient) error) error {
	s, err := l.join(ctx)
	if err == nil {
		defer s.leave(l.idleTime)
		done := make(chan struct{})
		defer close(done)
		defer context.AfterFunc(ctx, func() {
			select {
			case <-done:
			case <-time.After(sftpGraceTime):
				s.end()
			}
		})()
		err = do(s.client)
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (l *sftpLink) join(ctx context.Context) (*sftpSession, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if l.session == nil || !l.session.enter() {
		s, err := dialSFTP(ctx, l.config)
		if err != nil {
			return nil, err
		}
		l.session = s
	}
	return l.session, nil
}

func (l *sftpLink) Close() error {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	if l.session != nil {
		l.session.end()
	}
	return nil
}

// sftpSession is one connection. It stands in for its socket, so as to know at once when SSH gives that up.
type sftpSession struct {
	net.Conn
	client sftpClient

	mu     sync.Mutex
	users  int
	idle   *time.Timer // runs while there are no users
	closed bool
}

// sftpClient is an SFTP channel, with the connection that carries it.
type sftpClient struct {
	*sftp.Client
	carrier *ssh.Client
}

// dialSFTP returns a session that has one user.
func dialSFTP(ctx context.Context, c Config) (*sftpSession, error) {
	ctx, cancel := context.WithTimeout(ctx, sftpLoginTime)
	defer cancel()

	login, err := prepareLogin(ctx, c)
	if err != nil {
		return nil, classified{err, ErrPermanent}
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", login.address)
	if err != nil {
		return nil, fmt.Errorf("%w: check host, and that the server is up", err)
	}
	s := &sftpSession{Conn: conn, users: 1}
	keep := context.AfterFunc(ctx, s.end)
	s.client, err = startSFTP(s, login)
	if !keep() {
		return nil, fmt.Errorf("%s did not complete the login within %s", login.address, sftpLoginTime)
	} else if err != nil {
		return nil, err
	}
	go func() {
		_ = s.client.Wait() // the calls in progress report why
		s.end()
	}()
	return s, nil
}

// startSFTP logs in over conn, and closes it if that fails.
func startSFTP(conn net.Conn, login sshLogin) (sftpClient, error) {
	secure, channels, requests, err := ssh.NewClientConn(conn, login.address, login.config)
	if err != nil {
		return sftpClient{}, login.explain(err)
	}
	carrier := ssh.NewClient(secure, channels, requests)
	client, err := sftp.NewClient(carrier)
	if err != nil {
		_ = conn.Close()
		return sftpClient{}, fmt.Errorf("%w: check that %s serves SFTP, and that the account's shell prints nothing at login", err, login.address)
	}
	// Every server takes packets of 32 KiB. OpenSSH takes 255 KiB since it has had this extension.
	if _, ok := client.HasExtension("limits@openssh.com"); ok && strings.Contains(string(secure.ServerVersion()), "OpenSSH") {
		// Together they fill SSH's window of 2 MiB. Neither can fail with a positive number.
		_ = sftp.MaxPacketUnchecked(128 << 10)(client)
		_ = sftp.MaxConcurrentRequestsPerFile(16)(client)
	}
	return sftpClient{client, carrier}, nil
}

// enter adds a user, unless the session is over.
func (s *sftpSession) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.users == 0 && !s.idle.Stop() {
		return false
	}
	s.users++
	return true
}

func (s *sftpSession) leave(idleTime time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users == 0 {
		s.idle = time.AfterFunc(idleTime, s.end)
	}
}

// end goes for the socket, because the layers above it would wait for the server.
func (s *sftpSession) end() { _ = s.Close() }

func (s *sftpSession) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.Conn.Close()
}
