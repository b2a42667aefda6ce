package daemon

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLogRotates(t *testing.T) {
	dir := t.TempDir()
	log := newLogger(filepath.Join(dir, "steady.log"), false)
	line := []byte(strings.Repeat("x", 1<<20-1) + "\n")
	for range logMegabytes + 1 {
		_, err := log.Out.Write(line)
		must(t, err)
	}
	files, err := os.ReadDir(dir)
	must(t, err)
	if newest := read(t, filepath.Join(dir, "steady.log")); len(files) != 2 || newest != string(line) {
		t.Errorf("the logs are %v, and the newest has %d bytes", files, len(newest))
	}
}
