package jobfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A slot is a key in a kind of section.
type slot struct {
	kind kind
	key  string
}

// flatKeys says where each key of the flat format goes. Those of files carry a number: inputdir[0].
var flatKeys = map[string]slot{
	"mergefactor":      {mainKind, "mergefactor"},
	"notify":           {mainKind, "notify"},
	"inputnumstreams":  {mainKind, "num_inputs"},
	"outputnumstreams": {mainKind, "num_outputs"},
	"executable":       {execKind, "exec"},
	"executableargs":   {execKind, "args"},
	"stdoutdir":        {execKind, "stdoutdir"},
	"stdout":           {execKind, "stdout"},
	"stderrdir":        {execKind, "stderrdir"},
	"stderr":           {execKind, "stderr"},
	"inputstreamtype":  {inputKind, "type"},
	"inputdir":         {inputKind, "path"},
	"inputfile":        {inputKind, "file"},
	"outputstreamtype": {outputKind, "type"},
	"outputdir":        {outputKind, "path"},
	"outputfile":       {outputKind, "file"},
}

var flatNames = slices.Sorted(maps.Keys(flatKeys))

// scanFlat fills the outline from a file without sections.
func (p *parser) scanFlat(text string) {
	p.flat = true
	for l := range lines(text) {
		if p.full() {
			return
		}
		p.addFlat(l)
	}
}

func (p *parser) addFlat(l line) {
	e := l.entry()
	name, subscript := cutSubscript(e.key)
	to, known := flatKeys[name]
	if e.faulty {
		p.notEntry(l)
	} else if !known {
		p.fault(e.line, "unknown key %.80q in a file without sections; %s", e.written, Advice(name, flatNames))
		e.faulty = true
	}
	if !known {
		if to, known = flatKeys[closest(name, flatNames)]; !known {
			return
		}
	}
	h := heading{kind: to.kind}
	fits := subscript == ""
	if to.kind == inputKind || to.kind == outputKind {
		digits, closed := strings.CutSuffix(strings.TrimPrefix(subscript, "["), "]")
		h.n, fits = index(strings.TrimSpace(digits))
		fits = fits && closed
	}
	if !fits && !e.faulty {
		p.fault(e.line, "%.80q must have the form %s", e.written, flatName(h, to.key))
		p.doubtful[to.kind], e.faulty = true, true
	}
	e.key = to.key
	p.add(p.open(h, e.line), e)
}

// cutSubscript parts "inputdir[0]" into "inputdir" and "[0]".
func cutSubscript(key string) (name, subscript string) {
	name, _, _ = strings.Cut(key, "[")
	return strings.TrimSpace(name), key[len(name):]
}

// flatName is how the flat format writes a key of the section h.
func flatName(h heading, key string) string {
	name := flatNames[slices.IndexFunc(flatNames, func(n string) bool { return flatKeys[n] == slot{h.kind, key} })]
	if h.kind == inputKind || h.kind == outputKind {
		return fmt.Sprintf("%s[%d]", name, h.n)
	}
	return name
}

// flatArgs turns a list with commas into words that Command returns as they are.
func flatArgs(list string) string {
	// A final comma starts no argument.
	if list = strings.TrimSuffix(list, ","); list == "" {
		return ""
	}
	words := strings.Split(list, ",")
	for i, word := range words {
		words[i] = quoteIfNeeded(strings.TrimSpace(word))
	}
	return strings.Join(words, " ")
}
