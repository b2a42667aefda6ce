package storage

import (
	"iter"
	"reflect"

	"crs/stager"
)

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

	// COS is the class of service that HPSS gives to new files.
	COS int `toml:"cos" json:"cos,omitempty"`
	// PFTP is the command line of pftp, which then moves the files in hsi's place.
	PFTP []string `toml:"pftp" json:"pftp,omitempty"`
	// PlainFTP has PFTP use get and put, for a client that lacks pget and pput.
	PlainFTP bool `toml:"plain_ftp" json:"plain_ftp,omitempty"`

	// DCCP is the dccp program of a dcache store.
	DCCP string `toml:"dccp" json:"dccp,omitempty"`

	// Host is the server of an sftp store, with or without a port.
	Host string `toml:"host" json:"host,omitempty"`
	// User is the account on Host.
	User string `toml:"user" json:"user,omitempty"`
	// IdentityFile is the file of a private key.
	IdentityFile string `toml:"identity_file" json:"identity_file,omitempty"`
	// Agent is the socket of an ssh-agent.
	Agent string `toml:"agent" json:"agent,omitempty"`
	// KnownHosts is the file that holds Host's public key.
	KnownHosts string `toml:"known_hosts" json:"known_hosts,omitempty"`

	// Disks are the folders of a pool.
	Disks []string `toml:"disks" json:"disks,omitempty"`
	// Reserve is the size that is left free on each.
	Reserve string `toml:"reserve" json:"-"`
	// Writers limits the jobs that write to each.
	Writers int `toml:"writers" json:"-"`
	// Disk is the one that an attempt writes to, and RealPaths is where the ledger has its inputs. submitd sets both.
	Disk      string            `toml:"-" json:"disk,omitempty"`
	RealPaths map[string]string `toml:"-" json:"real_paths,omitempty"`

	// The commands of a command store, as argument lists with placeholders.
	Stat     []string `toml:"stat" json:"stat,omitempty"`
	Get      []string `toml:"get" json:"get,omitempty"`
	Put      []string `toml:"put" json:"put,omitempty"`
	Rename   []string `toml:"rename" json:"rename,omitempty"`
	Remove   []string `toml:"remove" json:"remove,omitempty"`
	Mkdir    []string `toml:"mkdir" json:"mkdir,omitempty"`
	Checksum []string `toml:"checksum" json:"checksum,omitempty"`
	// Patterns read what those commands say.
	Patterns Patterns `toml:"patterns" json:"patterns,omitzero"`

	// Env is added to the environment of the store's tool.
	Env map[string]string `toml:"env" json:"env,omitempty"`
}

// Patterns are the regular expressions of a command store.
type Patterns struct {
	// Size finds the size in the output of stat, as its one group.
	Size string `toml:"size" json:"size,omitempty"`
	// Folder matches the output of stat for what is not a file.
	Folder string `toml:"folder" json:"folder,omitempty"`
	// Missing and Permanent match the error of a command: its exit status and its last words.
	Missing   string `toml:"missing" json:"missing,omitempty"`
	Permanent string `toml:"permanent" json:"permanent,omitempty"`
	// Refuse matches what the commands cannot carry in a path.
	Refuse string `toml:"refuse" json:"refuse,omitempty"`
}

// The kinds of store.
const (
	KindFiles   = "files"
	KindHPSS    = "hpss"
	KindDCache  = "dcache"
	KindSFTP    = "sftp"
	KindCommand = "command"
	KindPool    = "pool"
)

// given yields the keys that have a value.
func (c Config) given() iter.Seq[string] {
	return func(yield func(string) bool) {
		for field, value := range reflect.ValueOf(c).Fields() {
			if key := field.Tag.Get("toml"); key != "-" && !value.IsZero() && !yield(key) {
				return
			}
		}
	}
}
