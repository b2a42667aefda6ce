package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

const (
	shortestInterval = 100 * time.Millisecond
	lookTimeout      = 30 * time.Second
)

// watch is crs_summary -watch. It ends when it is interrupted, and rides out a database outage.
func (o *summaryOptions) watch(cmd *cobra.Command, in *Installation, s *selection) error {
	if err := s.reportAbsentees(cmd, in.DB); err != nil {
		return err
	}
	look, draw := o.stream(cmd, in, s), func() error { return nil }
	if IsTerminal(os.Stdout) && os.Getenv("TERM") != "dumb" && !o.json {
		view := &watchView{}
		look = func(ctx context.Context) error { view.look(ctx, in, s.Selector); return nil }
		draw = func() error {
			width, height, err := term.GetSize(int(os.Stdout.Fd()))
			if err != nil || width == 0 || height == 0 {
				width, height = 80, 24
			}
			_, err = io.WriteString(cmd.OutOrStdout(), view.frame(width, height))
			return err
		}
	}
	disturbed := make(chan os.Signal, 1)
	signal.Notify(disturbed, syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(disturbed)

	for due := time.NewTimer(0); ; {
		select {
		case <-cmd.Context().Done():
			return nil
		case <-disturbed:
		case began := <-due.C:
			ctx, cancel := context.WithTimeout(cmd.Context(), lookTimeout)
			err := look(ctx)
			cancel()
			if err != nil || cmd.Context().Err() != nil {
				return err
			}
			due.Reset(max(o.interval, min(restFactor*time.Since(began), lookTimeout)))
		}
		if err := draw(); err != nil {
			return err
		}
	}
}

// stream returns a look that prints the plain table, or a line of JSON, whenever the counts have changed.
func (o *summaryOptions) stream(cmd *cobra.Command, in *Installation, s *selection) func(context.Context) error {
	var shown job.Counts
	var failing bool
	return func(ctx context.Context) error {
		counts, err := in.DB.Count(ctx, s.Selector)
		if err != nil && !failing && cmd.Context().Err() == nil {
			Warnf(cmd, "%v; still trying", err)
		}
		if failing = err != nil; failing || shown != nil && maps.Equal(counts, shown) {
			return nil
		}
		if shown = counts; o.json {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(counts)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), summaryTable(counts))
		return err
	}
}

// look brings the view up to date. After a failure it keeps the earlier counts.
func (v *watchView) look(ctx context.Context, in *Installation, s schema.Selector) {
	v.alerts = nil
	health, err := control.Ask(in.Config.Home.Run())
	if err != nil {
		v.alerts = append(v.alerts, "submitd does not answer on this machine; see crsctl status")
	}
	for _, trouble := range health.Troubles {
		v.alerts = append(v.alerts, trouble.What+": "+trouble.Error)
	}
	counts, err := in.DB.Count(ctx, s)
	if err == nil {
		v.record(time.Now(), counts)
		v.queues, err = queueLoads(ctx, in.DB, s)
	}
	if err != nil {
		v.alerts = append(v.alerts, fmt.Sprint("cannot read the database: ", err))
	}
}

// queueLoads counts the selected jobs that are under way in each queue.
func queueLoads(ctx context.Context, db *schema.DB, s schema.Selector) (loads []queueLoad, _ error) {
	queues, err := db.Queues(ctx)
	if err != nil {
		return nil, err
	}
	for _, q := range queues {
		if len(s.Queues) > 0 && !slices.Contains(s.Queues, q.Name) {
			continue
		}
		one := s
		if one.Queues = []string{q.Name}; len(s.States) == 0 {
			one.States = job.Moving
		}
		counts, err := db.Count(ctx, one)
		if err != nil {
			return nil, err
		}
		loads = append(loads, queueLoad{q, counts.In(job.Waiting...), counts.In(job.InFarm...)})
	}
	return loads, nil
}
