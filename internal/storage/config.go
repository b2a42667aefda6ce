package storage

import "crs/stager"

// Config is one [store.NAME] table of crs.toml. It travels to workers in the
// spec, so it may name a file that holds a secret but never holds one.
type Config struct {
	Kind string `toml:"kind" json:"kind"`

	// Transfers limits the transfers at one time across the farm.
	Transfers int `toml:"transfers" json:"transfers,omitempty"`
	// RetryFor is how long errors that may pass are retried.
	RetryFor Duration `toml:"retry_for" json:"retry_for,omitzero"`
	// StallAfter ends a transfer that has made no progress for this long.
	StallAfter Duration `toml:"stall_after" json:"stall_after,omitzero"`

	// Staging is the store's tape system. It stays on the submit machine.
	Staging stager.Config `toml:"staging" json:"-"`

	// HSI is the hsi program of an hpss store.
	HSI string `toml:"hsi" json:"hsi,omitempty"`
	// Connections limits the hsi sessions that staging keeps open.
	Connections int `toml:"connections" json:"-"`

	// DCCP is the dccp program of a dcache store.
	DCCP string `toml:"dccp" json:"dccp,omitempty"`
}

// The kinds of store.
const (
	KindFiles  = "files"
	KindHPSS   = "hpss"
	KindDCache = "dcache"
)

// given tells which of the settings have a value.
func (c Config) given() map[string]bool {
	return map[string]bool{"hsi": c.HSI != "", "connections": c.Connections != 0, "dccp": c.DCCP != ""}
}
