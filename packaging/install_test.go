package packaging

import (
	"debug/elf"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// shell runs scripts in a temporary folder. Unlike the testbed's tests it keeps the
// user who started them, whose build cache and git it needs.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) command(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.dir, slices.Concat(os.Environ(), s.env)
	return cmd
}

// expect runs a script that must succeed, and print each of the phrases.
func (s shell) expect(script string, phrases ...string) string {
	s.Helper()
	out, err := s.command(script).CombinedOutput()
	if err != nil || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(string(out), p) }) {
		s.Fatalf("%s: %v, want %q in:\n%s", script, err, phrases, out)
	}
	return strings.TrimSpace(string(out))
}

func (s shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// using returns a shell that has the programs below prefix, and an installation of its own.
func (s shell) using(t *testing.T, prefix string) shell {
	return shell{t, t.TempDir(), []string{"P=" + filepath.Join(s.dir, prefix), "PATH=" + filepath.Join(s.dir, prefix, "bin") + ":/usr/bin:/bin", "CRS_HOME=home"}}
}

func TestInstall(t *testing.T) {
	checkout, err := filepath.Abs("..")
	s := shell{t, t.TempDir(), []string{"CHECKOUT=" + checkout, "ARCH=" + runtime.GOARCH, "MAKEFLAGS="}}
	s.must(err)
	// Walking the sources tells go test that its cached result depends on them.
	s.must(filepath.WalkDir(checkout, func(string, fs.DirEntry, error) error { return nil }))
	// The repository is made of the working tree, so that this tests what has yet to be committed.
	commit := s.expect(`git init -q -b main origin && cd origin
		git --work-tree="$CHECKOUT" add -A
		git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -q --no-verify -m test
		git rev-parse HEAD`)
	s.expect(`git clone -q "file://$PWD/origin" clone
		make -C clone install PREFIX="$PWD/my prefix"
		mkdir -p staged/opt/crs/{bin,share/doc/crs}
		touch staged/opt/crs/bin/earlier && echo bin/earlier >staged/opt/crs/share/doc/crs/FILES
		make -C clone install PREFIX=/opt/crs DESTDIR="$PWD/staged"
		grep -q '^ExecStart="/opt/crs/bin/submitd"$' staged/opt/crs/share/systemd/user/crs-submitd.service
		echo mine >staged/opt/crs/bin/other
		make -C clone uninstall PREFIX=/opt/crs DESTDIR="$PWD/staged"
		test "$(find staged -type f)" = staged/opt/crs/bin/other`)
	canPackage := os.Getenv("CI") == "true" || s.command("type dpkg-deb && clone/scripts/fetch.sh nfpm").Run() == nil
	if canPackage {
		s.expect(`make -C clone dist ARCHES="$ARCH" PACKAGES=deb FAST=1 && mv clone/dist/crs* .`)
	}
	s.expect("rm -rf clone origin")

	t.Run("clone", func(t *testing.T) {
		s := s.using(t, "my prefix")
		s.checkPrograms(commit)
		said := s.expect("crsctl demo --jobs 5", "5 jobs DONE")
		_, advised, _ := strings.Cut(said, "crs_insert --wait ")
		s.expect("cat "+strings.Split(advised, "\n")[0], "[exec-0]")
		s.checkUnits()
	})
	if !canPackage {
		t.Skip("the rest needs dpkg-deb and nfpm")
	}
	t.Run("deb", func(t *testing.T) {
		shell{t, s.dir, nil}.expect("dpkg-deb --extract crs_*.deb root && dpkg-deb --field crs_*.deb", "Architecture: "+runtime.GOARCH, commit[:12])
		s := s.using(t, "root/usr")
		s.checkPrograms(commit)
		s.expect("crsctl demo --jobs 5", "5 jobs DONE")
		s.expect(`cat "$P"/lib/systemd/user/* "$P"/share/zsh/vendor-completions/_crs_job`, `ExecStart="/usr/bin/submitd"`, "#compdef crs_job")
	})
	t.Run("tarball", func(t *testing.T) {
		shell{t, s.dir, nil}.expect("mkdir unpacked && tar -C unpacked --strip-components=1 -xf crs-*.tar.gz")
		s.using(t, "unpacked").checkPrograms(commit)
	})
}

// checkPrograms wants each program static, with its commit and its man page.
func (s shell) checkPrograms(commit string) {
	programs, err := os.ReadDir("../cmd")
	s.must(err)
	for _, program := range programs {
		name := program.Name()
		s.expect(name+" --version", name+" version ", "commit "+commit)
		s.expect(`zcat "$P/share/man/man1/`+name+`.1.gz"`, ".TH "+strings.ToUpper(name))
		file, err := elf.Open(s.expect(`echo "$P/bin/` + name + `"`))
		s.must(err)
		if file.Section(".interp") != nil {
			s.Errorf("%s is not static", name)
		}
		s.must(file.Close())
	}
	s.expect(`cd "$P/share" && test -x doc/crs/examples/stage.sh && ls doc/crs/docs/commands.md bash-completion/completions/crs_job fish/vendor_completions.d/crsctl.fish`)
}

// checkUnits plays systemd's part: it runs a unit's commands, and waits for the daemon's word.
func (s shell) checkUnits() {
	if _, err := exec.LookPath("systemd-analyze"); err == nil {
		if said := s.expect(`XDG_RUNTIME_DIR=$PWD systemd-analyze --user --man=no verify "$P"/share/systemd/user/*`); strings.Contains(said, "crs-") {
			s.Errorf("systemd-analyze says:\n%s", said)
		}
	}
	s.expect(`mkdir home && echo "logserver.listen = '127.0.0.1:0'" >home/crs.toml`)
	defer s.expect("crsctl stop")
	s.expect("crsctl start") // for the units to take over from

	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: filepath.Join(s.dir, "notify")})
	s.must(err)
	defer socket.Close()
	for _, name := range []string{"logserver", "submitd", "monitor"} {
		var script string
		unit := s.expect(`cat "$P/share/systemd/user/crs-` + name + `.service"`)
		for _, m := range regexp.MustCompile(`(?m)^ExecStart(Pre)?=(.*)`).FindAllStringSubmatch(unit, -1) {
			if m[1] == "" {
				script += "NOTIFY_SOCKET=$PWD/notify exec "
			}
			script += m[2] + "\n"
		}
		daemon := s.command(script)
		s.must(daemon.Start())
		defer func() { _ = daemon.Process.Signal(syscall.SIGTERM) }() // it has gone, unless the test failed
		s.must(socket.SetDeadline(time.Now().Add(90 * time.Second)))
		word := make([]byte, 100)
		if n, err := socket.Read(word); string(word[:max(n, 0)]) != "READY=1" {
			s.Fatalf("%s said %q, %v", name, word, err)
		}
		s.expect("crsctl "+name+" status --json", `"foreground": true`, `"watched": false`)
		s.expect("! crsctl "+name+" restart", "systemctl --user restart crs-"+name)
		s.expect("crsctl " + name + " stop")
		s.must(daemon.Wait()) // any other exit code would have systemd restart it
	}
}
