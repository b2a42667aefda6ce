package storage

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

	// secretForms are the usual ways to write a secret in a command line or
	// variable. A value that begins with / names a file, which is welcome.
	secretForms = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)` + strings.Join([]string{
			`(^|\s|://)[^/\s:@]*:[^/\s@]+@`,
			`(password|passwd|passphrase|(ssh|[_-])pass|token|secret|authz|(access|api|secret)[_-]?key)=[^/\s]`,
			`(^|\s)--?(password|passwd|pass|token|secret)\s+[^/\s-]`,
			`(^|\s)(-u|--user)[\s=]+[^\s:]+:[^\s/{]`,
			`\bbearer(\s|%20)+\S`,
			`authorization: *\S`,
			`\beyJ[\w-]+\.eyJ`,
			`PRIVATE KEY-----`,
		}, "|"))
	})
)

// validateSecrets refuses what is plainly a secret, without repeating it.
func (c Config) validateSecrets() error {
	var faults []error
	refuse := func(key, text string) {
		if secretForms().MatchString(text) {
			faults = append(faults, fmt.Errorf("%s seems to hold a password, key or token, which would travel with every job: "+
				"keep it in a file that the workers can read, and name that file", key))
		}
	}
	refuse("host", c.Host)
	refuse("pftp", strings.Join(c.PFTP, " "))
	for _, t := range c.templates() {
		refuse(t.key, strings.Join(t.args, " "))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if !variableName.MatchString(name) {
			faults = append(faults, errors.New("env has a key that is no variable's name: use letters, digits and _"))
			continue
		}
		refuse("env."+name, name+"="+c.Env[name])
	}
	return errors.Join(faults...)
}
