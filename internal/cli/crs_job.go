package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crs/internal/spool"
)

// jobOptions are the options of all of crs_job's verbs.
type jobOptions struct {
	insertOptions
	changeOptions
	selector selectorOptions
	lookTo   string
	follow   bool
}

// verb is an option of crs_job that says what to do.
type verb struct {
	name, short, help string
	options           []string // those that go with it, besides -json
	run               func(cmd *cobra.Command, args []string) error
}

func (o *jobOptions) verbs() []verb {
	inserting := []string{"queue", "dry-run", "keep-going"}
	amending := slices.Concat(amendFlags, []string{"force", "verbose"})
	onJobs := func(name, help string, work selectionWork, options ...string) verb {
		return verb{name, "", help, slices.Concat(filterFlags, options, []string{"all"}),
			func(cmd *cobra.Command, args []string) error { return o.selector.run(cmd, args, work) }}
	}
	log := onJobs("log", "print the log of one job", o.log)
	log.options = []string{"follow"}
	look := onJobs("look", "copy the outputs and stdout so far of one running job", o.look)
	look.options = []string{"to", "timeout"}
	return []verb{
		{"create", "c", "create jobs from job files", inserting, o.fromFiles(false)},
		{"insert", "", "create jobs and submit them", slices.Concat(inserting, []string{"wait", "timeout"}), o.fromFiles(true)},
		onJobs("submit", "submit CREATED jobs", o.work(submit), "force", "verbose"),
		onJobs("reset", "take HELD, KILLED and ERROR jobs back to CREATED", o.work(reset), "force", "verbose"),
		onJobs("retry", "reset and submit HELD, KILLED and ERROR jobs", o.retry, amending...),
		onJobs("change", "give jobs another queue or other resources", o.change, amending...),
		onJobs("accept", "make HELD, KILLED and ERROR jobs DONE, if their outputs are in place", o.work(accept), "force", "verbose"),
		onJobs("kill", "stop jobs, and leave them KILLED", o.work(kill), "force", "verbose"),
		onJobs("halt", "stop running jobs, and save their working directories", o.stopping(halt, spool.Halt), "force", "verbose", "timeout"),
		onJobs("restart", "continue HALTED jobs", o.work(restart), "force", "verbose"),
		onJobs("archive", "stop running jobs, and export what exists as NAME.partial", o.stopping(archive, spool.Archive), "force", "verbose", "timeout"),
		onJobs("destroy", "stop jobs and forget them; logs and outputs stay", o.work(destroy), "force", "verbose"),
		onJobs("stat", "list jobs, one to a line", o.stat, "verbose"),
		onJobs("long", "describe jobs", o.long, "verbose"),
		onJobs("print", "the same as -long", o.long, "verbose"),
		onJobs("errors", "group failed jobs by cause and by machine", o.errors, "verbose"),
		onJobs("why", "say what each job waits for", o.why),
		log,
		look,
		{"setup", "", "given ID and DIR: build the working directory and a script, to run a job by hand", nil, o.setup},
		onJobs("wait", "wait for jobs, and fail unless all are DONE", o.wait, "timeout"),
	}
}

// JobCommand is crs_job.
func JobCommand() *cobra.Command {
	o := &jobOptions{}
	verbs := o.verbs()
	cmd := &cobra.Command{
		Use:   "crs_job -VERB [ID...|FILE...]",
		Short: "Create, list, change and wait for jobs",
		Long: "Create, list, change and wait for jobs. Long options take one dash or two.\n\n" + selectorHelp + `
Without a selector, -stat, -long, -errors, -why and -wait take every job; a change needs -all.`,
		Example: `  crs_job -create reco_0001 && crs_job -submit -s CREATED
  crs_job -stat -s error,held -queue high
  crs_job -long 1043
  crs_job -why 1043
  crs_job -errors -queue high
  crs_job -retry -code 50 -memory 8GB
  crs_job -kill -f 1000-1999 -name 'st_physics_*'
  crs_job -log 1042 -follow
  crs_job -wait -queue high -timeout 2h`,
		RunE: func(cmd *cobra.Command, args []string) error {
			v, err := chooseVerb(cmd.Flags(), verbs)
			if err != nil {
				return err
			}
			return v.run(cmd, args)
		},
	}
	cmd.Flags().SortFlags = false
	for _, v := range verbs {
		cmd.Flags().BoolP(v.name, v.short, false, v.help)
	}
	o.selector.register(cmd)
	cmd.Flag("queue").Usage += ". With -create or -insert: put them there"
	o.changeOptions.register(cmd)
	registerAmendFlags(cmd)
	o.insertOptions.register(cmd)
	cmd.Flags().BoolVar(&o.follow, "follow", false, "with -log: print new lines until the job ends")
	cmd.Flags().StringVar(&o.lookTo, "to", "", "with -look: copy into this new `FOLDER`")
	return cmd
}

// chooseVerb finds the verb, and refuses an option that it would ignore: -kill -dry-run must not kill.
func chooseVerb(flags *pflag.FlagSet, verbs []verb) (_ verb, err error) {
	i := slices.IndexFunc(verbs, func(v verb) bool { return flags.Lookup(v.name).Value.String() == "true" })
	if i < 0 {
		var names []string
		for _, v := range verbs {
			names = append(names, "-"+v.name)
		}
		return verb{}, Usagef("say what to do: %s", strings.Join(names, ", "))
	}
	v := verbs[i]
	flags.Visit(func(f *pflag.Flag) {
		if f.Name != v.name && f.Name != "json" && !slices.Contains(v.options, f.Name) {
			err = Usagef("-%s doesn't go with -%s", f.Name, v.name)
		}
	})
	return v, err
}

// fromFiles returns crs_job -create, or with submit, -insert.
func (o *jobOptions) fromFiles(submit bool) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		insert := o.insertOptions
		insert.submit, insert.wait, insert.queue = submit, cmd.Flag("wait").Value.String() == "true", strings.Join(o.selector.queues, ",")
		return insert.run(cmd, args, o.format)
	}
}
