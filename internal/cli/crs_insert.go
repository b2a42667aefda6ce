package cli

import "github.com/spf13/cobra"

// InsertCommand is crs_insert.
func InsertCommand() *cobra.Command {
	var o insertOptions
	var f format
	cmd := &cobra.Command{
		Use:   "crs_insert FILE|FOLDER|-...",
		Short: "Create jobs from job files, and submit them",
		Long: `Create a job from each job file, and submit it. A folder stands for all the job
files below it, and - for a list of names on standard input.

If any file is wrong, all faults are listed and nothing is inserted. A job that
is in CRS already is not created again, so an insert is safe to repeat.`,
		Example: `  crs_insert reco_0001
  crs_insert -dry-run jobs/
  crs_insert -queue high -wait jobs/
  find jobs -name 'reco_*' | crs_insert -keep-going -`,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.submit = true
			return o.run(cmd, args, f)
		},
	}
	cmd.Flags().StringVar(&o.queue, "queue", "", "put the jobs in `QUEUE`, whatever their files say")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "wait for the jobs, and fail unless all are DONE")
	o.register(cmd)
	f.registerJSON(cmd)
	return cmd
}
