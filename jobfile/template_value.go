package jobfile

import (
	"errors"
	"fmt"
	"strings"
	ast "text/template/parse"
)

// syntax is how a key's value is read, and so how a cell has to be written into it.
type syntax int

const (
	plainText syntax = iota
	quotedWords
	shellCommand
)

var syntaxOf = map[string]syntax{"args": quotedWords, "env": quotedWords, "on_complete": shellCommand, "on_error": shellCommand}

// A value is the text of one key in a template.
type value struct {
	syntax syntax
	parts  []part
}

// A part is literal text, or else a field.
type part struct {
	text  string
	field field
	quote string // the one that is open around the field, if any
}

func compileValue(e entry, columns []string) (*value, error) {
	tree := ast.New("")
	tree.Mode = ast.SkipFuncCheck
	if _, err := tree.Parse(e.text, "", "", map[string]*ast.Tree{}); err != nil {
		return nil, fmt.Errorf("%s; write a field like {{.run}}", strings.TrimPrefix(err.Error(), "template: :1: "))
	}
	v := &value{syntax: syntaxOf[e.key]}
	var before string // the literal text so far, with a letter for each field
	for _, node := range tree.Root.Nodes {
		if literal, ok := node.(*ast.TextNode); ok {
			v.parts = append(v.parts, part{text: string(literal.Text)})
			before += string(literal.Text)
			continue
		}
		f, err := compileField(node, columns)
		if err != nil {
			return nil, err
		}
		quote, err := v.syntax.openQuote(before)
		if err != nil {
			return nil, err
		}
		v.parts = append(v.parts, part{field: f, quote: quote})
		before += "x"
	}
	return v, nil
}

// openQuote returns the quote that is open at the end of text.
func (s syntax) openQuote(text string) (open string, _ error) {
	if s == plainText {
		return "", nil
	}
	var outer []string // a shell starts afresh within $(…) and `…`
	var backquoted bool
	for i := 0; i < len(text); i++ {
		switch c := text[i : i+1]; {
		case c == open:
			open = ""
		case open == "'":
		case i == len(text)-1 && (c == `\` || c == "$" && s == shellCommand):
			return "", errors.New("a field can't follow a " + c + "; a cell is always taken as it is")
		case c == `\`:
			i++
		case open == "" && (c == "'" || c == `"`):
			open = c
		case s != shellCommand:
		case c == "`" && !backquoted, c == "(" && (open == "" || text[i-1] == '$'):
			outer, open, backquoted = append(outer, open), "", backquoted || c == "`"
		case len(outer) > 0 && (c == "`" || c == ")" && open == ""):
			outer, open, backquoted = outer[:len(outer)-1], outer[len(outer)-1], backquoted && c != "`"
		}
	}
	return open, nil
}

// fill writes a row's cells into the value. Among words, a cell steps out of any quote
// and into its own. A shell gets it in a variable, and so never parses it.
func (v *value) fill(cells []string) (string, error) {
	var variables, text []byte
	for i, p := range v.parts {
		if p.field == nil {
			text = append(text, p.text...)
			continue
		}
		cell, err := p.field(cells)
		if err != nil {
			return "", err
		}
		switch v.syntax {
		case plainText:
			text = append(text, cell...)
		case quotedWords:
			text = append(text, p.quote+Quote(cell)+p.quote...)
		case shellCommand:
			variables = fmt.Appendf(variables, "crs_cell%d=%s; ", i, Quote(cell))
			text = fmt.Appendf(text, `%s"${crs_cell%d}"%[1]s`, p.quote, i)
		}
	}
	return string(variables) + string(text), nil
}
