package testbed

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// isolate runs a program in a network namespace that has only loopback. xrootd refuses to be root, even there.
var isolate = []string{"unshare", "--map-current-user", "--keep-caps", "--net"}

// XRootD starts an xrootd that serves the folder root as /. It returns the
// keys of the manual's example store, in TOML, altered to lead there.
//
// xrootd listens on every address, so it gets a network namespace, which the
// store's commands enter. Without one it is not started.
func XRootD(t testing.TB) (store, root string) {
	t.Helper()
	ip, dir, root := serviceProgram(t, "xrootd", "ip"), t.TempDir(), t.TempDir()
	if err := runToEnd(exec.Command(isolate[0], append(isolate[1:], ip, "link", "set", "lo", "up")...)); err != nil {
		lack(t, "a network namespace for xrootd", delivery{Problem: err.Error()})
	}
	admin, err := os.MkdirTemp(bed.dir, "xrootd") // short enough for its sockets
	if err != nil {
		t.Fatal(err)
	}
	settings := writePrivate(t, dir, "xrootd.conf",
		fmt.Sprintf("all.export /\noss.localroot %s\nall.adminpath %s\nall.pidpath %[2]s\nxrootd.chksum adler32\n", root, admin))
	const script = `"$0" link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"`
	server := exec.CommandContext(t.Context(), isolate[0], append(isolate[1:], "sh", "-c", script,
		ip, serviceProgram(t, "xrootd", "xrootd"), "-I", "v4", "-c", settings)...)
	server.Dir = dir
	startXRootD(t, server)

	changes := []string{"eos.example.org", "127.0.0.1"}
	for _, client := range []string{"xrdcp", "xrdfs"} {
		changes = append(changes, `"`+client+`"`, fmt.Sprintf(`"nsenter", "--preserve-credentials", "--user", "--net", "--target=%d", %q`,
			server.Process.Pid, serviceProgram(t, "xrootd", client)))
	}
	return strings.NewReplacer(changes...).Replace(exampleStore(t)), root
}

// startXRootD returns when the server says that it is ready.
func startXRootD(t testing.TB, server *exec.Cmd) {
	t.Helper()
	log, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // killed by then
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "------ xrootd ") && strings.HasSuffix(lines.Text(), "initialization completed.") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("xrootd did not start:\n%s", strings.Join(said, "\n"))
}

func exampleStore(t testing.TB) string {
	t.Helper()
	manual, err := os.ReadFile(filepath.Join(bed.checkout, "docs", "stores.md"))
	example := regexp.MustCompile("(?s)\\[store.EOS\\]\n(kind = \"command\".*?)```").FindSubmatch(manual)
	if example == nil {
		t.Fatalf("docs/stores.md has no example of [store.EOS]: %v", err)
	}
	return string(example[1])
}
