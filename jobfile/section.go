package jobfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	mainKind kind = iota
	execKind
	inputKind
	outputKind
)

var kindNames = [...]string{"main", "exec", "input", "output"}

func (k kind) String() string { return kindNames[k] }

// A heading names a section: [input-3] is {inputKind, 3}.
type heading struct {
	kind kind
	n    int
}

func (h heading) String() string {
	if h.kind == mainKind {
		return "[main]"
	}
	return fmt.Sprintf("[%s-%d]", h.kind, h.n)
}

// A section holds entries under their INI keys, whichever format they were written in.
type section struct {
	heading
	line    int
	entries []entry
}

// An entry is one key with its value.
type entry struct {
	key     string
	written string // the key as the file has it, for messages
	text    string
	line    int
	// faulty marks an entry that has been reported. It has no text, yet does not count as missing.
	faulty bool
}

// hasWords reports whether the value is a run of words, where a tab or a line's end is just a space.
func (e entry) hasWords() bool {
	return slices.Contains([]string{"args", "env", "inputs", "outputs", "on_complete", "on_error"}, e.key)
}

// get returns the zero entry for a key that is absent.
func (s *section) get(key string) entry {
	var guess entry
	for _, e := range s.entries {
		if e.key == key && !e.faulty {
			return e
		} else if e.key == key {
			guess = e
		}
	}
	return guess
}

// An outline is a file's sections, before their values mean anything.
type outline struct {
	flat     bool
	sections map[heading]*section
	// doubtful marks the kinds with a wrong heading, which says nothing sure of how many were meant.
	doubtful [len(kindNames)]bool
}

// open returns the section under h, and begins it at line if there is none.
func (p *parser) open(h heading, line int) *section {
	s := p.sections[h]
	if s == nil {
		s = &section{heading: h, line: line, entries: make([]entry, 0, 3)}
		p.sections[h] = s
	}
	return s
}

// add puts e in s, and checks what holds for every value.
func (p *parser) add(s *section, e entry) {
	if e.faulty {
		e.text = ""
	} else if first := s.get(e.key); first.line != 0 && !first.faulty {
		p.fault(e.line, "%q is already given on line %d; remove one of them", e.written, first.line)
		return
	}
	hidden := func(r rune) bool { return unprintable(r) && (r != '\t' || !e.hasWords()) }
	if len(e.text) > maxValue {
		p.reject(e, "is longer than the limit of %d bytes", maxValue)
		e.text, e.faulty = "", true
	} else if i := strings.IndexFunc(e.text, hidden); i >= 0 {
		p.reject(e, "has a control or invisible character, or invalid UTF-8, at %+.1q; retype it", e.text[i:])
		e.text, e.faulty = "", true
	}
	s.entries = append(s.entries, e)
}

// reject reports a fault in the value of e.
func (p *parser) reject(e entry, format string, args ...any) {
	p.fault(e.line, "%s %.80q %s", e.written, e.text, fmt.Sprintf(format, args...))
}

// numbered returns the sections of one kind in order, and reports the gaps between them.
func (p *parser) numbered(k kind) []*section {
	list := make([]*section, 0, len(p.sections))
	for _, s := range p.sections {
		if s.kind == k {
			list = append(list, s)
		}
	}
	slices.SortFunc(list, func(a, b *section) int { return cmp.Compare(a.n, b.n) })
	if p.doubtful[k] {
		return list
	}
	next := 0
	for _, s := range list {
		if s.n != next {
			p.fault(s.line, "there is %s %d but no %[1]s %[3]d; number them from 0 without gaps", k, s.n, next)
			p.doubtful[k] = true
		}
		next = s.n + 1
	}
	return list
}

// index reads a number that is written with digits alone.
func index(text string) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return 0, false
	}
	return int(n), true
}
