package testbed

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// binVar names a folder of programs that are already built. make test sets it.
const binVar = "CRS_TEST_BIN"

// order asks for either a program of ours or a service that scripts/fetch.sh knows.
type order struct{ Program, Service string }

// delivery answers an order.
type delivery struct {
	Path     string
	Problem  string
	Optional bool // CI may do without it
}

// supplier builds and fetches, as the user who started the tests and with that user's caches.
type supplier struct {
	env      []string
	buildAll func() error

	mu        sync.Mutex
	delivered map[order]delivery
}

func newSupplier() *supplier {
	s := &supplier{env: append(os.Environ(), "CGO_ENABLED=0"), delivered: map[order]delivery{}}
	s.buildAll = sync.OnceValue(s.fillBin)
	return s
}

func (s *supplier) supply(o order) delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	d, ok := s.delivered[o]
	if ok {
		return d
	}
	var err error
	if o.Program != "" {
		d.Path, err = s.program(o.Program)
	} else {
		d.Path, err = s.output("scripts/fetch.sh", o.Service)
	}
	if err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		d.Problem, d.Optional = err.Error(), ok && exit.ExitCode() == 3
	}
	s.delivered[o] = d
	return d
}

// program succeeds if the named program builds, whatever becomes of the others.
func (s *supplier) program(name string) (string, error) {
	buildErr := s.buildAll()
	path := filepath.Join(binDir(), name)
	if _, err := os.Stat(path); err != nil {
		return "", errors.Join(err, buildErr)
	}
	return path, nil
}

func binDir() string { return filepath.Join(bed.dir, "bin") }

func (s *supplier) fillBin() error {
	if built := os.Getenv(binVar); built != "" {
		return os.CopyFS(binDir(), os.DirFS(built))
	}
	if s.build("...") == nil {
		return nil
	}
	programs, err := os.ReadDir(filepath.Join(bed.checkout, "cmd"))
	for _, program := range programs {
		err = errors.Join(err, s.build(program.Name()))
	}
	return err
}

func (s *supplier) build(pattern string) error {
	_, err := s.output("go", "build", "-trimpath", "-buildvcs=false", "-o", binDir()+"/", "./cmd/"+pattern)
	return err
}

func (s *supplier) output(name string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = bed.checkout, s.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", name, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
