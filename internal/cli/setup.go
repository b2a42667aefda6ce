package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"crs/internal/runner"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/jobfile"
)

// setup is crs_job -setup.
func (o *jobOptions) setup(cmd *cobra.Command, args []string) error {
	if len(args) != 2 {
		return Usagef("-setup takes the id of one job, and a new folder")
	}
	return o.selector.run(cmd, args[:1], func(cmd *cobra.Command, in *Installation, s *selection) error {
		d, err := s.oneJob(cmd, in.DB, "setup")
		if err != nil {
			return err
		}
		dir, err := emptyFolder(args[1])
		if err != nil {
			return err
		}
		spec := spool.Spec{Attempt: attemptOf(d.Job), Name: d.Name, Job: *d.Description, Stores: map[string]storage.Config{}}
		for _, f := range slices.Concat(spec.Job.Inputs, []jobfile.File{{Store: jobfile.Local}, {Store: jobfile.Unix}}) {
			if store, ok := in.Config.Stores[f.Store]; ok {
				spec.Stores[f.Store] = store
			}
		}
		script, err := runner.SetUp(cmd.Context(), spec, dir)
		if err != nil {
			return fmt.Errorf("job %d is not set up: %w", d.ID, err)
		}
		return printPath(cmd, d.ID, script)
	})
}
