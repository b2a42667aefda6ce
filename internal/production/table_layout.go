package production

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	sampleRows = 50 // The layout is judged by this many rows,
	titleRows  = 10 // and the header is among the first of them.
)

var (
	// separators are in order of preference: a table with semicolons may have decimal commas.
	separators    = []string{"\t", ";", ",", spaces}
	separatorLine = regexp.MustCompile(`^(?i:sep)=([\t;,|])`)
	valueLike     = regexp.MustCompile(`^[-+]?[0-9][-+0-9.,:e]*$|^/`)

	errNoHeader = errors.New("this looks like a row, not a header; add a header that names the columns (without a #), or give --columns")
)

// layout says how a file's lines make a table.
type layout struct {
	separator  string
	headerLine int      // The rows come after this line.
	names      []string // A column without a name must be empty.
	headless   bool     // The names are the user's, so rows may be of any length.
}

// findLayout picks the separator and the header that most of the first rows agree with.
func (t *Table) findLayout(columns []string) error {
	candidates, declared := separators, 0
	for first, err := range t.records("\n") {
		if err != nil {
			return err
		}
		if match := separatorLine.FindStringSubmatch(first.Cells[0] + "\t"); match != nil {
			candidates, declared = match[1:], first.Line
		}
		break
	}
	best := -1
	for _, separator := range candidates {
		rows := t.sample(separator, declared)
		found, score := headed(separator, rows)
		if len(columns) > 0 {
			found, score = headless(separator, rows, columns)
		}
		if score > best {
			t.layout, best = found, score
		}
	}
	t.headerLine = max(t.headerLine, declared)
	if best < 0 { // There is one column, or no header.
		rows := t.sample(",", declared)
		if len(rows) == 0 {
			return fmt.Errorf("%s: the table is empty; it needs a header that names its columns, or --columns", t.file.Name())
		}
		t.layout = layout{separator: ",", headerLine: rows[0].Line, names: columnNames(rows[0].Cells)}
		if valueIn(strings.FieldsFunc(rows[0].Cells[0], func(r rune) bool { return strings.ContainsRune(spaces+";", r) })) != nil {
			return t.errorAt(t.headerLine, errNoHeader)
		}
	}
	if t.headless {
		if slices.Contains(t.names, "") {
			return errors.New("--columns: a name is empty")
		}
		return repeatedName(t.names)
	}
	if err := cmp.Or(valueIn(t.names), repeatedName(t.names)); err != nil {
		return t.errorAt(t.headerLine, err)
	}
	return nil
}

// sample returns the first rows after a line. It stops at an error, which Rows will meet again.
func (t *Table) sample(separator string, after int) (rows []Row) {
	for row, err := range t.records(separator) {
		if err != nil || len(rows) == sampleRows {
			break
		}
		if row.Line > after {
			rows = append(rows, row)
		}
	}
	return rows
}

// headed finds the header of several columns that most rows fit. The score is -1 if there is none.
func headed(separator string, rows []Row) (best layout, score int) {
	score = -1
	for i, header := range rows[:min(len(rows), titleRows)] {
		l := layout{separator: separator, headerLine: header.Line, names: columnNames(header.Cells)}
		if len(header.Cells) < 2 || valueIn(l.names) != nil || splitWrongly(separator, header.Cells) {
			continue
		}
		fit, several := 0, len(rows) == 1
		for _, row := range rows[i+1:] {
			several = several || len(row.Cells) > 1
			if _, err := l.arrange(row.Cells); err == nil && !splitWrongly(separator, row.Cells[:1]) {
				fit++
			}
		}
		if several && fit > score {
			best, score = l, fit
		}
	}
	return best, score
}

// splitWrongly reports whether cells that were split at spaces have another separator in them.
func splitWrongly(separator string, cells []string) bool {
	return separator == spaces && strings.ContainsAny(strings.Join(cells, ""), ",;")
}

// headless scores a separator by how many of the named columns it fills.
func headless(separator string, rows []Row, columns []string) (l layout, score int) {
	l = layout{separator: separator, headless: true}
	for _, column := range columns {
		l.names = append(l.names, columnName(column))
	}
	for i, row := range rows {
		score += min(len(row.Cells), max(len(columns), 2))
		// Below a title there may be a header after all.
		if i < titleRows && l.headerLine == 0 && l.repeatsHeader(row.Cells) && (i == 0 || filled(rows[i-1].Cells) != filled(row.Cells)) {
			l.headerLine = row.Line
		}
	}
	return l, score
}

// repeatsHeader reports whether a row only names the columns, as happens when tables are joined.
func (l layout) repeatsHeader(cells []string) bool {
	return len(cells) >= len(l.names) && slices.EqualFunc(cells[:len(l.names)], l.names,
		func(cell, name string) bool { return columnName(cell) == name })
}

// arrange returns a cell for each named column.
func (l layout) arrange(cells []string) ([]string, error) {
	if l.headless {
		row := make([]string, len(l.names))
		copy(row, cells)
		return row, nil
	}
	if len(cells) < len(l.names) {
		return nil, fmt.Errorf(`the row has %d of the %d cells that the header in line %d names; write an empty cell as ""`,
			len(cells), len(l.names), l.headerLine)
	}
	row := make([]string, 0, len(l.names))
	for i, cell := range cells {
		if i < len(l.names) && l.names[i] != "" {
			row = append(row, cell)
		} else if cell != "" {
			return nil, fmt.Errorf("cell %d, %q, has no name in the header in line %d; name its column, or quote a cell that holds the separator",
				i+1, cell, l.headerLine)
		}
	}
	return row, nil
}

func columnName(cell string) string {
	return strings.ToLower(strings.Join(strings.Fields(cell), "_"))
}

func columnNames(header []string) []string {
	names := make([]string, filled(header))
	for i := range names {
		names[i] = columnName(header[i])
	}
	return names
}

func valueIn(names []string) error {
	if slices.ContainsFunc(names, valueLike.MatchString) {
		return errNoHeader
	}
	return nil
}

func repeatedName(names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if name != "" && seen[name] {
			return fmt.Errorf("two columns are named %q; rename one, or give --columns if the table has no header", name)
		}
		seen[name] = true
	}
	return nil
}
