package testbed

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

// DCCP returns the path of dCache's dccp, which copies local files without a server.
func DCCP(t testing.TB) string {
	t.Helper()
	return serviceProgram(t, "dcap", "dccp")
}

const ftpSettings = `listen=NO
run_as_launching_user=YES
seccomp_sandbox=NO
anonymous_enable=YES
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
anon_world_readable_only=NO
secure_email_list_enable=YES
email_password_file=%s
ftp_username=%s
anon_root=%s
`

// FTP starts vsftpd on loopback, and returns the command line of a client that
// logs in to it from a .netrc file. Its paths are this machine's own.
func FTP(t testing.TB) []string {
	t.Helper()
	server, client, dir := serviceProgram(t, "ftp", "vsftpd"), serviceProgram(t, "ftp", "tnftp"), t.TempDir()
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	password := rand.Text() // keeps this machine's other users out
	passwords := writePrivate(t, dir, "passwords", password+"\n")
	settings := writePrivate(t, dir, "vsftpd.conf", fmt.Sprintf(ftpSettings, passwords, account.Username, dir))
	netrc := writePrivate(t, dir, "netrc", "default login anonymous password "+password+"\n")
	return []string{client, "-v", "-N", netrc, "127.0.0.1", strconv.Itoa(inetd(t, server, settings).Port)}
}

// inetd listens on loopback until the test ends, and runs a server for each connection.
func inetd(t testing.TB, server string, args ...string) *net.TCPAddr {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	var sessions sync.WaitGroup
	sessions.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			sessions.Go(func() { serveOne(t, conn, exec.CommandContext(t.Context(), server, args...)) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		sessions.Wait()
	})
	return listener.Addr().(*net.TCPAddr)
}

// serveOne hands a connection to a server, as inetd does.
func serveOne(t testing.TB, conn *net.TCPConn, server *exec.Cmd) {
	defer conn.Close()
	socket, err := conn.File()
	if err != nil {
		t.Error(err)
		return
	}
	defer socket.Close()
	server.Stdin, server.Stdout = socket, socket
	_ = server.Run() // the client hears of any fault
}

// serviceProgram returns the path of one of a service's programs.
func serviceProgram(t testing.TB, service, name string) string {
	t.Helper()
	for _, dir := range filepath.SplitList(need(t, service)) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	t.Fatalf("%s came without %s", service, name)
	return ""
}

// writePrivate makes a file that only its owner can read, and returns its path.
func writePrivate(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
