package crsprod

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/control"
	"crs/internal/job"
	"crs/internal/production"
	"crs/jobfile"
)

// loadOptions are the options that create and add share.
type loadOptions struct{ production.LoadOptions }

func (o *loadOptions) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show the jobs that would be made, and change nothing")
	cmd.Flags().BoolVar(&o.KeepGoing, "keep-going", false, "take the good rows even if some are bad")
	cmd.Flags().BoolVar(&o.Hold, "hold", false, "leave the rows ONHOLD until crs_prod go")
}

// preview is a row in a dry run.
type preview struct {
	Row   string       `json:"row"`
	State job.State    `json:"state"`
	Job   *jobfile.Job `json:"job,omitempty"`
}

func printPreview(w *bufio.Writer, p preview) {
	fmt.Fprintf(w, "%s: %s\n", cli.Safe(p.Row), p.State)
	if p.Job == nil {
		return
	}
	line := func(words ...string) { fmt.Fprintln(w, "   ", cli.Safe(strings.TrimSpace(strings.Join(words, " ")))) }
	for _, f := range p.Job.Inputs {
		line("input ", f.Store, f.Path)
	}
	for _, program := range p.Job.Programs {
		line("exec  ", program.Exec, program.Args)
	}
	for _, f := range p.Job.Outputs {
		line("output", f.Store, f.Path)
	}
}

func (o *loadOptions) load(cmd *cobra.Command, in *cli.Installation, p *production.Production, table *production.Table) error {
	previews := cli.NewList(cmd.OutOrStdout(), cli.WantsJSON(cmd), printPreview)
	var bar *cli.Progress
	o.CheckNames = in.CheckNames
	o.Note = func(f jobfile.Fault) { fmt.Fprintln(cmd.ErrOrStderr(), cli.Safe(f.String())) }
	o.Preview = func(row string, start job.State, j *jobfile.Job) {
		_ = previews.Add(preview{row, start, j}) // Close reports it
	}
	o.Committed = func(done, total int) {
		if bar == nil {
			bar = cli.NewProgress("inserting", total)
		}
		bar.Set(done)
		_ = control.Wake(in.Config.Home.Run()) // early jobs needn't wait for the last
	}
	n, err := p.Load(cmd.Context(), table, o.LoadOptions)
	if bar != nil {
		bar.Clear()
		in.Wake(cmd)
		if err != nil {
			cli.Warnf(cmd, "stopped part of the way; repeat the command for the other rows")
		}
	}
	switch {
	case err != nil:
		return err
	case o.DryRun:
		err = previews.Close()
		cli.Warnf(cmd, "dry run of %s: %s", p.Name, loadedText(n))
	case n.Refused > 0 && !o.KeepGoing && bar == nil:
		err = fmt.Errorf("%d of %s refused, so nothing was made; mend the faults, or use --keep-going to take the good rows", n.Refused, rows(n.Rows))
	default:
		err = cli.PrintResult(cmd, n, p.Name+": "+loadedText(n))
	}
	if err == nil && n.Refused > 0 {
		return cli.ErrReported
	}
	return err
}

func loadedText(n production.Loaded) string {
	parts := []string{rows(n.Rows)}
	for _, part := range []struct {
		n    int
		what string
	}{
		{n.Queued, "queued"}, {n.OnHold, "on hold"}, {n.Recorded, "recorded as done, unverified"},
		{n.Unchanged, "already there"}, {n.Changed, "changed but not redone"}, {n.Redone, "redone"}, {n.Refused, "refused"},
	} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.n, " ", part.what))
		}
	}
	return strings.Join(parts, "; ")
}
