package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"crs/jobfile"
)

// lookUp returns the type of a table or key of crs.toml or, if there is none such, advice.
func lookUp(key []string) (t reflect.Type, advice string) {
	t = reflect.TypeFor[Config]()
	for _, part := range key {
		if t.Kind() == reflect.Map {
			t = t.Elem()
			continue
		}
		known, word := keysOf(t), strings.ToLower(part)
		if t = known[word]; t == nil {
			return nil, advise(word, known)
		}
	}
	return t, ""
}

// advise names the tables that do have a key, or else suggests one of the known keys.
func advise(word string, known map[string]reflect.Type) string {
	var homes []string
	for name, table := range keysOf(reflect.TypeFor[Config]()) {
		if table.Kind() == reflect.Map {
			name, table = name+".NAME", table.Elem()
		}
		if keysOf(table)[word] != nil {
			homes = append(homes, "["+name+"]")
		}
	}
	switch slices.Sort(homes); {
	case len(homes) > 0:
		return "it belongs under " + strings.Join(homes, " or ")
	case len(known) == 0:
		return "that setting is not a table"
	}
	return jobfile.Advice(word, slices.Sorted(maps.Keys(known)))
}

func keysOf(table reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	if table.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(table) {
			if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
				keys[name] = field.Type
			}
		}
	}
	return keys
}
