package crsprod

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/production"
	"crs/schema"
)

// listedRow is a row with its cells by column.
type listedRow struct {
	schema.ProductionRow
	Values map[string]string `json:"cells"`
}

const rowFormat = "%-28s %-10s %9s %5s  %-19s  %s"

func printRow(w *bufio.Writer, r listedRow) {
	line := fmt.Sprintf(rowFormat, cli.Safe(r.ID), r.State, r.jobText(), strconv.Itoa(r.Attempt), r.ChangedAt.Format(time.DateTime), cli.Safe(r.note()))
	fmt.Fprintln(w, strings.TrimRight(line, " "))
}

func (r listedRow) note() string {
	if r.Stale && r.Error == "" {
		return "stale"
	}
	return r.Error
}

func (r listedRow) jobText() string {
	if r.Job == 0 {
		return ""
	}
	return fmt.Sprint(r.Job)
}

var number = regexp.MustCompile(`^[+-]?[0-9.]+([eE][+-]?[0-9]+)?$`)

// printCSV puts an apostrophe before each cell that a spreadsheet would take for a formula.
func printCSV(w *bufio.Writer, record []string) {
	for i, cell := range record {
		cell = cli.SafeText(cell)
		if start := strings.TrimSpace(cell); strings.IndexAny(start, "=+-@") == 0 && !number.MatchString(start) {
			cell = "'" + cell
		}
		record[i] = cell
	}
	_ = csv.NewWriter(w).Write(record) // it shares w's buffer, whose Flush reports a failure
}

func (o *statusOptions) listRows(cmd *cobra.Command, _ *cli.Installation, p *production.Production, ids []string) error {
	choice, err := o.choose(cmd, p, ids)
	if err != nil {
		return err
	}
	out, text := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), printRow
	if o.csv {
		printCSV(out, slices.Concat(p.Columns, []string{"crs_state", "crs_job", "crs_tries", "crs_changed", "crs_note"}))
		text = func(w *bufio.Writer, r listedRow) {
			var record []string
			for _, name := range p.Columns {
				record = append(record, r.Values[name])
			}
			printCSV(w, append(record, string(r.State), r.jobText(), strconv.Itoa(r.Attempt), r.ChangedAt.Format(time.RFC3339), r.note()))
		}
	} else if !cli.WantsJSON(cmd) {
		fmt.Fprintf(out, rowFormat+"\n", "ROW", "STATE", "JOB", "TRIES", "SINCE", "NOTE")
	}
	if err := out.Flush(); err != nil {
		return err
	}
	list := cli.NewList(cmd.OutOrStdout(), cli.WantsJSON(cmd), text)
	for page, err := range p.Rows(cmd.Context(), choice) {
		if err != nil {
			return err
		}
		listed := make([]listedRow, len(page))
		for i, r := range page {
			cells, err := p.Cells(r)
			if err != nil {
				return err
			}
			listed[i] = listedRow{r, map[string]string{}}
			for n, name := range p.Columns {
				listed[i].Values[name] = cells[n]
			}
		}
		if err := list.Add(listed...); err != nil {
			return err
		}
	}
	return list.Close()
}
