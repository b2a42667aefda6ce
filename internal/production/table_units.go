package production

import (
	"errors"
	"regexp"
	"slices"
)

var (
	numberLike = regexp.MustCompile(`^[-+]?[0-9][-+0-9.,eE]*$`)
	// noID is what stands under the first column's name in a row of units, or in a rule.
	noID = regexp.MustCompile(`^([-=_–]+|\[.*\]|\(.*\))$`)

	errUnits = errors.New("this looks like units or more of the header, not a row; put a # before it or, if it is a row, move it further down")
)

// unitsLine returns the line of the first row if that seems to describe the columns, and otherwise 0.
// Nothing tells for certain, so it is neither run nor dropped.
func (t *Table) unitsLine() int {
	rows := t.sample(t.separator, t.headerLine)
	if len(rows) < 2 || t.headerLine == 0 {
		return 0
	}
	first, rest := rows[0].Cells, rows[1:]
	id := max(slices.IndexFunc(t.names, func(name string) bool { return name != "" }), 0)
	inRest := func(column int, matches func(string) bool) (n int) {
		for _, r := range rest {
			if column < len(r.Cells) && matches(r.Cells[column]) {
				n++
			}
		}
		return n
	}
	if id >= len(first) || t.repeatsHeader(first) || valueIn(first) != nil {
		return 0
	}
	var aboveNumbers []int // the columns in which it alone has a word
	for column, cell := range first {
		if cell != "" && inRest(column, numberLike.MatchString) == len(rest) {
			aboveNumbers = append(aboveNumbers, column)
		}
	}
	// One word, such as "auto", may well be a value, unless the row lacks an id like the others'.
	lacksID := first[id] == "" || slices.Contains(aboveNumbers, id)
	if noID.MatchString(first[id]) && inRest(id, noID.MatchString) == 0 || len(aboveNumbers) > 1 || len(aboveNumbers) == 1 && lacksID {
		return rows[0].Line
	}
	return 0
}
