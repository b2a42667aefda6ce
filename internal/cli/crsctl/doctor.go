package crsctl

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/config"
	"crs/jobfile"
)

func doctorCommand() *cobra.Command {
	timeout := 20 * time.Second
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try the database, farm, stores and daemons, and say what to fix",
		Long: `Try crs.toml, the database, the farm, each store and the daemons from this machine,
and say what to fix. Submit no job. Exit with 1 if anything fails; a note is no failure.`,
		Example: "  crsctl doctor\n  crsctl doctor --timeout 2m --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if timeout <= 0 {
				return cli.Usagef("--timeout must be more than 0, such as 30s")
			}
			d := diagnose(cmd.Context(), timeout)
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			return conclude(cmd, d, !slices.ContainsFunc(d, func(f finding) bool { return f.Result == failed }))
		},
	}
	cmd.Flags().Var((*jobfile.DurationFlag)(&timeout), "timeout", "how long each check may take")
	return withJSON(cmd)
}

// check tries one thing.
type check struct {
	name string
	try  func(context.Context, *config.Config) finding
}

// finding is what a check came to.
type finding struct {
	Check  string `json:"check"`
	Result result `json:"result"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"` // unless the detail says
}

type result string

const passed, noted, failed result = "ok", "note", "fail"

func pass(detail string) finding      { return finding{Result: passed, Detail: detail} }
func note(detail, fix string) finding { return finding{Result: noted, Detail: detail, Fix: fix} }
func fail(err error, fix string) finding {
	return finding{Result: failed, Detail: err.Error(), Fix: fix}
}

type diagnosis []finding

// diagnose runs all checks at once, so that it takes one timeout however many things hang.
func diagnose(ctx context.Context, timeout time.Duration) diagnosis {
	cfg, err := config.Find()
	if err != nil {
		return diagnosis{{Check: "config", Result: failed, Detail: err.Error()}}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	all := checks(cfg)
	d := make(diagnosis, len(all))
	var wg sync.WaitGroup
	for i, c := range all {
		wg.Go(func() {
			if d[i] = c.run(ctx, cfg); d[i].Result == failed && ctx.Err() != nil {
				d[i].Detail = fmt.Sprintf("no answer in %s: %s", timeout, d[i].Detail)
			}
			d[i].Check = c.name
		})
	}
	wg.Wait()
	return d
}

// run leaves behind a check that outlasts ctx, as one on a dead file server does.
func (c check) run(ctx context.Context, cfg *config.Config) finding {
	found := make(chan finding, 1)
	go func() { found <- c.try(ctx, cfg) }()
	select {
	case f := <-found:
		return f
	case <-ctx.Done():
	}
	select {
	case f := <-found: // it has ended the programs that it ran
		return f
	case <-time.After(2 * time.Second):
		return fail(ctx.Err(), "")
	}
}

var resultColours = map[result]colour{passed: green, noted: yellow, failed: red}

func (d diagnosis) print(w io.Writer) {
	var width int
	for _, f := range d {
		width = max(width, len(f.Check))
	}
	for _, f := range d {
		text := f.Detail
		if f.Fix != "" {
			text += "\n" + f.Fix
		}
		mark := resultColours[f.Result].paint(fmt.Sprintf("%-4s", f.Result))
		fmt.Fprintf(w, "%s  %-*s  %s\n", mark, width, cli.Safe(f.Check), hang(text, width+8))
	}
}
