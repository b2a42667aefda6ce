package jobfile

import (
	"maps"
	"slices"
	"strings"
)

// Template is a job file with {{.column}} fields in its values. Its sections and keys are
// read once, before any cell is seen, so no cell can add to them. It is safe for concurrent use.
type Template struct {
	Text string // as read, in UTF-8

	site    Site
	path    string
	outline outline
	values  map[int]*value // those with fields, by line
	blank   *Job           // made of the values without fields
}

// ReadTemplate reads the template at path, for a table with these columns. Any error is of type Faults.
func (s Site) ReadTemplate(path string, columns []string) (*Template, error) {
	data, err := loadNamed(path)
	if err != nil {
		return nil, err
	}
	return s.ParseTemplate(path, data, columns)
}

// ParseTemplate finds every fault that does not depend on a cell. Any error is of type Faults.
func (s Site) ParseTemplate(path string, data []byte, columns []string) (*Template, error) {
	p := parser{site: s, path: path, outline: outline{sections: map[heading]*section{}}}
	text, ok := p.text(data)
	if !ok {
		return nil, p.faults
	}
	p.scanINI(text)
	t := &Template{Text: text, site: s, path: path, values: map[int]*value{}}
	for _, section := range p.sections {
		for i, e := range section.entries {
			if !strings.Contains(e.text, "{{") {
				continue
			}
			v, err := compileValue(e, columns)
			if err != nil {
				p.fault(e.line, "%s: %v", e.written, err)
			}
			// Until it is filled, the value is neither missing nor checked.
			t.values[e.line], section.entries[i].text, section.entries[i].faulty = v, "", true
		}
	}
	t.blank = p.job()
	t.outline = p.outline
	if err := p.verdict(); err != nil {
		return nil, err
	}
	return t, nil
}

// FixedStreams lists the stdout and stderr paths that have no field, and so are the same for every row.
func (t *Template) FixedStreams() (paths []string) {
	for _, p := range t.blank.Programs {
		paths = append(paths, p.Stdout, p.Stderr)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// Fill makes the job for one row, which has a cell for each column. Any error is of type Faults.
func (t *Template) Fill(cells []string) (*Job, error) {
	p := parser{site: t.site, path: t.path, outline: outline{sections: maps.Clone(t.outline.sections)}}
	for h, blank := range t.outline.sections {
		if !slices.ContainsFunc(blank.entries, func(e entry) bool { return e.faulty }) {
			continue
		}
		filled := &section{heading: h, line: blank.line, entries: make([]entry, 0, len(blank.entries))}
		p.sections[h] = filled
		for _, e := range blank.entries {
			if e.faulty {
				p.addFilled(filled, e, t.values[e.line], cells)
			} else {
				filled.entries = append(filled.entries, e)
			}
		}
	}
	job := p.job()
	if err := p.verdict(); err != nil {
		return nil, err
	}
	return job, nil
}

func (p *parser) addFilled(s *section, e entry, v *value, cells []string) {
	text, err := v.fill(cells)
	if err != nil {
		p.fault(e.line, "%s: %v", e.written, err)
	}
	e.text, e.faulty = text, err != nil
	if v.syntax != plainText { // where a cell is quoted, it may have several lines
		e.text = strings.ReplaceAll(text, "\n", " ")
	}
	n := len(s.entries)
	if p.add(s, e); len(s.entries) > n && !s.entries[n].faulty {
		s.entries[n].text = text
	}
}
