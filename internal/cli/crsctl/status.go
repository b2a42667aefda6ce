package crsctl

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/config"
	"crs/internal/control"
	"crs/internal/daemon"
	"crs/schema"
)

const (
	refusalDays   = 7
	refusalsShown = 10
	refusalsJSON  = 1000
	statusTimeout = 5 * time.Second
)

var statusVerb = verb{
	name:  "status",
	short: "Show the daemons, their troubles, and refused job files",
	long: `Show the daemons, whatever submitd keeps failing to do, the database and farm that
crs.toml names, and the job files that were refused in the last 7 days.
Exit with 0 only if both daemons run, or the one that is named.`,
	example: "  crsctl status\n  crsctl submitd status >/dev/null || crsctl submitd start\n  crsctl status --json | jq .refused",
	run:     runStatus,
}

type status struct {
	Daemons []daemon.Status `json:"daemons"`
	setup
	Troubles     []control.Trouble `json:"troubles"`
	Refused      []schema.Refusal  `json:"refused"` // the latest
	RefusedTotal int               `json:"refused_total"`
	// Errors are what kept this report from being complete.
	Errors []string `json:"errors"`
}

func runStatus(cmd *cobra.Command, daemons []daemon.Name) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	s := status{Troubles: []control.Trouble{}, Refused: []schema.Refusal{}, Errors: []string{}}
	for _, name := range daemons {
		d, err := name.Status(home)
		if err != nil {
			return err
		}
		s.Daemons = append(s.Daemons, d)
		if name == daemon.Submitd && d.State == daemon.Running && d.PID != 0 {
			s.note(s.askSubmitd(home))
		}
	}
	// Daemons outlive a fault in crs.toml, and so does their status.
	if cfg, err := config.Load(home); err != nil {
		s.note(err)
	} else {
		s.setup = describe(cfg)
		s.note(s.readRefusals(cmd.Context(), cfg))
	}
	return conclude(cmd, s, !slices.ContainsFunc(s.Daemons, func(d daemon.Status) bool { return d.State != daemon.Running }))
}

func (s *status) note(err error) {
	if err != nil {
		s.Errors = append(s.Errors, err.Error())
	}
}

func (s *status) askSubmitd(home config.Home) error {
	health, err := control.Ask(home.Run())
	if err != nil {
		return fmt.Errorf("submitd does not answer: %w", err)
	}
	s.Troubles = append(s.Troubles, health.Troubles...)
	return nil
}

func (s *status) readRefusals(ctx context.Context, cfg *config.Config) error {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	db, err := schema.Open(ctx, cfg.Database.DSN, cfg.Home.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	latest, total, err := db.Refusals(ctx, schema.Time{Time: time.Now().AddDate(0, 0, -refusalDays)}, refusalsJSON)
	s.Refused, s.RefusedTotal = append(s.Refused, latest...), total
	return err
}

func (s status) print(w io.Writer) {
	for _, d := range s.Daemons {
		switch d.State {
		case daemon.Stopped:
			fmt.Fprintf(w, "%-10s %s\n", d.Name, red.paint(string(d.State)))
		case daemon.Starting:
			fmt.Fprintf(w, "%-10s %s, %s\n", d.Name, yellow.paint(string(d.State)), d.Process())
		case daemon.Running:
			fmt.Fprintf(w, "%-10s %s, %s\n", d.Name, green.paint(string(d.State)), d.Process())
		}
	}
	if s.Config != "" {
		s.printChoices(w)
	}
	for _, t := range s.Troubles {
		fmt.Fprintln(w, yellow.paint("trouble   "), hang(describeTrouble(t), 11))
	}
	for _, text := range s.Errors {
		fmt.Fprintln(w, red.paint("error     "), hang(text, 11))
	}
	if s.RefusedTotal == 0 {
		return
	}
	fmt.Fprintf(w, "\nJob files refused in the last %d days: %d\n", refusalDays, s.RefusedTotal)
	for _, r := range s.Refused[:min(len(s.Refused), refusalsShown)] {
		fmt.Fprintf(w, "  %s (%s)\n    %s\n", cli.Safe(r.Path), r.At.Local().Format(time.Stamp), hang(r.Reason, 4))
	}
	if more := s.RefusedTotal - refusalsShown; more > 0 {
		fmt.Fprintf(w, "  and %d more; --json lists the latest %d\n", more, refusalsJSON)
	}
}

func describeTrouble(t control.Trouble) string {
	return fmt.Sprintf("cannot %s (since %s): %s", t.What, t.Since.Local().Format(time.Stamp), t.Error)
}
