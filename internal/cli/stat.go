package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

// hideStates keeps a grep for a state from matching a job's name.
var hideStates = lowering(job.States...)

// stat is crs_job -stat.
func (f *format) stat(cmd *cobra.Command, in *Installation, s *selection) error {
	s.brief = !f.json && !f.verbose
	out := NewList(cmd.OutOrStdout(), f.json, f.printStat)
	return list(cmd, in.DB, s, out, func(page []schema.Job) error { return out.Add(page...) })
}

func (f *format) printStat(w *bufio.Writer, j schema.Job) {
	rest := j.Name
	if f.verbose {
		rest = fmt.Sprintf("%s  tries %d  code %-2d  %s  %s  %s  %s  %s", j.ChangedAt.Format(time.DateTime), j.Attempt, j.Code,
			cmp.Or(j.Machine, "-"), cmp.Or(j.Owner, "-"), cmp.Or(j.Project, "-"), cmp.Or(j.Production, "-"), j.Name)
	}
	fmt.Fprintf(w, "%d: %-10s %-8s %s\n", j.ID, j.State, j.Queue, hideStates.Replace(Safe(rest)))
}
