package production

import (
	"fmt"
	"iter"
	"os"
	"slices"
)

// Table is a file of rows: CSV, TSV, or columns split by spaces.
type Table struct {
	// Columns are the columns' names, in lower case and with underscores for spaces.
	Columns []string

	file *os.File
	layout
}

// Row is one row of a table. It has a cell for each column.
type Row struct {
	Line  int
	Cells []string
}

// OpenTable opens a table and finds its columns. Those of a table without a header are named by columns:
// its rows may have further cells, which are dropped, or lack the last ones, which are then empty.
func OpenTable(path string, columns []string) (*Table, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: a table is read more than once, so it must be a plain file, not a folder or a pipe", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	t := &Table{file: file}
	if err := t.findLayout(columns); err != nil {
		_ = file.Close() // It was only read.
		return nil, err
	}
	t.Columns = slices.DeleteFunc(slices.Clone(t.names), isEmpty)
	return t, nil
}

// Close closes the table's file.
func (t *Table) Close() error { return t.file.Close() }

// Rows reads the rows, from the start each time. It ends at the first error.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		units := t.unitsLine()
		for record, err := range t.records(t.separator) {
			if err == nil {
				if record.Line <= t.headerLine || t.repeatsHeader(record.Cells) {
					continue
				}
				if record.Line == units {
					err = t.errorAt(units, errUnits)
				} else if record.Cells, err = t.arrange(record.Cells); err != nil {
					err = t.errorAt(record.Line, err)
				}
			}
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

func (t *Table) errorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", t.file.Name(), line, err)
}

func isEmpty(cell string) bool { return cell == "" }
