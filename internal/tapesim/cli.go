package tapesim

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"crs/internal/version"
	"crs/jobfile"
)

// Main runs the tapesim command, and returns its exit code.
func Main(args []string) int {
	exit := 0
	root := Command(&exit)
	root.Version = version.String()
	root.SetArgs(args)
	if root.Execute() != nil {
		return 1
	}
	return exit
}

// Command is tapesim. As hsi, it leaves its exit code in exit.
func Command(exit *int) *cobra.Command {
	root := &cobra.Command{
		Use:   "tapesim",
		Short: "Simulate an HPSS tape library over a folder of real files",
		Example: `  tapesim serve /tmp/hpss &
  /tmp/hpss/.tapesim/hsi -q -P "ls -U /raw/a.daq"
  tapesim stats /tmp/hpss`,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.SetErrPrefix("tapesim:")
	root.AddCommand(serveCommand(), hsiCommand(exit), stagingCommand(), faultCommand())
	root.AddCommand(controlCommands()...)
	return root
}

func serveCommand() *cobra.Command {
	var (
		o    Options
		size string
		port uint16
	)
	cmd := &cobra.Command{
		Use:   "serve ROOT",
		Short: "Serve a folder until interrupted",
		Long: `Serve a folder until interrupted. The HPSS path /a/b is the file ROOT/a/b, and
starts on tape. ROOT/.tapesim/hsi is the program to name as hsi in crs.toml.`,
		Example: `  tapesim serve /tmp/hpss --speed 10000 --files-per-tape 50 --purge-after never
  tapesim serve /tmp/hpss --misses 1    # each file's first job finds it purged`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			bytes, err := humanize.ParseBytes(size)
			if err != nil {
				return fmt.Errorf("--file-size %q is not a size such as 4GB", size)
			}
			o.FileSize = int64(min(bytes, math.MaxInt64))
			program, err := os.Executable()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			server, err := Start(args[0], program, o)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("rest") {
				listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
				if err != nil {
					return errors.Join(err, server.Close())
				}
				api := http.Server{Handler: server.REST(RESTOptions{}), ReadHeaderTimeout: time.Minute}
				defer api.Close()
				go func() { _ = api.Serve(listener) }() // until Close
				fmt.Printf("url = \"http://%s\"\n", listener.Addr())
			}
			fmt.Printf("ready: hsi = %q\n", server.HSI())
			<-ctx.Done()
			return server.Close()
		},
	}
	f := cmd.Flags()
	f.Uint16Var(&port, "rest", 0, "also serve the Tape REST API on this loopback port (0: any)")
	f.Float64Var(&o.Speed, "speed", defaults.Speed, "simulated seconds in a real one")
	f.IntVar(&o.Drives, "drives", defaults.Drives, "tape drives")
	f.StringVar(&size, "file-size", humanize.Bytes(uint64(defaults.FileSize)), "what every file counts as on tape")
	f.IntVar(&o.FilesPerTape, "files-per-tape", 0, "files on each tape (default: as many as fit in 12 TB)")
	f.IntVar(&o.Connections, "connections", defaults.Connections, "hsi sessions allowed at once")
	f.Func("purge-after", "the simulated `TIME` for which a file stays cached, or never (default 24h)", func(text string) (err error) {
		if o.PurgeAfter = -1; text != "never" {
			o.PurgeAfter, err = jobfile.ParseDuration(text)
		}
		return err
	})
	f.IntVar(&o.Misses, "misses", 0, "purge each file's first N stagings just as a job comes for it (-1: all)")
	return cmd
}

func hsiCommand(exit *int) *cobra.Command {
	return &cobra.Command{
		Use:                "hsi ROOT [-q] [-P] COMMAND",
		Hidden:             true, // ROOT/.tapesim/hsi runs it
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, _ := os.Getwd() // needed only for relative local paths, which then fail by themselves
			a, err := ask[answer](cmd.Context(), args[0], "hsi", call{args[1:], dir})
			if err != nil {
				a = answer{Stderr: fmt.Sprintf("*** hsi: %v [-50: HPSS_ECONN]\n", err), Exit: exitFailed}
			}
			fmt.Print(a.Stdout)
			fmt.Fprint(os.Stderr, a.Stderr)
			*exit = a.Exit
			return nil
		},
	}
}

func stagingCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stage ROOT VERB",
		Short:   "Answer as a site's staging command",
		Example: "  echo /raw/a.daq | tapesim stage /tmp/hpss locate",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			input, err := io.ReadAll(os.Stdin)
			if err != nil {
				return err
			}
			out, err := ask[string](cmd.Context(), args[0], "stage", stageCall{args[1], string(input)})
			fmt.Print(out)
			return err
		},
	}
}

func faultCommand() *cobra.Command {
	var times int
	cmd := &cobra.Command{
		Use:     "fault ROOT stuck|hollow|dropped|unreadable PATH",
		Short:   "Make the requests for a file go wrong",
		Example: "  tapesim fault /tmp/hpss stuck /raw/a.daq --times 1",
		Args:    cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			return Control{args[0]}.Inject(cmd.Context(), Fault{FaultKind(args[1]), args[2], times})
		},
	}
	cmd.Flags().IntVar(&times, "times", 0, "how many requests it befalls (default: all)")
	return cmd
}

func controlCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "down ROOT",
		Short: "Begin an outage, in which every call fails",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return Control{args[0]}.Outage(cmd.Context(), true) },
	}, {
		Use:   "up ROOT",
		Short: "End an outage",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return Control{args[0]}.Outage(cmd.Context(), false) },
	}, {
		Use:     "purge ROOT [PATH...]",
		Short:   "Drop files, or all of them, from the cache",
		Example: "  tapesim purge /tmp/hpss /raw/a.daq",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return Control{args[0]}.Purge(cmd.Context(), args[1:]...)
		},
	}, {
		Use:   "pause ROOT",
		Short: "Stop simulated time, so that nothing is staged or purged",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return Control{args[0]}.Pause(cmd.Context()) },
	}, {
		Use:   "resume ROOT",
		Short: "Start simulated time again",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return Control{args[0]}.Resume(cmd.Context()) },
	}, {
		Use:     "stats ROOT",
		Short:   "Print mounts, requests and connections as JSON",
		Example: "  tapesim stats /tmp/hpss | jq .mounts",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			stats, err := Control{args[0]}.Stats(cmd.Context())
			if err != nil {
				return err
			}
			return json.NewEncoder(os.Stdout).Encode(stats)
		},
	}}
}
