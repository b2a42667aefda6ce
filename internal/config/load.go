package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crs/internal/storage"
	"crs/jobfile"
	"crs/stager/backends"
)

// ErrNoConfig means that the home folder has no crs.toml.
var ErrNoConfig = errors.New("run crsctl init to make one, or set CRS_HOME to your installation")

// Find loads the configuration of the installation that the environment names.
func Find() (*Config, error) {
	home, err := FindHome()
	if err != nil {
		return nil, err
	}
	return Load(home)
}

// Load reads and checks an installation's crs.toml.
func Load(home Home) (*Config, error) {
	file, err := os.Open(home.Config())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s: %w", home.Config(), ErrNoConfig)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}

	c, s := defaults(home), &source{path: home.Config(), text: text, lines: map[string]int{}}
	s.survey()
	if s.decode(c); len(s.faults) > 0 {
		return nil, errors.Join(s.faults...)
	}
	c.Farm.Backend, c.Staging.Order = strings.ToLower(c.Farm.Backend), strings.ToLower(c.Staging.Order)
	if c.Logserver.Listen == "" {
		c.Logserver.Listen = defaultListen(c.Farm.Backend)
	}
	c.mergeStores(s)
	if c.check(s); len(s.faults) > 0 {
		return nil, errors.Join(s.faults...)
	}
	return c, nil
}

// defaultListen opens logserver to the network only where workers are other machines.
func defaultListen(backend string) string {
	if backend == Condor {
		return "0.0.0.0:0"
	}
	return "127.0.0.1:0"
}

// mergeStores lays the configured stores over the built-in ones.
func (c *Config) mergeStores(s *source) {
	stores, seen := builtInStores(), map[string]string{}
	for _, written := range slices.Sorted(maps.Keys(c.Stores)) {
		name, store := strings.ToUpper(written), c.Stores[written]
		store.Kind = cmp.Or(strings.ToLower(store.Kind), stores[name].Kind)
		err := cmp.Or(store.Validate(), backends.Validate(store))
		switch {
		case seen[name] != "":
			err = fmt.Errorf("repeats [store.%s]; the names of stores ignore case", seen[name])
		case name == jobfile.Unix && store.Kind != storage.KindFiles:
			err = errors.New("UNIX files are used where they are; give this store another name")
		}
		if err != nil {
			for fault := range strings.SplitSeq(err.Error(), "\n") {
				s.faultf(s.lineOf("store."+written), "[store.%s]: %s", written, fault)
			}
		}
		stores[name], seen[name] = store, written
	}
	c.Stores = stores
}

func (c *Config) check(s *source) {
	require := func(ok bool, key, rule string) {
		if !ok {
			s.faultf(s.lineOf(key), "%s must be %s", key, rule)
		}
	}
	const positive = "more than 0"
	_, _, listenErr := net.SplitHostPort(c.Logserver.Listen)
	require(c.Farm.Backend == Condor || c.Farm.Backend == Local, "farm.backend", `"condor" or "local"`)
	require(c.Farm.Slots >= 0, "farm.slots", positive)
	require(c.Farm.Runner == "" || filepath.IsAbs(c.Farm.Runner), "farm.runner", "a full path")
	require(c.Farm.Timeout.Duration > 0, "farm.timeout", positive)
	require(c.Farm.CheckInterval.Duration > 0, "farm.check_interval", positive)
	require(listenErr == nil, "logserver.listen", `an address and a port, such as "0.0.0.0:9620"`)
	_, knownOrder := orders[c.Staging.Order]
	require(knownOrder, "staging.order", `"tape" or "crs"`)
	require(c.Staging.CacheLifetime.Duration > 0, "staging.cache_lifetime", positive)
	require(c.Staging.WindowFiles > 0, "staging.window_files", positive)
	require(c.Staging.PollInterval.Duration > 0, "staging.poll_interval", positive)
	require(c.Staging.Timeout.Duration > 0, "staging.timeout", positive)
	require(c.Staging.Deadline.Duration > 0, "staging.deadline", positive)
	require(c.Retry.Infrastructure >= 0, "retry.infrastructure", "0 or more")
	require(c.Retry.Program >= 0, "retry.program", "0 or more")
	require(c.Retry.FirstPause.Duration > 0, "retry.first_pause", positive)
	require(c.Retry.LongestPause.Duration >= c.Retry.FirstPause.Duration, "retry.longest_pause", "at least retry.first_pause")
	require(c.Retry.AvoidFor.Duration > 0, "retry.avoid_for", positive)
	require(c.Retry.PauseAfter >= 0, "retry.pause_production_after", "0 or more")
	require(c.Callbacks.TimeLimit.Duration > 0, "callbacks.time_limit", positive)
	require(c.Callbacks.Parallel > 0, "callbacks.parallel", positive)
	require(c.Logs.Keep.Duration > 0, "logs.keep", positive)
	require(c.Insert.NameCheckTimeLimit.Duration > 0, "insert.name_check_time_limit", positive)
	c.Mail.check(require)
	_, _, listenErr = net.SplitHostPort(c.Monitor.Listen)
	require(listenErr == nil, "monitor.listen", `an address and a port, such as "127.0.0.1:9630"`)
	require(!strings.ContainsAny(strings.Join(c.Monitor.Names, ""), ":/"), "monitor.names", `host names alone, such as ["crs.example.org"]`)
}
