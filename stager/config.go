package stager

// Config is a [store.NAME.staging] table of crs.toml. Package backends opens it.
type Config struct {
	Kind string `toml:"kind"`

	// For the kind "command": the site's program and its first arguments.
	Command []string `toml:"command"`

	// For the kind "rest".
	URL          string `toml:"url"`
	TokenFile    string `toml:"token_file"`
	Cert         string `toml:"cert"`
	Key          string `toml:"key"`
	CA           string `toml:"ca"`
	StorePrefix  string `toml:"store_prefix"`
	APIPrefix    string `toml:"api_prefix"`
	DiskLifetime string `toml:"disk_lifetime"`
	Batch        int    `toml:"batch"`
}
