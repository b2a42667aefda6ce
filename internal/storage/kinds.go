package storage

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// kind is a back end.
type kind struct {
	open func(Config) Store
	// keys are the settings that it takes besides commonKeys.
	keys []string
	// validate reports faults in those settings, without looking at this machine.
	validate func(Config) error
	// checkPath refuses names that its tool can't carry, if there are any.
	checkPath func(c Config, path string) error
	// check tries its tool, if it has one.
	check func(context.Context, Config) error
}

var commonKeys = []string{"kind", "transfers", "retry_for", "stall_after", "staging"}

var kinds = map[string]kind{
	KindFiles: {open: newFiles},
	KindPool:  {open: newPool, keys: []string{"disks", "reserve", "writers"}, validate: validatePool, checkPath: checkPoolPath, check: checkPool},
	KindHPSS: {
		open: newHPSS, keys: []string{"hsi", "connections", "cos", "pftp", "plain_ftp", "env"},
		validate: validateHPSS, checkPath: checkHPSSPath, check: checkHPSS,
	},
	KindCommand: {
		open: newCommands, keys: []string{"stat", "get", "put", "rename", "remove", "mkdir", "checksum", "patterns", "env"},
		validate: validateCommands, checkPath: checkCommandPath, check: checkCommands,
	},
	KindDCache: {open: newDCache, keys: []string{"dccp", "env"}, validate: validateDCache, check: checkDCache},
	KindSFTP:   {open: newSFTP, keys: []string{"host", "user", "identity_file", "agent", "known_hosts"}, validate: validateSFTP, check: checkSFTP},
}

// Open returns the store that c describes, without contacting it.
func Open(c Config) (Store, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return kinds[c.Kind].open(c), nil
}

// Validate reports an unknown kind, and settings that do not belong to the kind.
func (c Config) Validate() error {
	k, ok := kinds[c.Kind]
	if !ok {
		return fmt.Errorf("kind is %q: set it to one of %s", c.Kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	faults := []error{c.validateSecrets()}
	for key := range c.given() {
		if !slices.Contains(commonKeys, key) && !slices.Contains(k.keys, key) {
			faults = append(faults, fmt.Errorf("a store of kind %q takes no %s: remove that key, or change the kind", c.Kind, key))
		}
	}
	for key, n := range map[string]int{"connections": c.Connections, "transfers": c.Transfers, "cos": c.COS} {
		if n < 0 {
			faults = append(faults, fmt.Errorf("%s is %d: set it to 1 or more", key, n))
		}
	}
	for key, d := range map[string]Duration{"retry_for": c.RetryFor, "stall_after": c.StallAfter} {
		if d.Duration < 0 {
			faults = append(faults, fmt.Errorf("%s is %s: set it to a time such as \"10m\"", key, d))
		}
	}
	if k.validate != nil {
		faults = append(faults, k.validate(c))
	}
	return errors.Join(faults...)
}

// The longest name and path that Linux takes, in bytes. Whatever its store, a file passes through a worker's disk.
const (
	maxName = 255
	maxPath = 4095
)

// CheckPath refuses a path that the store's tool can't carry.
func (c Config) CheckPath(path string) error {
	if strings.ContainsRune(path, 0) {
		return errors.New("the path holds a NUL byte: remove it")
	}
	if len(path) > maxPath {
		return fmt.Errorf("the path has %d bytes: shorten it to %d", len(path), maxPath)
	}
	for name := range strings.SplitSeq(path, "/") {
		if len(name) > maxName {
			return fmt.Errorf("a name in the path has %d bytes: shorten it to %d", len(name), maxName)
		}
	}
	if check := kinds[c.Kind].checkPath; check != nil {
		return check(c, path)
	}
	return nil
}

// Check tries the store's tool on this machine. Its error says what to fix.
func (c Config) Check(ctx context.Context) error {
	if err := c.Validate(); err != nil {
		return err
	}
	if check := kinds[c.Kind].check; check != nil {
		return check(ctx, c)
	}
	return nil
}
