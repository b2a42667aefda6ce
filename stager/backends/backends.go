// Package backends is the table of tape systems that a store may have.
package backends

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"crs/internal/storage"
	"crs/stager"
	"crs/stager/command"
	"crs/stager/hsi"
	"crs/stager/rest"
)

type kind struct {
	keys     []string // of the staging table, besides kind
	validate func(stager.Config) error
	open     func(storage.Config) (stager.Backend, error)
}

var kinds = map[string]kind{
	"none":    {open: func(storage.Config) (stager.Backend, error) { return nil, nil }},
	"hsi":     {open: func(s storage.Config) (stager.Backend, error) { return hsi.New(s.HSI, s.Env, s.Connections), nil }},
	"rest":    {rest.Keys, rest.Validate, func(s storage.Config) (stager.Backend, error) { return rest.New(s.Staging) }},
	"command": {command.Keys, command.Validate, func(s storage.Config) (stager.Backend, error) { return command.New(s.Staging), nil }},
}

// Kind names a store's tape system, which may be "none".
func Kind(store storage.Config) string {
	if store.Kind == storage.KindHPSS {
		return cmp.Or(strings.ToLower(store.Staging.Kind), "hsi")
	}
	return cmp.Or(strings.ToLower(store.Staging.Kind), "none")
}

// Validate reports an unknown kind, and settings that are wrong or do not belong to the kind. It reads no file.
func Validate(store storage.Config) error {
	name := Kind(store)
	k, known := kinds[name]
	if !known {
		return fmt.Errorf("staging.kind is %q, and must be one of %s", name, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	for field, value := range reflect.ValueOf(store.Staging).Fields() {
		if key := field.Tag.Get("toml"); key != "kind" && !value.IsZero() && !slices.Contains(k.keys, key) {
			return fmt.Errorf("staging.%s does not belong to the kind %q: remove it, or set staging.kind", key, name)
		}
	}
	if k.validate == nil {
		return nil
	}
	return k.validate(store.Staging)
}

// Open returns a store's tape system without contacting it, or nil if it has none.
func Open(store storage.Config) (stager.Backend, error) {
	if err := Validate(store); err != nil {
		return nil, err
	}
	return kinds[Kind(store)].open(store)
}
