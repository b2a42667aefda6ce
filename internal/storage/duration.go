package storage

import (
	"strconv"
	"time"

	"crs/jobfile"
)

// Duration is a length of time in crs.toml, written as in a job file: "90s", "1h30m" or "2d".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = jobfile.ParseDuration(string(text))
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) {
	return []byte(strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s"), nil
}
