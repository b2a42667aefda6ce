package jobfile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	ast "text/template/parse"
)

// A field gives the text of one {{…}} for a row.
type field func(cells []string) (string, error)

// A function works on its last argument, so that it can also follow a |.
type function struct {
	usage string
	apply func(args []string) (string, error)
}

func pathFunction(name string, f func(string) string) function {
	return function{name + " TEXT", func(args []string) (string, error) {
		if args[0] == "" { // which package path takes for "."
			return "", nil
		}
		return f(args[0]), nil
	}}
}

var functions = map[string]function{
	"base":    pathFunction("base", path.Base),
	"dir":     pathFunction("dir", path.Dir),
	"ext":     pathFunction("ext", path.Ext),
	"stem":    pathFunction("stem", func(p string) string { return strings.TrimSuffix(path.Base(p), path.Ext(p)) }),
	"substr":  {"substr FROM TO TEXT", substring},
	"replace": {"replace OLD NEW TEXT", func(args []string) (string, error) { return strings.ReplaceAll(args[2], args[0], args[1]), nil }},
}

func substring(args []string) (string, error) {
	from, okFrom := index(args[0])
	to, okTo := index(args[1])
	letters := []rune(args[2])
	if !okFrom || !okTo || from > to || to > len(letters) {
		return "", fmt.Errorf("substr %s %s does not lie within the %d letters of %.80q", args[0], args[1], len(letters), args[2])
	}
	return string(letters[from:to]), nil
}

func constant(text string) field { return func([]string) (string, error) { return text, nil } }

func compileField(node ast.Node, columns []string) (field, error) {
	switch n := node.(type) {
	case *ast.StringNode:
		return constant(n.Text), nil
	case *ast.NumberNode:
		return constant(n.Text), nil
	case *ast.FieldNode:
		return compileColumn(strings.Join(n.Ident, "."), columns)
	case *ast.ActionNode:
		return compileField(n.Pipe, columns)
	case *ast.IdentifierNode:
		return compileCall([]ast.Node{n}, nil, columns)
	case *ast.PipeNode:
		if len(n.Decl) == 0 {
			return compilePipe(n.Cmds, columns)
		}
	}
	return nil, fmt.Errorf("%.80q is not supported; a field holds a column, as in {{.run}}, or a function of one", node)
}

func compileColumn(name string, columns []string) (field, error) {
	at := slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, name) })
	if at < 0 {
		return nil, fmt.Errorf("the table has no column %q; %s", name, Advice(strings.ToLower(name), columns))
	}
	return func(cells []string) (string, error) { return cells[at], nil }, nil
}

func compilePipe(commands []*ast.CommandNode, columns []string) (f field, err error) {
	for _, c := range commands {
		if f == nil && len(c.Args) == 1 {
			f, err = compileField(c.Args[0], columns)
		} else {
			f, err = compileCall(c.Args, f, columns)
		}
		if err != nil {
			return nil, err
		}
	}
	return f, nil
}

// compileCall compiles a function's name and its arguments, the last of which may come through a pipe.
func compileCall(words []ast.Node, piped field, columns []string) (field, error) {
	name := words[0].String()
	f, known := functions[name]
	switch {
	case !known && containsFold(columns, name):
		return nil, fmt.Errorf("a column needs a dot, as in {{.%s}}", name)
	case !known:
		return nil, fmt.Errorf("there is no function %.80q; %s", name, Advice(name, slices.Sorted(maps.Keys(functions))))
	}
	var args []field
	for _, word := range words[1:] {
		arg, err := compileField(word, columns)
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	if piped != nil {
		args = append(args, piped)
	}
	if len(args) != strings.Count(f.usage, " ") {
		return nil, fmt.Errorf("%s has the wrong number of arguments; write {{%s}}", name, f.usage)
	}
	return func(cells []string) (_ string, err error) {
		texts := make([]string, len(args))
		for i, arg := range args {
			if texts[i], err = arg(cells); err != nil {
				return "", err
			}
		}
		return f.apply(texts)
	}, nil
}
