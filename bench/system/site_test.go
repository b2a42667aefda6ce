package system

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"crs/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// site is an installation, with its daemons stopped.
type site struct {
	*testing.B
	dir, bin string
	env      []string
}

// newSite is on MariaDB, and takes settings with their table's name in front: "farm.slots = 4".
func newSite(b *testing.B, settings ...string) *site {
	return newEmbeddedSite(b, append(settings, fmt.Sprintf("database.dsn = %q", testbed.MariaDB(b)))...)
}

// newEmbeddedSite is newSite on the embedded database.
func newEmbeddedSite(b *testing.B, settings ...string) *site {
	s := &site{B: b, dir: b.TempDir(), bin: filepath.Dir(testbed.Program(b, "crsctl"))}
	s.env = append(os.Environ(), "CRS_HOME="+filepath.Join(s.dir, "crs"))
	settings = append(settings, "logserver.listen = '127.0.0.1:0'")
	s.write("crs/crs.toml", strings.Join(settings, "\n"))
	b.Cleanup(func() { s.run("crsctl stop") })
	return s
}

// newCondorSite is newSite on the test binary's pool.
func newCondorSite(b *testing.B, settings ...string) *site {
	s := newSite(b, append(settings, "farm.backend = 'condor'")...)
	s.env = append(s.env, testbed.Pool(b)...)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(text), 0o600))
}

// run returns the output of a line of shell that must succeed.
func (s *site) run(line string) string {
	s.Helper()
	var stderr strings.Builder
	cmd := exec.Command("/bin/sh", "-ec", `PATH=$0:$PATH; `+line, s.bin)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s: %v\n%s", line, err, &stderr)
	}
	return string(out)
}
