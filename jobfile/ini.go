package jobfile

import (
	"slices"
	"strings"
)

// iniKeys lists the keys of each kind of section.
var iniKeys = [...][]string{
	mainKind: {
		"num_inputs", "num_outputs", "name", "queue", "priority", "reason", "max_tries", "retries", "on_complete", "on_error", "auto_remove", "keep_failed",
		"owner", "project", "comment", "notify",
		"cpus", "memory", "disk", "time_limit", "host", "top",
	},
	execKind:   {"exec", "args", "env", "stdout", "stderr", "gzip_output", "inputs", "outputs"},
	inputKind:  {"type", "path", "name", "file", "size", "checksum"},
	outputKind: {"type", "path", "name", "file", "optional", "overwrite"},
}

// scanINI fills the outline from a file with sections.
func (p *parser) scanINI(text string) {
	var (
		current *section // nil where keys have no known section
		begun   bool     // a heading has been seen, or its lack reported
		first   line     // of the entry that is being read
		more    []string // the lines that continue it
	)
	finish := func() {
		if first.number != 0 && current != nil {
			p.addINI(current, first, more)
		}
		first, more = line{}, nil
	}
	for l := range lines(text) {
		if p.full() {
			return
		}
		if first.number != 0 && l.indent > first.indent && !l.parted && p.continues(current, l) {
			more = append(more, l.text)
			continue
		}
		finish()
		switch {
		case l.text[0] == '[':
			current, begun = p.begin(l), true
		case !begun:
			p.fault(l.number, "%.80q comes before the first section; put it under a heading such as [main]", l.text)
			begun = true
		default:
			first = l
		}
	}
	finish()
}

// continues reports whether an indented line is more of the value above. A key that was indented
// by accident would vanish into that value, so what looks like one is refused.
func (p *parser) continues(s *section, l line) bool {
	if _, exact, _ := parseHeading(l.text); exact {
		return false
	}
	if e := l.entry(); s != nil && !e.faulty && slices.Contains(iniKeys[s.kind], e.key) {
		p.fault(l.number, "%q is indented, so it would continue the value above; "+
			"line it up with the other keys, or move it to the end of the line above", e.written)
		return false
	}
	return true
}

func (p *parser) addINI(s *section, first line, more []string) {
	e := first.entry()
	broken := len(more) > 1 || len(more) == 1 && e.text != ""
	if len(more) > 0 {
		e.text = join(append([]string{e.text}, more...))
	}
	switch known := iniKeys[s.kind]; {
	case e.faulty:
		p.notEntry(first)
	case !slices.Contains(known, e.key):
		hint := Advice(e.key, known)
		if home := slices.IndexFunc(iniKeys[:], func(keys []string) bool { return slices.Contains(keys, e.key) }); home >= 0 {
			hint = "it belongs in a section such as " + heading{kind: kind(home)}.String()
		}
		p.fault(e.line, "unknown key %.80q in %s; %s", e.written, s.heading, hint)
		e.key, e.faulty = closest(e.key, known), true
	case broken && !e.hasWords() && s.kind != mainKind:
		// Nobody wraps a path at a space: this is a stray line, which would become part of a name.
		p.fault(e.line, "%s takes one line, but the indented %.80q would continue it", e.written, more[len(more)-1])
		e.faulty = true
	case !e.hasWords() && s.kind != mainKind && hasComment(e.text):
		p.fault(e.line, "%s ends in what looks like a comment, which would become part of it; give a comment a line of its own", e.written)
		e.faulty = true
	}
	p.add(s, e)
}

// hasComment reports whether a # or a ; stands as a word of its own, after any of a template's fields.
func hasComment(value string) bool {
	value = value[strings.LastIndex(value, "}}")+1:]
	return strings.ContainsAny(value, "#;") && slices.ContainsFunc(strings.Fields(value), func(word string) bool { return word == "#" || word == ";" })
}

// join makes one line of several, and drops the backslashes that a shell user puts at their ends.
func join(parts []string) string {
	for i, part := range parts[:len(parts)-1] {
		if backslashes := len(part) - len(strings.TrimRight(part, `\`)); backslashes%2 == 1 {
			parts[i] = strings.TrimSpace(part[:len(part)-1])
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// begin returns the section that a heading line starts, or nil if there is no telling which.
func (p *parser) begin(l line) *section {
	h, exact, guessed := parseHeading(l.text)
	first := p.sections[h]
	switch {
	case !exact && !guessed:
		p.fault(l.number, "unknown section %.80q; the known ones are [main], [exec-N], [input-N], [output-N]", l.text)
		p.doubtful = [...]bool{true, true, true, true}
		return nil
	case !exact:
		p.fault(l.number, "unknown section %.80q; did you mean %s?", l.text, h)
	case first != nil:
		p.fault(l.number, "%s already begins on line %d; merge or renumber them", h, first.line)
	default:
		return p.open(h, l.number)
	}
	p.doubtful[h.kind] = true
	if first != nil {
		return &section{heading: h} // outside the outline: only its keys are checked
	}
	return p.open(h, l.number)
}

// parseHeading reads a line such as [input-3], or guesses which one was meant.
func parseHeading(text string) (h heading, exact, guessed bool) {
	inner, opened := strings.CutPrefix(text, "[")
	if !opened {
		return h, false, false
	}
	inner, after, closed := strings.Cut(inner, "]")
	inner, after = strings.ToLower(strings.TrimSpace(inner)), strings.TrimSpace(after)
	stem := strings.TrimRightFunc(inner, isDigit)
	name := strings.TrimRight(stem, "-_ ")
	k := slices.Index(kindNames[:], name)
	exact = k >= 0 && closed && (after == "" || after[0] == '#' || after[0] == ';')
	if k < 0 {
		k = slices.Index(kindNames[:], closest(name, kindNames[:]))
	}
	if k < 0 {
		return h, false, false
	}
	if h.kind = kind(k); h.kind == mainKind {
		return h, exact && inner == name, true
	}
	n, numbered := index(inner[len(stem):])
	h.n = n
	return h, exact && numbered && stem[len(name):] == "-", true
}
