package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	defaultSize = `^\s*(\d+)\s*$`
	// defaultRefuse is strict because nothing is known of the site's tools: one that builds a URL would take a?b for a.
	defaultRefuse = `[^A-Za-z0-9/._-]`
)

var placeholder = regexp.MustCompile(`\{[a-z_]+\}`)

// patterns are Patterns compiled. One that is not set is nil.
type patterns struct{ size, folder, missing, permanent, refuse *regexp.Regexp }

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

func (p Patterns) compile() (patterns, error) {
	var faults []error
	compile := func(key, text string) *regexp.Regexp {
		if text == "" {
			return nil
		}
		pattern, err := regexp.Compile(text)
		if err != nil {
			faults = append(faults, fmt.Errorf("patterns.%s: %w", key, err))
		} else if pattern.MatchString("") {
			faults = append(faults, fmt.Errorf("patterns.%s matches even an empty text: make it stricter", key))
		}
		return pattern
	}
	compiled := patterns{
		size:      compile("size", cmp.Or(p.Size, defaultSize)),
		folder:    compile("folder", p.Folder),
		missing:   compile("missing", p.Missing),
		permanent: compile("permanent", p.Permanent),
		refuse:    compile("refuse", cmp.Or(p.Refuse, defaultRefuse)),
	}
	if compiled.size != nil && compiled.size.NumSubexp() != 1 {
		faults = append(faults, errors.New(`patterns.size needs one group around the number, as in 'Size: +(\d+)'`))
	}
	if p.Missing == "" {
		faults = append(faults, errors.New("patterns.missing is not set: have it match the error for a file that is not there, as in '^exit status 2:'"))
	}
	return compiled, errors.Join(faults...)
}

func (p patterns) checkPath(path string) error {
	if !strings.HasPrefix(path, "/") {
		return errors.New("a path in this store must begin with /")
	}
	if found := p.refuse.FindString(path); found != "" {
		return fmt.Errorf("this store's commands cannot carry %q in a name: rename the file, or see the store's patterns.refuse", found)
	}
	return nil
}

func checkCommandPath(c Config, path string) error {
	p, err := c.Patterns.compile()
	if err != nil {
		return err
	}
	return p.checkPath(path)
}

// template is one of a store's commands, with the placeholders that it must have.
type template struct {
	key        string
	args, need []string
}

// templates lists the required commands, and the optional ones that are set.
func (c Config) templates() []template {
	one, two := []string{"{path}"}, []string{"{local}", "{path}"}
	required := []template{
		{"stat", c.Stat, one}, {"get", c.Get, two}, {"put", c.Put, two},
		{"rename", c.Rename, []string{"{path}", "{to}"}}, {"remove", c.Remove, one},
	}
	optional := []template{{"mkdir", c.Mkdir, one}, {"checksum", c.Checksum, one}}
	return append(required, slices.DeleteFunc(optional, func(t template) bool { return t.args == nil })...)
}

func (t template) validate() error {
	if err := validateArgs(t.key, t.args); err != nil {
		return err
	}
	var used []string
	for _, arg := range t.args[1:] {
		found := placeholder.FindAllString(arg, -1)
		if found != nil && strings.ContainsAny(arg, " \t\n") {
			return fmt.Errorf("%s has %s among other words, where a name could run as code: make it an argument of its own", t.key, found[0])
		}
		used = append(used, found...)
	}
	if slices.Sort(used); !slices.Equal(slices.Compact(used), t.need) {
		return fmt.Errorf("the arguments of %s must use %s, and no other placeholder", t.key, strings.Join(t.need, " and "))
	}
	return nil
}

func validateCommands(c Config) error {
	_, err := c.Patterns.compile()
	for _, t := range c.templates() {
		err = errors.Join(err, t.validate())
	}
	return err
}

func checkCommands(ctx context.Context, c Config) error {
	if err := c.FindTools(); err != nil {
		return err
	}
	// A server may well deny all but its own folders.
	if err := probe(ctx, newCommands(c), c.Stat[0]); !errors.Is(err, ErrPermanent) {
		return err
	}
	return nil
}
