package jobfile

import (
	"iter"
	"strings"
	"unicode"
)

// A line is neither blank nor a comment, and its text is trimmed.
type line struct {
	number int
	indent int // in columns
	text   string
	parted bool // a blank line lies between it and the one before
}

func lines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		var l line
		for raw := range strings.Lines(text) {
			l.number++
			if l.text = strings.TrimSpace(raw); l.text == "" {
				l.parted = true
				continue
			}
			if l.text[0] == '#' || l.text[0] == ';' {
				continue
			}
			l.indent = indent(raw)
			if !yield(l) {
				return
			}
			l.parted = false
		}
	}
}

func indent(raw string) (columns int) {
	for _, r := range raw {
		if !unicode.IsSpace(r) {
			break
		}
		if columns++; r == '\t' {
			columns = (columns + 7) / 8 * 8
		}
	}
	return columns
}

// entry splits the line at its first = or :. A line with neither gives its first word as a faulty key.
func (l line) entry() entry {
	e := entry{line: l.number}
	if i := strings.IndexAny(l.text, "=:"); i >= 0 {
		e.written, e.text = strings.TrimSpace(l.text[:i]), strings.TrimSpace(l.text[i+1:])
	} else {
		e.written, e.faulty = strings.Fields(l.text)[0], true
	}
	e.key = strings.ToLower(e.written)
	return e
}

// notEntry reports a line that lacks its = or :.
func (p *parser) notEntry(l line) {
	p.fault(l.number, "%.80q is not of the form key = value", l.text)
}
