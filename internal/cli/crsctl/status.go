package crsctl

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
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
	refusalsRead  = 100_000
	wordsShown    = 20
	refusalsJSON  = 1000
	statusTimeout = 5 * time.Second
)

var statusVerb = verb{
	name:  "status",
	short: "Show the daemons, their troubles, and refused job files",
	long: `Show the daemons, whatever submitd keeps failing to do, the database and farm that
crs.toml names, and the inserts that failed and job files that were refused in the last 7 days.
Exit with 0 only if both daemons run, or the one that is named.`,
	example: "  crsctl status\n  crsctl submitd status >/dev/null || crsctl submitd start\n  crsctl status --json | jq .refused",
	run:     runStatus,
}

type status struct {
	Daemons []daemon.Status `json:"daemons"`
	setup
	Troubles      []control.Trouble  `json:"troubles"`
	Refused       []schema.Refusal   `json:"refused"` // the latest
	RefusedTotal  int                `json:"refused_total"`
	HeldBackTotal int                `json:"held_back_total"`
	EarlierTotal  int                `json:"earlier_total"`  // of either kind, beyond refusalsRead
	FailedInserts []cli.FailedInsert `json:"failed_inserts"` // latest first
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
	since := time.Now().AddDate(0, 0, -refusalDays)
	inserts, err := cli.FailedInserts(home, since)
	s.note(err)
	s.FailedInserts = append([]cli.FailedInsert{}, inserts...)
	slices.Reverse(s.FailedInserts)
	// Daemons outlive a fault in crs.toml, and so does their status.
	if cfg, err := config.Load(home); err != nil {
		s.note(err)
	} else {
		s.setup = describe(cfg)
		s.note(s.readRefusals(cmd.Context(), cfg, since))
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

func (s *status) readRefusals(ctx context.Context, cfg *config.Config, since time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	db, err := schema.Open(ctx, cfg.Database.DSN, cfg.Home.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	latest, total, err := db.Refusals(ctx, schema.Time{Time: since}, refusalsRead)
	s.Refused, s.EarlierTotal = append(s.Refused, latest[:min(len(latest), refusalsJSON)]...), max(total-len(latest), 0)
	s.RefusedTotal = len(slices.DeleteFunc(latest, cli.WasHeldBack))
	s.HeldBackTotal = len(latest) - s.RefusedTotal
	return err
}

func (s status) print(w io.Writer) {
	for _, d := range s.Daemons {
		switch d.State {
		case daemon.Stopped:
			fmt.Fprintf(w, "%-10s %s%s\n", d.Name, red.paint(string(d.State)), describeWatch(d))
		case daemon.Starting:
			fmt.Fprintf(w, "%-10s %s, %s\n", d.Name, yellow.paint(string(d.State)), d.Process())
		case daemon.Running:
			fmt.Fprintf(w, "%-10s %s, %s%s\n", d.Name, green.paint(string(d.State)), d.Process(), describeWatch(d))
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
	s.printFailedInserts(w)
	s.printRefusals(w)
}

func (s status) printFailedInserts(w io.Writer) {
	if len(s.FailedInserts) == 0 {
		return
	}
	fmt.Fprintf(w, "\nInserts that failed in the last %d days: %d\n", refusalDays, len(s.FailedInserts))
	for _, f := range s.FailedInserts[:min(len(s.FailedInserts), refusalsShown)] {
		command := strings.Join(f.Command[:min(len(f.Command), wordsShown)], " ")
		if more := len(f.Command) - wordsShown; more > 0 {
			command += fmt.Sprintf(" and %d more", more)
		}
		fmt.Fprintf(w, "  %s (%s, in %s)\n    %s\n", cli.Safe(command), f.At.Local().Format(time.Stamp), cli.Safe(f.Dir), hang(f.Cause, 4))
	}
	fmt.Fprintln(w, "  Repeat those that have not been repeated; --json lists them all in full")
}

func (s status) printRefusals(w io.Writer) {
	if len(s.Refused) == 0 {
		return
	}
	fmt.Fprintf(w, "\nJob files refused in the last %d days: %d; good files held back: %d", refusalDays, s.RefusedTotal, s.HeldBackTotal)
	if s.EarlierTotal > 0 {
		fmt.Fprintf(w, "; earlier ones of either kind: %d", s.EarlierTotal)
	}
	fmt.Fprintln(w)
	for _, r := range s.Refused[:min(len(s.Refused), refusalsShown)] {
		fmt.Fprintf(w, "  %s (%s)\n    %s\n", cli.Safe(r.Path), r.At.Local().Format(time.Stamp), hang(r.Reason, 4))
	}
	if more := s.RefusedTotal + s.HeldBackTotal + s.EarlierTotal - refusalsShown; more > 0 {
		fmt.Fprintf(w, "  and %d more; --json lists the latest %d\n", more, refusalsJSON)
	}
}

func describeWatch(d daemon.Status) string {
	switch r := d.Restarts; {
	case d.State == daemon.Stopped && d.Watched:
		return strings.TrimSuffix("; it died and is being restarted: "+hang(r.Failure, 11), ": ")
	case d.State == daemon.Running && !d.Watched && !d.Foreground:
		return "; nothing will restart it if it dies, until you run crsctl start"
	case r.Count > 0:
		return fmt.Sprintf("; restarts: %d, the last at %s", r.Count, r.Last.Local().Format(time.Stamp))
	}
	return ""
}

func describeTrouble(t control.Trouble) string {
	return fmt.Sprintf("cannot %s (since %s): %s", t.What, t.Since.Local().Format(time.Stamp), t.Error)
}
