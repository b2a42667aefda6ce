package production

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	stdunicode "unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxRowBytes = 1 << 20

// spaces, as a separator, stands for any run of spaces and tabs.
const spaces = " \t"

var (
	errOpenQuote = errors.New(`a quote is never closed; write a quote inside a quoted cell as ""`)
	errLongRow   = errors.New("the row is longer than 1 MiB, which is the limit")
	errNotText   = errors.New("this is not UTF-8 text; save the table as CSV in UTF-8")
)

// records splits the file into cells, leaving out comments and empty rows. It ends at the first error.
// encoding/csv won't do: it knows neither runs of spaces nor padding after a quote.
func (t *Table) records(separator string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(io.NewSectionReader(t.file, 0, math.MaxInt64), unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, maxRowBytes)
		lines.Split(scanLine)
		fail := func(line int, err error) { yield(Row{}, t.errorAt(line, err)) }
		line := 1
		for ; lines.Scan(); line++ {
			// Tables joined with cat have a byte order mark in the middle.
			text, first := strings.TrimPrefix(lines.Text(), "\ufeff"), line
			if strings.HasPrefix(strings.TrimSpace(text), "#") {
				continue
			}
			cells, err := split(text, separator)
			for more := 0; errors.Is(err, errOpenQuote) && more < 100 && len(text) < maxRowBytes && lines.Scan(); more++ {
				line++
				text += "\n" + lines.Text()
				cells, err = split(text, separator)
			}
			if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
				err = errNotText
			}
			if err != nil {
				fail(first, err)
				return
			}
			if filled(cells) > 0 && !yield(Row{Line: first, Cells: cells}, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			fail(line, errLongRow)
		} else if err != nil {
			fail(line, err)
		}
	}
}

// scanLine is bufio.ScanLines that also takes a lone CR, as in Excel's "Macintosh CSV", for the end of a line.
func scanLine(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexAny(data, "\r\n"); i >= 0 && i+1 < len(data) && data[i] == '\r' && data[i+1] != '\n' {
		return i + 1, data[:i], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// split returns the cells of a row, without their quotes and padding.
func split(text, separator string) ([]string, error) {
	isPadding := func(r rune) bool {
		return stdunicode.IsSpace(r) && !strings.ContainsRune(separator, r)
	}
	var cells []string
	for more := true; more; {
		if separator == spaces {
			if text = strings.TrimSpace(text); text == "" || strings.HasPrefix(text, "# ") {
				break
			}
		}
		quoted, rest, err := unquote(strings.TrimLeftFunc(text, isPadding))
		if err != nil {
			return nil, err
		}
		end := strings.IndexAny(rest, separator)
		if more = end >= 0; more {
			rest, text = rest[:end], rest[end+1:]
		}
		cells = append(cells, strings.TrimSpace(quoted+rest))
	}
	return cells, nil
}

// unquote returns what stands in quotes at the start of text, if anything does, and the rest.
func unquote(text string) (quoted, rest string, err error) {
	if !strings.HasPrefix(text, `"`) {
		return "", text, nil
	}
	for i := 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `""`) {
			i++
		} else if text[i] == '"' {
			return strings.ReplaceAll(text[1:i], `""`, `"`), text[i+1:], nil
		}
	}
	return "", "", errOpenQuote
}

// filled counts the cells up to the last that is not empty.
func filled(cells []string) int {
	for i, cell := range slices.Backward(cells) {
		if cell != "" {
			return i + 1
		}
	}
	return 0
}
