package hsi

import (
	"errors"
	"fmt"
	"strings"
)

const (
	maxCommand = 3072 // bytes in one hsi command
	maxPath    = 1023 // so that a command with two paths always fits

	// punctuation is what a path may hold besides ASCII letters and digits. hsi
	// gives most other marks a meaning (separator, keyword, wildcard, pipe,
	// comment), and publishes no rules for escaping them.
	punctuation = "/._-+:@%"
)

// CheckPath refuses an HPSS path that hsi cannot be trusted to carry. The error does not repeat the path.
func CheckPath(path string) error {
	if !strings.HasPrefix(path, "/") {
		return errors.New("an HPSS path must begin with /")
	}
	if len(path) > maxPath {
		return fmt.Errorf("an HPSS path may have %d bytes, and this has %d: shorten it", maxPath, len(path))
	}
	for _, r := range path {
		plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if !plain && !strings.ContainsRune(punctuation, r) {
			return fmt.Errorf("hsi cannot carry %q in a name: use only ASCII letters, digits and %s", r, punctuation)
		}
	}
	return nil
}
