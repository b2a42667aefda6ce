package jobfile

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"
)

// Command splits Args and Env into words and expands vars in them. It returns the arguments that
// follow Exec, and the NAME=value words of Env alone. Each of those is a variable for the later ones
// and for the arguments.
func (p Program) Command(vars map[string]string) (args, env []string, err error) {
	known := make(map[string]string, len(vars))
	maps.Copy(known, vars)
	expand := func(name, written string) string {
		if value, ok := known[name]; ok {
			return value
		}
		return written
	}
	err = eachWord(p.Env, expand, func(word string) error {
		name, value, err := assignment(word)
		known[name] = value
		env = append(env, word)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("env: %w", err)
	}
	err = eachWord(p.Args, expand, func(word string) error {
		args = append(args, word)
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("args: %w", err)
	}
	return args, env, nil
}

func assignment(word string) (name, value string, err error) {
	name, value, ok := strings.Cut(word, "=")
	if !ok || name == "" || leadingName(name) != name {
		return "", "", fmt.Errorf("%.80q is not NAME=value; put a value with spaces in quotes", word)
	}
	return name, value, nil
}

// An expander gives the text that replaces a variable, which was written as $name or ${name}.
type expander func(name, written string) string

// eachWord visits the words of text, and expands a word only when the one before has been visited.
// It knows a shell's quotes and backslash and no more: a real shell parser would give meaning to
// the #, ;, | and ( that job files pass to their programs as they are.
func eachWord(text string, expand expander, visit func(word string) error) error {
	for {
		if text = strings.TrimLeft(text, " \t"); text == "" {
			return nil
		}
		word, rest, err := cutWord(text, expand)
		if err != nil {
			return err
		}
		if err := visit(word); err != nil {
			return err
		}
		text = rest
	}
}

func cutWord(text string, expand expander) (word, rest string, err error) {
	out := make([]byte, 0, 64)
	var open rune // the quote that is open
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case open != 0 && r == open:
			open = 0
		case open == '\'':
			out = append(out, text[:size]...)
		case r == '$':
			var value string
			value, size = variable(text, expand)
			out = append(out, value...)
		case r == '\\' && len(text) > 1 && (open == 0 || strings.ContainsAny(text[1:2], "$`\"\\")):
			out, size = append(out, text[1]), 2
		case open == '"':
			out = append(out, text[:size]...)
		case r == ' ' || r == '\t':
			return string(out), text, nil
		case r == '\'' || r == '"':
			open = r
		case r == '\\':
			return "", "", errors.New("it ends in a backslash; indent the next line to continue it")
		case r == '“' || r == '‘':
			return "", "", fmt.Errorf("%q is a typographic quote; use a plain one, or put a backslash before it", r)
		default:
			out = append(out, text[:size]...)
		}
		text = text[size:]
	}
	if open != 0 {
		return "", "", fmt.Errorf("a %c quote is never closed; close it, or put a backslash before it", open)
	}
	return string(out), "", nil
}

// variable expands what follows the $ that starts text, and says how many bytes that took.
func variable(text string, expand expander) (value string, size int) {
	if name := leadingName(text[1:]); name != "" {
		size = len("$") + len(name)
		return expand(name, text[:size]), size
	}
	if inner, ok := strings.CutPrefix(text, "${"); ok {
		if name := leadingName(inner); name != "" && strings.HasPrefix(inner[len(name):], "}") {
			size = len("${}") + len(name)
			return expand(name, text[:size]), size
		}
	}
	return "$", 1
}

// leadingName is the variable name that text starts with, if any.
func leadingName(text string) string {
	for i, r := range text {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || !isDigit(r)) {
			return text[:i]
		}
	}
	return text
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// quoteIfNeeded writes word so that, in Program.Args, it is one argument and nothing in it is expanded.
func quoteIfNeeded(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t'\"\\$“‘") {
		return word
	}
	return Quote(word)
}

// Quote makes one word of any text, for a shell or for Program.Args.
func Quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
