package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// SSHServer is a private OpenSSH server on loopback. It serves this machine's files over SFTP, to the user of the tests.
type SSHServer struct {
	Address      string
	IdentityFile string   // a key that it accepts
	HostKeys     []string // its public keys: Ed25519, ECDSA and RSA
	KnownHosts   string   // a file that holds the first of those

	tools string
}

// SSHD starts a server that lasts as long as the test. The options are those of sftp-server, such as "-R".
func SSHD(t testing.TB, options ...string) SSHServer {
	t.Helper()
	dir := t.TempDir()
	s := SSHServer{IdentityFile: filepath.Join(dir, "id"), KnownHosts: filepath.Join(dir, "known_hosts"), tools: need(t, "openssh")}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	newKey := func(path string, kind ...string) string {
		check(runToEnd(s.Command("ssh-keygen", append(kind, "-q", "-N", "", "-C", "", "-f", path)...)))
		public, err := os.ReadFile(path + ".pub")
		check(err)
		return strings.TrimSpace(string(public))
	}

	newKey(s.IdentityFile, "-t", "ed25519")
	config := fmt.Sprintf(sshdConfig, s.IdentityFile+".pub", strings.Join(options, " "))
	for _, kind := range [][]string{{"-t", "ed25519"}, {"-t", "ecdsa"}, {"-t", "rsa", "-b", "1024"}} {
		path := filepath.Join(dir, kind[1])
		s.HostKeys = append(s.HostKeys, newKey(path, kind...))
		config += fmt.Sprintf("HostKey %q\n", path)
	}
	if os.Getuid() == nobody {
		config += "UsePAM yes\n" // as Debian has it; without, sshd takes no key for an account that has no password
	}
	// From version 9.8 on sshd has helpers, which an unpacked copy does not have where it expects them.
	for key, name := range map[string]string{"SshdSessionPath": "sshd-session", "SshdAuthPath": "sshd-auth"} {
		path := filepath.Join(filepath.Dir(s.Command("sshd").Path), "../lib/openssh", name)
		if _, err := os.Stat(path); err == nil {
			config += fmt.Sprintf("%s %q\n", key, path)
		}
	}

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(err)
	s.Address = listener.Addr().String()
	known := fmt.Sprintf("[127.0.0.1]:%d %s\n", listener.Addr().(*net.TCPAddr).Port, s.HostKeys[0])
	configFile := filepath.Join(dir, "sshd_config")
	check(errors.Join(os.WriteFile(s.KnownHosts, []byte(known), 0o600), os.WriteFile(configFile, []byte(config), 0o600)))
	check(runToEnd(s.Command("sshd", "-t", "-f", configFile)))

	var sessions sync.WaitGroup
	sessions.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			sessions.Go(func() { s.serve(t, conn, configFile) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		sessions.Wait()
		if log, err := os.ReadFile(configFile + ".log"); err == nil && t.Failed() {
			t.Logf("sshd's log:\n%.4000s", log)
		}
	})
	return s
}

const sshdConfig = `AuthorizedKeysFile %q
AuthenticationMethods publickey
StrictModes no
DisableForwarding yes
Subsystem sftp internal-sftp %s
`

// serve runs sshd as inetd would, so that it needs no port of its own and ends with its connection.
func (s SSHServer) serve(t testing.TB, conn *net.TCPConn, configFile string) {
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		t.Error(err)
		return
	}
	defer socket.Close()
	defer context.AfterFunc(t.Context(), func() { _ = conn.CloseRead() })()
	cmd := s.Command("sshd", "-i", "-f", configFile, "-E", configFile+".log")
	cmd.Stdin, cmd.Stdout = socket, socket
	if err := cmd.Run(); cmd.ProcessState == nil { // it exits with 255 whenever a client hangs up
		t.Error(err)
	}
}

// Command runs one of OpenSSH's programs.
func (s SSHServer) Command(program string, args ...string) *exec.Cmd {
	for _, dir := range filepath.SplitList(s.tools) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return exec.Command(path, args...)
		}
	}
	return exec.Command(program, args...)
}
