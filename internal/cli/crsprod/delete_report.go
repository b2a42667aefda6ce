package crsprod

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/job"
	"crs/internal/production"
	"crs/schema"
)

// shownFiles is how many files are listed before a question.
const shownFiles = 20

// deleteReport tells what a deletion is about to do, and then what it did.
type deleteReport struct {
	production.Deleted
	Served  int                 `json:"already"` // rows for which the table has been obeyed before
	Planned []production.Doomed `json:"planned,omitempty"`
	Kept    []string            `json:"kept"`

	cmd           *cobra.Command
	dryRun        bool
	rows          []string
	files, inFarm int
	bytes         uint64
}

func newDeleteReport(cmd *cobra.Command, dryRun bool) *deleteReport {
	return &deleteReport{Kept: []string{}, cmd: cmd, dryRun: dryRun}
}

func (r *deleteReport) printf(format string, args ...any) {
	if !cli.WantsJSON(r.cmd) {
		fmt.Fprintln(r.cmd.OutOrStdout(), cli.Safe(fmt.Sprintf(format, args...)))
	}
}

func (r *deleteReport) plan(row schema.ProductionRow, files []production.Doomed) {
	if r.rows = append(r.rows, row.ID); row.State.In(job.InFarm) {
		r.inFarm++
	}
	for _, f := range files {
		r.files, r.bytes = r.files+1, r.bytes+uint64(f.Size)
		if r.dryRun || r.files <= shownFiles {
			r.printf("%s", doomedText(f))
		}
	}
	if r.dryRun && cli.WantsJSON(r.cmd) {
		r.Planned = append(r.Planned, files...)
	}
}

func doomedText(f production.Doomed) string {
	return fmt.Sprintf("%s: %s %s (%s)", f.Row, f.Store, f.Path, humanize.Bytes(uint64(f.Size)))
}

func (r *deleteReport) showPlan() {
	if !r.dryRun && r.files > shownFiles {
		r.printf("and %d more, which --dry-run lists", r.files-shownFiles)
	}
	if r.Served > 0 {
		r.printf("%s already done for this table; touch the file to do it again", rows(r.Served))
	}
	if len(r.rows) > 0 {
		r.printf("To delete: %s (%s) of %s", cli.Counted(r.files, "file"), humanize.Bytes(r.bytes), rows(len(r.rows)))
	}
	if r.files > 0 {
		r.printf("Any of these that has changed since its row wrote it will be kept")
	}
	if r.inFarm > 0 {
		r.printf("To stop first: %s in the farm, with whatever is written by then", rows(r.inFarm))
	}
}

func (r *deleteReport) keep(problem string) {
	r.Kept = append(r.Kept, problem)
	cli.Warnf(r.cmd, "%s", problem)
}

// finish prints the result, in which the rows are now as outcome says. It fails if anything was kept.
func (r *deleteReport) finish(outcome string) error {
	if cli.WantsJSON(r.cmd) {
		if err := cli.PrintJSON(r.cmd.OutOrStdout(), r); err != nil {
			return err
		}
	}
	if !r.dryRun {
		r.printf("%s deleted; %s %s", cli.Counted(r.Files, "file"), rows(len(r.Finished)), outcome)
	}
	if r.Stale > 0 {
		r.printf("Now stale, as made from those files: %s", cli.Counted(r.Stale, "job"))
	}
	if len(r.Kept) > 0 {
		return fmt.Errorf("%s not finished; see to what was kept, then repeat the command", english.Plural(len(r.rows)-len(r.Finished), "row is", "rows are"))
	}
	return nil
}
