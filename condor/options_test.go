package condor_test

import (
	"path/filepath"
	"strings"
	"testing"

	"crs/condor"
)

func TestSiteLinesCannotBreakOurs(t *testing.T) {
	for line, want := range map[string]string{
		"queue 5":                        "queue statement",
		"a = b\nqueue":                   "one line",
		"# note\nqueue":                  "one line",
		`a = b \`:                        "one line",
		"include : more.sub":             "key = value",
		"Executable = /bin/true":         "own setting of Executable",
		"periodic_release = true":        "own setting",
		"+OnExitRemove = false":          "own setting",
		`my.CrsInstallation = "x"`:       "own setting",
		"universe = local":               "vanilla",
		"requirements = true) || (true":  "parentheses",
		"request_memory = 1G":            "twice",
		`requirements = Name != ")"`:     "",
		"container_image = /img/sl7.sif": "",
		"  # a comment\r\n":              "",
	} {
		_, err := condor.New(condor.Options{Installation: "ab12", Dir: t.TempDir(), Runner: "crs_run", Submit: []string{"+RequestMemory = 9", line}})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func TestPathsThatHTCondorWouldExpandAreRefused(t *testing.T) {
	for _, name := range []string{"$(x)", "$$(x)", "$ENV(HOME)", "$$[1]", "a\nqueue", "a "} {
		_, err := condor.New(condor.Options{Installation: "ab12", Dir: filepath.Join(t.TempDir(), name), Runner: "crs_run"})
		if err == nil || !strings.Contains(err.Error(), "rename it") {
			t.Errorf("%q: %v", name, err)
		}
	}
}
