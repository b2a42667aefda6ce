// Package config reads crs.toml and knows the layout of $CRS_HOME.
package config

import (
	"time"

	"crs/internal/storage"
	"crs/jobfile"
	"crs/stager"
)

// Config is crs.toml, with defaults filled in. template.toml explains each key.
type Config struct {
	Home Home `toml:"-"`

	Database  Database  `toml:"database"`
	Farm      Farm      `toml:"farm"`
	Logserver Logserver `toml:"logserver"`
	Staging   Staging   `toml:"staging"`
	Callbacks Callbacks `toml:"callbacks"`
	Logs      Logs      `toml:"logs"`
	Retry     Retry     `toml:"retry"`
	Insert    Insert    `toml:"insert"`
	Mail      Mail      `toml:"mail"`
	Monitor   Monitor   `toml:"monitor"`
	// Stores has the built-in stores too. Its names are in upper case.
	Stores map[string]storage.Config `toml:"store"`
}

// Database is the [database] table.
type Database struct {
	DSN string `toml:"dsn"` // empty for the embedded database
}

// Farm is the [farm] table.
type Farm struct {
	Backend       string   `toml:"backend"`
	Slots         int      `toml:"slots"`  // 0 asks the farm
	Runner        string   `toml:"runner"` // empty sends along the crs_run that lies beside submitd
	Submit        []string `toml:"submit"`
	Timeout       Duration `toml:"timeout"`
	CheckInterval Duration `toml:"check_interval"`
}

// The farm back ends.
const (
	Condor = "condor"
	Local  = "local"
)

// Logserver is the [logserver] table.
type Logserver struct {
	Listen    string `toml:"listen"`
	Advertise string `toml:"advertise"`
}

// Monitor is the [monitor] table.
type Monitor struct {
	Listen string   `toml:"listen"`
	Names  []string `toml:"names"`
}

// Staging is the [staging] table.
type Staging struct {
	Order         string   `toml:"order"`
	WindowSize    Size     `toml:"window_size"`
	CacheLifetime Duration `toml:"cache_lifetime"`
	WindowFiles   int      `toml:"window_files"`
	PollInterval  Duration `toml:"poll_interval"`
	Timeout       Duration `toml:"timeout"`
	Deadline      Duration `toml:"deadline"`
}

var orders = map[string]stager.Order{"tape": stager.ByTape, "crs": stager.CRS}

// Planner returns the settings that are the stage planner's.
func (s Staging) Planner() stager.Settings {
	return stager.Settings{Order: orders[s.Order], Files: s.WindowFiles, Bytes: s.WindowSize.Bytes, Lifetime: s.CacheLifetime.Duration}
}

// Callbacks is the [callbacks] table.
type Callbacks struct {
	TimeLimit Duration `toml:"time_limit"`
	Parallel  int      `toml:"parallel"`
}

// Insert is the [insert] table.
type Insert struct {
	NameCheck          []string `toml:"name_check"`
	NameCheckTimeLimit Duration `toml:"name_check_time_limit"`
}

// Logs is the [logs] table.
type Logs struct {
	Keep           Duration `toml:"keep"`
	KeepFailed     bool     `toml:"keep_failed"`
	KeepFailedSize Size     `toml:"keep_failed_size"`
}

// Duration is a length of time, written like "90s" or "1h30m".
type Duration = storage.Duration

// Size is a number of bytes, written like "500GB" or "20TB".
type Size struct{ Bytes int64 }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) (err error) {
	s.Bytes, err = jobfile.ParseSize(string(text))
	return err
}

func defaults(home Home) *Config {
	return &Config{
		Home: home,
		Farm: Farm{Backend: Local, Timeout: Duration{Duration: 2 * time.Minute}, CheckInterval: Duration{Duration: time.Minute}},
		Staging: Staging{
			Order: "tape", WindowFiles: 1500, WindowSize: Size{10 << 40}, CacheLifetime: Duration{Duration: 24 * time.Hour},
			PollInterval: Duration{Duration: 30 * time.Second}, Timeout: Duration{Duration: 10 * time.Minute}, Deadline: Duration{Duration: 12 * time.Hour},
		},
		Callbacks: Callbacks{TimeLimit: Duration{Duration: 5 * time.Minute}, Parallel: 8},
		Logs:      Logs{Keep: Duration{Duration: 30 * 24 * time.Hour}, KeepFailedSize: Size{1 << 30}},
		Retry:     defaultRetry,
		Insert:    Insert{NameCheckTimeLimit: Duration{Duration: time.Minute}},
		Mail:      defaultMail(),
		Monitor:   Monitor{Listen: "127.0.0.1:0"},
	}
}

func builtInStores() map[string]storage.Config {
	return map[string]storage.Config{
		jobfile.HPSS:   {Kind: storage.KindHPSS},
		jobfile.DCache: {Kind: storage.KindDCache},
		jobfile.NFS:    {Kind: storage.KindFiles},
		jobfile.Local:  {Kind: storage.KindFiles},
		jobfile.Unix:   {Kind: storage.KindFiles},
	}
}
