package crsctl

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/demo"
	"crs/internal/job"
)

const maxDemoJobs, tourJobs = 10000, 1500

func demoCommand() *cobra.Command {
	var jobs int
	var tour bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a small campaign from simulated tape, in a temporary folder",
		Long: `Run a small campaign with the real commands and daemons, on the embedded database, the
local farm and a simulated tape library. Each job stages a file of electron pairs and
looks for J/psi decays in it; every output and log is then checked. It all happens in a
temporary folder, never in your own $CRS_HOME, and nothing is left behind.

With --monitor, run slower productions in its place, with a few things gone wrong, print
the address of the web monitor, and stay up until Ctrl-C.`,
		Example: "  crsctl demo\n  crsctl demo --jobs 2000\n  crsctl demo --monitor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if jobs < 1 || jobs > maxDemoJobs {
				return cli.Usagef("--jobs must be from 1 to %d", maxDemoJobs)
			}
			if tour && !cmd.Flags().Changed("jobs") {
				jobs = tourJobs
			}
			return runDemo(cmd, jobs, tour)
		},
	}
	cmd.Flags().IntVar(&jobs, "jobs", 300, "how many jobs to run")
	cmd.Flags().BoolVar(&tour, "monitor", false, "stay up with the web monitor, for a look around")
	cmd.AddCommand(&cobra.Command{
		Use:    "reconstruct INPUT OUTPUT",
		Hidden: true, // the demo's jobs run it
		Args:   cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return demo.Reconstruct(args[0], args[1], cmd.OutOrStdout())
		},
	})
	withJSON(cmd).MarkFlagsMutuallyExclusive("monitor", jsonFlag)
	return cmd
}

func runDemo(cmd *cobra.Command, jobs int, tour bool) error {
	bin, err := programs()
	if err != nil {
		return err
	}
	// Neither a second Ctrl-C nor a closed terminal may cut the cleaning up short.
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	view := &demoView{out: cmd.ErrOrStderr(), jobs: jobs, live: cli.IsTerminal(os.Stderr)}
	if tour {
		return demo.Tour(ctx, bin, jobs, view, func(link, home string) {
			fmt.Fprintf(cmd.OutOrStdout(), "\nOpen %s\nThe commands work on it with CRS_HOME=%s. Ctrl-C ends it, and removes it all.\n", link, cli.Safe(home))
		})
	}
	summary, err := demo.Run(ctx, bin, jobs, view)
	view.endBar()
	if err != nil {
		return err
	}
	return show(cmd, demoReport{summary, bin})
}

// demoView shows the campaign as a bar on a terminal, and otherwise as a line now and then.
type demoView struct {
	out  io.Writer
	jobs int
	live bool

	drawn   bool      // the cursor is on the bar's line
	printed time.Time // the last plain line
}

func (v *demoView) Step(text string) {
	v.endBar()
	fmt.Fprintln(v.out, cli.Safe(text))
}

func (v *demoView) States(counts job.Counts) {
	var states []string
	for _, state := range job.States {
		if counts[state] > 0 {
			states = append(states, fmt.Sprint(counts[state], " ", state))
		}
	}
	text := strings.Join(states, "  ")
	if v.live {
		const width = 20
		full := width * counts[job.Done] / v.jobs
		// The line is cut at the terminal's edge rather than wrapped, or it could not be drawn over.
		fmt.Fprintf(v.out, "\r\x1b[K\x1b[?7l  %s%s %s\x1b[?7h", strings.Repeat("█", full), strings.Repeat("░", width-full), text)
		v.drawn = true
	} else if time.Since(v.printed) > 2*time.Second || counts[job.Done] == v.jobs {
		fmt.Fprintln(v.out, " ", text)
		v.printed = time.Now()
	}
}

func (v *demoView) endBar() {
	if v.drawn {
		fmt.Fprintln(v.out)
		v.drawn = false
	}
}

type demoReport struct {
	demo.Summary
	bin string
}

func (r demoReport) print(w io.Writer) {
	fmt.Fprintf(w, `
%s in %.1f s, with every output and log as it should be.
%d tape mounts for %d tapes; %d J/psi candidates in %d events.

Next, run a job of your own, in %s:
  export PATH="%s:$PATH"
  crsctl start
  crs_insert --wait "%s"
  crs_job -stat
`, green.paint(fmt.Sprint(r.Jobs, " jobs DONE")), r.Seconds, r.Mounts, r.Tapes, r.Candidates, r.Events,
		cli.Safe(cmp.Or(os.Getenv("CRS_HOME"), "~/crs")), cli.Safe(r.bin), cli.Safe(exampleJob(r.bin)))
}

// exampleJob finds hello.job from the programs' folder, in a checkout or else where make install puts it.
func exampleJob(bin string) string {
	inCheckout := filepath.Join(bin, "../examples/hello.job")
	if _, err := os.Stat(inCheckout); err == nil {
		return inCheckout
	}
	return filepath.Join(bin, "../share/doc/crs/examples/hello.job")
}
