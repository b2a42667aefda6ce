package crsctl

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/jobfile"
	"crs/stager/sim"
	"crs/submitd"
)

const defaultDrives, defaultJobTime = 12, time.Hour

// forecast is what crsctl plan shows.
type forecast struct {
	Jobs     int     `json:"jobs"`
	Paused   int     `json:"paused_jobs"`
	Files    int     `json:"files"`
	Unplaced int     `json:"files_without_position"`
	Unsized  int     `json:"files_without_size"`
	Tapes    int     `json:"tapes"`
	Mounts   int     `json:"mounts"`
	Bytes    int64   `json:"bytes"`
	Seconds  float64 `json:"seconds"`

	Order      string           `json:"order"`
	Window     assumed[int]     `json:"window_files"`
	Drives     assumed[int]     `json:"drives"`
	Slots      assumed[int]     `json:"slots"`
	JobSeconds assumed[float64] `json:"job_seconds"`
}

// assumed is a figure that the model is given, and where it came from.
type assumed[T int | float64] struct {
	Value T      `json:"value"`
	From  string `json:"from"`
}

func planCommand() *cobra.Command {
	var f forecast
	var jobTime string
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Forecast the backlog: tapes, mounts, bytes and time to finish",
		Long: `Play the waiting jobs through the stage planner, against a model of an LTO-8 library
and a farm. It changes nothing, and works while submitd is down.`,
		Example: "  crsctl plan\n  crsctl plan --drives 6 --slots 2000 --job-time 3h\n  crsctl plan --order crs --window 5000",
		Args:    cobra.NoArgs,
		RunE: cli.WithInstallation(func(cmd *cobra.Command, in *cli.Installation, _ []string) error {
			if err := f.assume(cmd, in, jobTime); err != nil {
				return err
			}
			cfg := *in.Config
			cfg.Staging.Order, cfg.Staging.WindowFiles = f.Order, f.Window.Value
			site := sim.Site{Drives: f.Drives.Value, Slots: f.Slots.Value, JobTime: seconds(f.JobSeconds.Value)}
			o, err := submitd.Forecast(cmd.Context(), &cfg, in.DB, site, time.Now())
			if err != nil {
				return err
			}
			f.Jobs, f.Paused, f.Files, f.Unplaced, f.Unsized = o.Jobs, o.Paused, o.Files, o.Unplaced, o.Unsized
			f.Tapes, f.Mounts, f.Bytes, f.Seconds = o.Tapes, o.Mounts, o.Bytes, o.Duration.Seconds()
			return show(cmd, f)
		}),
	}
	cmd.Flags().IntVar(&f.Drives.Value, "drives", defaultDrives, "tape drives that CRS can keep busy")
	cmd.Flags().IntVar(&f.Slots.Value, "slots", 0, "jobs that run at once (default farm.slots, or the farm's cores)")
	cmd.Flags().StringVar(&jobTime, "job-time", "", "the `TIME` that a job takes (default that of recent attempts, or 1h)")
	cmd.Flags().IntVar(&f.Window.Value, "window", 0, "files in the staging window (default staging.window_files)")
	cmd.Flags().StringVar(&f.Order, "order", "", "the `ORDER` of staging, tape or crs (default staging.order)")
	return withJSON(cmd)
}

// maxDrives and maxSlots are far above any site's, and bound the model's memory.
const maxDrives, maxSlots = 1000, 10_000_000

// assume checks the options, and fills in those that were left out.
func (f *forecast) assume(cmd *cobra.Command, in *cli.Installation, jobTime string) (err error) {
	f.Order, f.Window.From, f.Drives.From, f.Slots.From = strings.ToLower(f.Order), "--window", "the default", "--slots"
	if !cmd.Flags().Changed("order") {
		f.Order = in.Config.Staging.Order
	}
	if !cmd.Flags().Changed("window") {
		f.Window = assumed[int]{in.Config.Staging.WindowFiles, "staging.window_files"}
	}
	if cmd.Flags().Changed("drives") {
		f.Drives.From = "--drives"
	}
	if !cmd.Flags().Changed("slots") {
		if f.Slots, err = usualSlots(cmd.Context(), in); err != nil {
			return fmt.Errorf("count the farm's cores: %w; give --slots instead", err)
		}
	}
	switch {
	case f.Order != "tape" && f.Order != "crs":
		return cli.Usagef("--order must be tape or crs")
	case f.Window.Value < 1:
		return cli.Usagef("--window must be at least 1")
	case f.Drives.Value < 1 || f.Drives.Value > maxDrives:
		return cli.Usagef("--drives must be from 1 to %d", maxDrives)
	case f.Slots.Value < 1 || f.Slots.Value > maxSlots:
		if cmd.Flags().Changed("slots") {
			return cli.Usagef("--slots must be from 1 to %d", maxSlots)
		}
		return cli.Usagef("cannot forecast with %d slots (%s); give --slots, from 1 to %d", f.Slots.Value, f.Slots.From, maxSlots)
	case !cmd.Flags().Changed("job-time"):
		f.JobSeconds, err = usualJobTime(cmd.Context(), in)
		return err
	}
	d, err := jobfile.ParseDuration(jobTime)
	if err != nil {
		return cli.Usagef("--job-time %v", err)
	}
	f.JobSeconds = assumed[float64]{d.Seconds(), "--job-time"}
	return nil
}

func usualSlots(ctx context.Context, in *cli.Installation) (assumed[int], error) {
	if n := in.Config.Farm.Slots; n > 0 {
		return assumed[int]{n, "farm.slots"}, nil
	}
	_, slots, err := openFarm(ctx, in)
	return assumed[int]{slots.Total, "the farm's cores"}, err
}

func usualJobTime(ctx context.Context, in *cli.Installation) (assumed[float64], error) {
	mean, n, err := in.DB.RecentJobTime(ctx)
	if n == 0 {
		return assumed[float64]{defaultJobTime.Seconds(), "the default"}, err
	}
	return assumed[float64]{mean.Seconds(), fmt.Sprintf("recent attempts, the mean of %d", n)}, err
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// partial words a total that leaves out some files.
func partial(total string, positive bool, leftOut int) string {
	switch {
	case leftOut == 0:
		return total
	case positive:
		return "at least " + total
	}
	return "unknown"
}

func (f forecast) print(w io.Writer) {
	fmt.Fprintf(w, "Jobs            %d\n", f.Jobs)
	fmt.Fprintf(w, "Files           %d, of which %d have no known position\n", f.Files, f.Unplaced)
	fmt.Fprintf(w, "Tapes           %s\n", partial(fmt.Sprint(f.Tapes), f.Tapes > 0, f.Unplaced))
	fmt.Fprintf(w, "Mounts          %d\n", f.Mounts)
	fmt.Fprintf(w, "Bytes           %s\n", partial(humanize.IBytes(uint64(f.Bytes)), f.Bytes > 0, f.Unsized))
	fmt.Fprintf(w, "Time to finish  %s\n\n", seconds(f.Seconds).Round(time.Second))
	fmt.Fprintf(w, "This is a model of an LTO-8 library that nobody else uses, with the order %q and:\n", f.Order)
	fmt.Fprintf(w, "  window    %d (%s)\n", f.Window.Value, f.Window.From)
	fmt.Fprintf(w, "  drives    %d (%s)\n  slots     %d (%s)\n", f.Drives.Value, f.Drives.From, f.Slots.Value, f.Slots.From)
	fmt.Fprintf(w, "  job time  %s (%s)\n", seconds(f.JobSeconds.Value).Round(time.Second), f.JobSeconds.From)
	if f.Unplaced > 0 {
		fmt.Fprintln(w, "Files without a position make the mounts and the time a rough guess. submitd locates them while it runs, if the tape system tells.")
	}
	if f.Paused > 0 {
		fmt.Fprintf(w, "Jobs in paused queues are left out: %d.\n", f.Paused)
	}
}
