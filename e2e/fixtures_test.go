package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/gofrs/flock"
)

// job writes a job file whose exec-0 is a shell script, and returns its name.
// More lines belong to exec-0 until one of them begins another section.
func (in *installation) job(name, script string, more ...string) string {
	in.Helper()
	return in.write(name, in.program(0, script)+lines(more...))
}

// program returns an exec section that runs a shell script, which stops at its first failure.
func (in *installation) program(n int, script string) string {
	in.Helper()
	folder := in.path("scripts")
	file := in.write(filepath.Join(folder, fmt.Sprint(len(in.list(folder)))), script+"\n")
	return fmt.Sprintf("[exec-%d]\nexec = /bin/sh\nargs = -e '%s'\n", n, file)
}

// input and output return the section for a file, given by its whole path.
func input(n int, store, file string) string  { return fileSection("input", n, store, file) }
func output(n int, store, file string) string { return fileSection("output", n, store, file) }

func fileSection(kind string, n int, store, file string) string {
	return fmt.Sprintf("[%s-%d]\ntype = %s\npath = %s\nfile = %s", kind, n, store, path.Dir(file), path.Base(file))
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }

// gate holds scripts at one line until the test opens it.
type gate struct {
	wait string // the line
	open func()
}

func (in *installation) gate(name string) gate {
	in.Helper()
	lock := flock.New(in.path(name + ".gate"))
	in.must(lock.Lock())
	open := func() { in.must(lock.Unlock()) }
	in.Cleanup(open)
	return gate{fmt.Sprintf("flock -s '%s' true", lock.Path()), open}
}

// path returns the full path of a file in the user's folder. A full path stays as it is.
func (in *installation) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(in.dir, name)
}

// write makes a file, which may be a program, and returns its name.
func (in *installation) write(name, text string) string {
	in.Helper()
	in.must(os.MkdirAll(filepath.Dir(in.path(name)), 0o700))
	in.must(os.WriteFile(in.path(name), []byte(text), 0o700))
	return name
}

// read returns a file's text, unpacked if its name ends in .gz.
func (in *installation) read(name string) string {
	in.Helper()
	file, err := os.Open(in.path(name))
	in.must(err)
	defer file.Close()
	var text io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		text, err = gzip.NewReader(file)
		in.must(err)
	}
	data, err := io.ReadAll(text)
	in.must(err)
	return string(data)
}

func (in *installation) exists(name string) bool {
	_, err := os.Lstat(in.path(name))
	return err == nil
}

// awaitFile returns when a script has made a file.
func (in *installation) awaitFile(name string) {
	in.Helper()
	in.eventually(name, func() (bool, string) { return in.exists(name), "no such file" })
}

func (in *installation) must(err error) {
	in.Helper()
	if err != nil {
		in.Fatal(err)
	}
}

func equal[T any](in *installation, what string, got, want T) {
	in.Helper()
	if !reflect.DeepEqual(got, want) {
		in.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// holds checks the whole text of a file.
func (in *installation) holds(name, want string) {
	in.Helper()
	equal(in, name, in.read(name), want)
}

// shows checks that each regular expression matches exactly one line of a text.
func (in *installation) shows(text string, patterns ...string) {
	in.Helper()
	for _, pattern := range patterns {
		if n := len(grep(text, pattern)); n != 1 {
			in.Errorf("%d lines like %q, want 1, in:\n%s", n, pattern, text)
		}
	}
}

// lacks checks that a regular expression matches no line of a text.
func (in *installation) lacks(text, pattern string) {
	in.Helper()
	if len(grep(text, pattern)) > 0 {
		in.Errorf("a line like %q in:\n%s", pattern, text)
	}
}
