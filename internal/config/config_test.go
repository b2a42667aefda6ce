package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"crs/internal/storage"
)

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	home := Home(t.TempDir())
	if err := os.WriteFile(home.Config(), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(home)
	if err == nil {
		c.Home = "" // so that two can be compared
	}
	return c, err
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// initial returns the crs.toml that Init writes where PATH has just the given programs.
func initial(t *testing.T, programs ...string) string {
	t.Helper()
	bin, home := t.TempDir(), Home(filepath.Join(t.TempDir(), "crs"))
	t.Setenv("PATH", bin)
	for _, name := range programs {
		if err := os.WriteFile(filepath.Join(bin, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := Init(home); err != nil || !written {
		t.Fatalf("Init: %t, %v", written, err)
	}
	for _, path := range []string{string(home), home.Config()} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Fatalf("%s is not private: %v", path, err)
		}
	}
	text, err := os.ReadFile(home.Config())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestInitChoosesTheFarm(t *testing.T) {
	if c := mustLoad(t, initial(t)); c.Farm.Backend != Local || c.Logserver.Listen != "127.0.0.1:0" || c.Database.DSN != "" {
		t.Errorf("without HTCondor: %+v", c)
	}
	if c := mustLoad(t, initial(t, "condor_submit")); c.Farm.Backend != Condor || c.Logserver.Listen != "0.0.0.0:0" {
		t.Errorf("with HTCondor: %+v", c)
	}
}

func TestBackendIgnoresCase(t *testing.T) {
	if c := mustLoad(t, "[farm]\nbackend = 'Condor'"); c.Farm.Backend != Condor || c.Logserver.Listen != "0.0.0.0:0" {
		t.Errorf("got %+v", c)
	}
}

func TestInitReplacesNothing(t *testing.T) {
	home := Home(t.TempDir())
	if err := os.WriteFile(home.Config(), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	written, err := Init(home)
	if text, _ := os.ReadFile(home.Config()); written || err != nil || string(text) != "mine" {
		t.Errorf("Init: %t, %v, leaving %q", written, err, text)
	}
}

func TestTemplateTellsTheTruth(t *testing.T) {
	setting := regexp.MustCompile(`(?m)^# (\w+ = |\[)`)
	example := regexp.MustCompile(`Example:\n(# (\w+ = |\[).*\n)+`)
	text := initial(t)
	if c := mustLoad(t, setting.ReplaceAllString(text, "$1")); c.Database.DSN == "" {
		t.Error("the examples were not read")
	}
	shown := mustLoad(t, setting.ReplaceAllString(example.ReplaceAllString(text, "\n"), "$1"))
	if want := mustLoad(t, ""); !reflect.DeepEqual(shown, want) {
		t.Errorf("it shows the defaults as\n%+v, and they are\n%+v", shown, want)
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	hasRow := func(page, key string) bool {
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		return regexp.MustCompile("(?m)^\\| `" + key + "`[ ,]").Match(text)
	}
	for table := range reflect.TypeFor[Config]().Fields() {
		keys := table.Type
		if keys.Kind() == reflect.Map {
			keys = keys.Elem()
		} else if keys.Kind() != reflect.Struct {
			continue
		}
		for key := range keys.Fields() {
			name, ofStore := key.Tag.Get("toml"), table.Type.Kind() == reflect.Map
			if documented := hasRow("configuration.md", name) || ofStore && (hasRow("stores.md", name) || hasRow("staging.md", name)); !documented && name != "-" {
				t.Errorf("the docs have no row for %s.%s", table.Tag.Get("toml"), name)
			}
		}
	}
}

func TestFileAsAnEditorSavesIt(t *testing.T) {
	const clean = "[farm]\ntimeout = \"90s\"\n[store.HPSS]\nkind = \"hpss\"\nhsi = \"/opt/hsi\"\n"
	want := mustLoad(t, clean)
	if want.Farm.Timeout.Duration != 90*time.Second || want.Stores["HPSS"].HSI != "/opt/hsi" || want.Stores["NFS"].Kind != storage.KindFiles {
		t.Fatalf("read as %+v", want)
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n\r\n"),
		strings.NewReplacer("HPSS", "hpss", `"hpss"`, `"HPSS"`).Replace(clean),
		strings.Replace(clean, "kind = \"hpss\"\n", "", 1),
	} {
		if got := mustLoad(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q is read as %+v", text, got)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, wants := range map[string][]string{
		"[farm]\nslot = 3\n[staging]\nwindow = 4":  {`crs.toml:2: unknown key "farm.slot"`, `crs.toml:4: unknown key "staging.window"`},
		"[farm]\nbackend = condor":                 {`crs.toml:2: the value of backend needs quotes`},
		"[farm]\nslots = \"5\"":                    {"crs.toml:2: farm.slots must be a whole number, without quotes"},
		"[farm]\nsubmit = 'a = b'":                 {"crs.toml:2: farm.submit must be a list in brackets"},
		"[farm]\nsubmit = [1]":                     {"crs.toml:2: farm.submit has an item that must be text"},
		"[farm]\ntimeout = 2m":                     {"crs.toml:2: the value of timeout needs quotes"},
		"[farm]\nslots = 1\nslots = 2":             {"crs.toml:3:", "already"},
		"dsn = 'crs:secret@/x'":                    {`crs.toml:1: unknown key "dsn"; it belongs under [database]`},
		"[stores.HPSS]\nhsi = 'x'":                 {`crs.toml:1: unknown table [stores.HPSS]; did you mean "store"?`},
		"[database]\ndsn = crs:secret@/x":          {"crs.toml:2: the value of dsn needs quotes"},
		"[farm]\ntimeout = \"soon\"":               {"crs.toml:2: farm.timeout must be a number and a unit"},
		"[farm]\nslots =\u00a05":                   {"crs.toml:2: the line has a no-break space"},
		"[farm]\ntimeout = 30":                     {"crs.toml:2: farm.timeout is ambiguous without a unit"},
		"[farm]\nbackend = \"slurm\"\nslots = -1":  {`farm.backend must be "condor" or "local"`, "crs.toml:3: farm.slots must be"},
		"[farm]\nrunner = \"bin/crs_run\"":         {"farm.runner must be a full path"},
		"[logserver]\nlisten = \"9620\"":           {"logserver.listen must be an address and a port"},
		"[staging]\npoll_interval = \"0s\"":        {"staging.poll_interval must be more than 0"},
		"[store.lab]\nkind = 'sftp'":               {"crs.toml:1: [store.lab]: host is missing", "crs.toml:1: [store.lab]: there is no key"},
		"[store.eos]":                              {"[store.eos]", "kind"},
		"[store.NFS]\nhsi = \"/opt/hsi\"":          {"[store.NFS]", "takes no hsi"},
		"[store.UNIX]\nkind = \"hpss\"":            {"[store.UNIX]", "another name"},
		"[store.HPSS]\n[store.hpss]":               {"[store.hpss]: repeats [store.HPSS]"},
		"[database]\ndsn = \"crs:secret@tcp(db)/x": {"crs.toml:2:"},
	} {
		_, err := load(t, text)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
				t.Errorf("%q gives %v; want %q", text, err, want)
			}
		}
	}
}

func TestFindNeedsAFile(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for value, folder := range map[string]string{"": "crs", "near": "near"} {
		t.Setenv("CRS_HOME", value)
		if _, err := Find(); !errors.Is(err, ErrNoConfig) || !strings.Contains(err.Error(), filepath.Join(dir, folder, "crs.toml")) {
			t.Errorf("CRS_HOME=%s: %v", value, err)
		}
	}
}

func TestTimesAreWrittenAsInJobFiles(t *testing.T) {
	for text, want := range map[string]time.Duration{"1d": 24 * time.Hour, "1h 30min": 90 * time.Minute, "200ms": 200 * time.Millisecond} {
		got := mustLoad(t, "[farm]\ntimeout = '"+text+"'").Farm.Timeout
		var again Duration // as a worker reads it from the spec
		written, err := got.MarshalText()
		if err = errors.Join(err, again.UnmarshalText(written)); err != nil || got.Duration != want || again != got {
			t.Errorf("%s is read as %v, then as %v: %v", text, got, again, err)
		}
	}
}
