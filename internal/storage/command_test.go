package storage

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"crs/internal/job"
	"crs/internal/testbed"
)

func xrootd(t *testing.T) (config Config, root string) {
	keys, root := testbed.XRootD(t)
	must(t, toml.NewDecoder(strings.NewReader(keys)).DisallowUnknownFields().Decode(&config))
	return config, root
}

func TestXRootDConforms(t *testing.T) {
	config, root := xrootd(t)
	conformUnder(t, config, root, "/data", "a?x=1", "a\nb", "a\tb")
}

func TestXRootDGivesChecksumsAndRefusals(t *testing.T) {
	config, root := xrootd(t)
	store := newCommands(config)
	must(t, os.WriteFile(root+"/deadbeef", []byte("abc"), 0o600))
	must(t, os.WriteFile(root+"/secret", nil, 0))
	if info, err := store.Stat(t.Context(), "/deadbeef"); err != nil || info.Sum != (job.Sum{Size: 3, Adler32: "024d0127"}) {
		t.Errorf("Stat = %+v, %v", info, err)
	}
	_, err := store.Get(t.Context(), "/secret", root+"/copy")
	wantError(t, "Get of an unreadable file", err, ErrPermanent)
}

// coreutils is a store that tells its errors by exit status.
func coreutils() Config {
	there := func(script string, args ...string) []string {
		return append([]string{"sh", "-c", `[ -e "$1" ] || exit 2; [ -f "$1" ] || exit 21; ` + script, "sh", "{path}"}, args...)
	}
	return Config{
		Kind: KindCommand, Stat: there(`stat -c %s "$1"`), Get: there(`cp "$@"`, "{local}"), Rename: there(`mv "$@"`, "{to}"),
		Remove: there(`rm "$1"`), Put: []string{"cp", "{local}", "{path}"}, Mkdir: []string{"mkdir", "-p", "{path}"},
		Patterns: Patterns{Missing: "^exit status 2:", Permanent: "^exit status 21:", Refuse: `\x00`},
	}
}

func TestCommandsConform(t *testing.T) { conform(t, coreutils(), t.TempDir()) }

func TestCommandsRefuseOddNamesUnlessTold(t *testing.T) {
	config := coreutils()
	config.Patterns.Refuse = ""
	must(t, config.CheckPath("/run_1/a-b.root"))
	wantText(t, config.CheckPath("/a?b"), `cannot carry "?"`)
	wantText(t, config.CheckPath("-rf"), "begin with /")
}

func TestANameCannotPassForAnError(t *testing.T) {
	config := coreutils()
	config.Stat = []string{"sh", "-c", `echo "$1: server busy" >&2; exit 1`, "sh", "{path}"}
	config.Patterns.Missing = "not found"
	if _, err := newCommands(config).Stat(t.Context(), "/not found"); err == nil || errors.Is(err, ErrMissing) {
		t.Errorf("got %v, want a passing error", err)
	}
}

func TestFaultyCommands(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"get names no program":                  func(c *Config) { c.Get = nil },
		"put must use {local} and {path}":       func(c *Config) { c.Put = []string{"cp", "{local}", "{remote}"} },
		"remove has {path} among other words":   func(c *Config) { c.Remove = []string{"sh", "-c", "rm {path}"} },
		"stat begins with several words":        func(c *Config) { c.Stat = []string{"stat {path}"} },
		`mkdir is "bin/mkdir": give its full`:   func(c *Config) { c.Mkdir[0] = "bin/mkdir" },
		"patterns.missing is not set":           func(c *Config) { c.Patterns.Missing = "" },
		"patterns.missing matches even an":      func(c *Config) { c.Patterns.Missing = "gone|" },
		"patterns.size needs one group":         func(c *Config) { c.Patterns.Size = `\d+` },
		"patterns.refuse: error parsing regexp": func(c *Config) { c.Patterns.Refuse = "[" },
	} {
		config := coreutils()
		spoil(&config)
		wantText(t, config.Validate(), want)
	}
}
