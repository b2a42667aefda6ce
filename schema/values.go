package schema

import (
	"database/sql/driver"
	"fmt"
	"strings"
	"time"

	"crs/jobfile"
)

// Time is a moment, stored as milliseconds since 1970.
type Time struct{ time.Time }

// stored is 0 for the zero time.
func (t Time) stored() int64 { return max(t.UnixMilli(), 0) }

// Value implements driver.Valuer.
func (t Time) Value() (driver.Value, error) { return t.stored(), nil }

// Scan implements sql.Scanner.
func (t *Time) Scan(value any) error {
	ms, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time can't be a %T", value)
	}
	t.Time = time.UnixMilli(ms)
	return nil
}

// key is a digest as the database holds it.
type key jobfile.Digest

func keyOf(store, path string) key { return key(jobfile.File{Store: store, Path: path}.Key()) }

func (k key) Value() (driver.Value, error) { return k[:], nil }

func (k *key) Scan(value any) error {
	data, ok := value.([]byte)
	if !ok || copy(k[:], data) != len(k) {
		return fmt.Errorf("%v is no digest", value)
	}
	return nil
}

// blob is bytes that need not be text.
type blob string

func (b blob) Value() (driver.Value, error) { return []byte(b), nil }

// clip shortens text to fit its column.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}

func keysOf(files []jobfile.File) []key {
	keys := make([]key, len(files))
	for i, f := range files {
		keys[i] = key(f.Key())
	}
	return keys
}
