package crsprod

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/job"
	"crs/internal/production"
	"crs/jobfile"
)

// deleteVerb is a verb that deletes what rows have written.
type deleteVerb struct {
	name, short string
	logs, again bool

	chooser
	force, dryRun bool
}

func deleteCommands() (commands []*cobra.Command) {
	for _, v := range []*deleteVerb{
		{name: "redo", short: "Delete the outputs of rows, and run them again", again: true},
		{name: "wipe", short: "Delete the outputs and the stdout and stderr files of rows, and hold them", logs: true},
		{name: "insp", short: "Delete the outputs of rows, keep their logs for debugging, and hold them"},
	} {
		cmd := &cobra.Command{
			Use:   v.name + " PRODUCTION [ROW...]",
			Short: v.short,
			Long: v.short + `.

A row in the farm is stopped first. An output goes only if the ledger records it as the row's
and it has not changed since. Any other is reported, and its row stays ONHOLD.
A --table is obeyed once for each row, until the file is written again.`,
			RunE: withProduction(v.run),
		}
		v.register(cmd)
		v.guard(cmd)
		cmd.Flags().BoolVarP(&v.force, "force", "f", false, "delete without asking")
		cmd.Flags().BoolVar(&v.dryRun, "dry-run", false, "list every file that would go, and change nothing")
		commands = append(commands, cmd)
	}
	return commands
}

func (v *deleteVerb) run(cmd *cobra.Command, in *cli.Installation, p *production.Production, ids []string) error {
	// The table's time is read before its rows, so that an edit in between makes a new request.
	request, err := v.request(ids)
	if err != nil {
		return err
	}
	choice, err := v.choose(cmd, p, ids)
	if err != nil {
		return err
	}
	r := newDeleteReport(cmd, v.dryRun)
	d := production.Deletion{Production: p, Config: in.Config, Logs: v.logs, Again: v.again, Request: request, Report: r.keep}
	if r.Served, err = d.Plan(cmd.Context(), choice, r.plan); err != nil {
		return err
	}
	r.showPlan()
	if v.dryRun {
		return r.finish("")
	}
	if !v.force && len(r.rows) > 0 {
		if err := cli.Consent(cmd, fmt.Sprintf("Delete these, and %s %s?", v.name, rows(len(r.rows)))); err != nil {
			return err
		}
	}
	if r.Deleted, err = d.Run(cmd.Context(), r.rows); err != nil {
		return fmt.Errorf("%w; repeat the command to finish; any row that it had begun stays %s until then", err, job.OnHold)
	}
	if v.again {
		return r.finish("queued again")
	}
	return r.finish("on hold")
}

// request identifies this verb with this version of the table. Rows that a person types are always obeyed.
func (v *deleteVerb) request(ids []string) (none jobfile.Digest, _ error) {
	if v.table == "" || len(ids) > 0 {
		return none, nil
	}
	info, err := os.Stat(v.table)
	if err != nil {
		return none, err
	}
	sum := sha256.Sum256(fmt.Appendln(nil, v.name, filepath.Base(v.table), info.Size(), info.ModTime().UnixNano()))
	return jobfile.Digest(sum[:len(none)]), nil
}
