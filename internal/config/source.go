package config

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// source is the text of a crs.toml and the faults found in it. The decoder alone
// would stop at the first fault, and speak of Go's types.
type source struct {
	path      string
	text      []byte
	lines     map[string]int // of each table and key, by its dotted name in lower case
	faults    []error
	malformed bool // it is not TOML
}

// faultf records a fault at a line, or in the whole file if that is 0.
func (s *source) faultf(line int, format string, args ...any) {
	place := s.path
	if line > 0 {
		place += fmt.Sprint(":", line)
	}
	s.faults = append(s.faults, fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...)))
}

func (s *source) lineOf(key string) int { return s.lines[strings.ToLower(key)] }

// survey notes where each key is, and finds unknown keys and values of the wrong kind.
func (s *source) survey() {
	var p unstable.Parser
	var table []string
	var skip bool // the table is unknown, which has been said
	for p.Reset(s.text); p.NextExpression(); {
		e := p.Expression()
		isTable := e.Kind != unstable.KeyValue
		if isTable {
			table, skip = nil, false
		}
		key, line := slices.Clone(table), 0
		for parts := e.Key(); parts.Next(); {
			key, line = append(key, string(parts.Node().Data)), p.Shape(parts.Node().Raw).Start.Line
		}
		name := strings.Join(key, ".")
		s.lines[strings.ToLower(name)] = line
		switch t, advice := lookUp(key); {
		case skip:
		case isTable && t == nil:
			s.faultf(line, "unknown table [%s]; %s", name, advice)
			skip = true
		case isTable:
			table = key
		case t == nil:
			s.faultf(line, "unknown key %q; %s", name, advice)
		default:
			if err := checkValue(t, e.Value()); err != nil {
				s.faultf(line, "%s %v", name, err)
			}
		}
	}
	s.malformed = p.Error() != nil
}

var kinds = map[reflect.Kind]struct {
	toml unstable.Kind
	rule string
}{
	reflect.String: {unstable.String, "text in quotes"},
	reflect.Int:    {unstable.Integer, "a whole number, without quotes"},
	reflect.Bool:   {unstable.Bool, "true or false, without quotes"},
	reflect.Slice:  {unstable.Array, `a list in brackets, like ["one", "two"]`},
	reflect.Struct: {unstable.InlineTable, "a table, with its name in brackets on a line of its own"},
}

// checkValue never repeats the value, which may hold a password.
func checkValue(t reflect.Type, value *unstable.Node) error {
	if custom, ok := reflect.New(t).Interface().(encoding.TextUnmarshaler); ok {
		return custom.UnmarshalText(value.Data)
	}
	if want, known := kinds[t.Kind()]; known && value.Kind != want.toml {
		return errors.New("must be " + want.rule)
	}
	for items := value.Children(); t.Kind() == reflect.Slice && items.Next(); {
		if err := checkValue(t.Elem(), items.Node()); err != nil {
			return fmt.Errorf("has an item that %w", err)
		}
	}
	return nil
}

// unquoted matches a setting whose value is neither in quotes nor in brackets.
var unquoted = regexp.MustCompile(`^\s*([\w.]+)\s*=\s*[^\s"'[{#\x{a0}]`)

// decode fills in c, and records what the survey could not see, such as wrong syntax.
func (s *source) decode(c *Config) {
	err := toml.NewDecoder(bytes.NewReader(s.text)).DisallowUnknownFields().Decode(c)
	if err == nil || len(s.faults) > 0 {
		return
	}
	e, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		s.faultf(0, "%v", err)
		return
	}
	line, _ := e.Position()
	text := bytes.Split(s.text, []byte("\n"))[line-1]
	switch bare := unquoted.FindSubmatch(text); {
	case s.malformed && bare != nil:
		s.faultf(line, `the value of %[1]s needs quotes: %[1]s = "..."`, bare[1])
	case s.malformed && bytes.ContainsRune(text, '\u00a0'):
		s.faultf(line, "the line has a no-break space, as text copied from a page does; retype its spaces")
	default:
		s.faultf(line, "%s", strings.TrimPrefix(e.Error(), "toml: "))
	}
}
