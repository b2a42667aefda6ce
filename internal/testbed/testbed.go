// Package testbed gives tests the built programs and private instances of real
// services. A package that uses it needs
//
//	func TestMain(m *testing.M) { testbed.Main(m) }
//
// A service starts when a test first asks for it, and is shared by the test
// binary. One that cannot be had fails the test with CI=true, and otherwise skips it.
package testbed

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// bed is the state of this test binary's testbed.
var bed struct {
	dir      string // temporary; holds all that the tests and services write
	checkout string
	supply   func(order) delivery
}

// Main runs the tests. When they end, or the test binary is killed, so does
// every process that they started. Root's tests run as the user nobody, in a
// copy of the checkout, because HTCondor takes no jobs from root.
func Main(m *testing.M) {
	flag.Parse()
	status, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "testbed:", err)
		status = 1
	}
	os.Exit(status)
}

func run(m *testing.M) (status int, err error) {
	if dir := os.Getenv(janitorVar); dir != "" {
		return 0, sweepWhenOrphaned(dir)
	}
	if testFlag("fuzz") != "" {
		return m.Run(), nil // the fuzzer writes to the real checkout, and needs no service
	}
	if bed.checkout, err = findCheckout(); err != nil {
		return 0, err
	}
	if dir := os.Getenv(demotedVar); dir != "" {
		bed.dir, bed.supply = dir, askRoot()
		return runTests(m)
	}
	// Not $TMPDIR, which may be private or too long for a socket's path.
	if bed.dir, err = os.MkdirTemp("/tmp", "crs-test-"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(bed.dir)) }()
	bed.supply = newSupplier().supply
	if os.Geteuid() == 0 {
		return runDemoted()
	}
	return runTests(m)
}

func runTests(m *testing.M) (int, error) {
	sweep, err := startJanitor()
	if err != nil {
		return 0, err
	}
	home := filepath.Join(bed.dir, "home")
	err = errors.Join(
		os.Mkdir(home, 0o700),
		os.Setenv("HOME", home),
		os.Setenv("TMPDIR", bed.dir),
		os.Setenv(markVar, bed.dir),
		os.Unsetenv("CRS_HOME"),
		os.Unsetenv("GOTMPDIR"),
		os.Unsetenv(demotedVar),
		// go test cannot see what the programs and services depend on. Without this log it caches no result.
		flag.Set("test.testlogfile", ""),
	)
	if err != nil {
		return 0, errors.Join(err, sweep())
	}
	return m.Run(), sweep()
}

func findCheckout() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != "/"; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("run the tests inside the checkout"), err)
}

// Program returns the path of a program built from cmd/. The others are in the same folder.
func Program(t testing.TB, name string) string {
	t.Helper()
	program := obtain(t, order{Program: name})
	if program.Problem != "" {
		t.Fatalf("building %s: %s", name, program.Problem)
	}
	return program.Path
}

// need returns the folders that hold a service's programs, in the form of PATH.
func need(t testing.TB, service string) string {
	t.Helper()
	tools := obtain(t, order{Service: service})
	if tools.Problem != "" {
		lack(t, service, tools)
	}
	return tools.Path
}

// lack ends a test for want of something.
func lack(t testing.TB, what string, d delivery) {
	t.Helper()
	if os.Getenv("CI") == "true" && !d.Optional {
		t.Fatalf("CI needs %s: %s", what, d.Problem)
	}
	t.Skipf("this needs %s: %s", what, d.Problem)
}

func obtain(t testing.TB, o order) delivery {
	t.Helper()
	if bed.supply == nil {
		t.Fatal("this package's TestMain must call testbed.Main")
	}
	return bed.supply(o)
}
