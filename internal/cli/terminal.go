package cli

import (
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// IsTerminal reports whether a person is at the other end of f.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Safe makes users' text fit for one line of output. What a terminal would act
// on or hide is written as an escape, such as \n or \x1b.
func Safe(text string) string { return escape(text, "") }

// SafeText is Safe for running text: it keeps newlines and tabs.
func SafeText(text string) string { return escape(text, "\n\t") }

func escape(text, keep string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		letter := text[:size]
		if r == utf8.RuneError || !strconv.IsGraphic(r) && !strings.ContainsRune(keep, r) {
			letter = strings.Trim(strconv.Quote(letter), `"`)
		}
		safe.WriteString(letter)
		text = text[size:]
	}
	return safe.String()
}
