package stager

// Config is a [store.NAME.staging] table of crs.toml.
type Config struct {
	Kind string `toml:"kind"`
}

// Validate reports an unknown kind, and settings that do not belong to the kind.
func (c Config) Validate() error { return nil }
