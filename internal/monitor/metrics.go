package monitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"crs/internal/control"
	"crs/internal/daemon"
	"crs/internal/job"
	"crs/schema"
)

const (
	// scrapeTime is within Prometheus's usual limit, so that a database that hangs is reported as down.
	scrapeTime = 4 * time.Second
	refusalAge = 7 * 24 * time.Hour // as in crsctl status
)

// exposition is Prometheus's text format.
type exposition struct {
	strings.Builder
	name string
}

func (e *exposition) metric(name, kind, help string) *exposition {
	e.name = name
	fmt.Fprintf(e, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	return e
}

// add takes labels as names and values in turn. The names of queues and productions need no escapes.
func (e *exposition) add(value float64, labels ...string) {
	var pairs []string
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, fmt.Sprintf("%s=%q", labels[i], labels[i+1]))
	}
	fmt.Fprintf(e, "%s %g\n", strings.TrimSuffix(e.name+"{"+strings.Join(pairs, ",")+"}", "{}"), value)
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// checkDaemon fails unless a daemon runs, and answers if it is submitd.
func (s *server) checkDaemon(name daemon.Name) (health control.Health, _ error) {
	status, err := name.Status(s.cfg.Home)
	if err == nil && status.State != daemon.Running {
		return health, fmt.Errorf("%s is %s", name, status.State)
	}
	if err == nil && name == daemon.Submitd && status.PID != 0 {
		health, err = control.Ask(s.cfg.Home.Run())
	}
	if err != nil {
		return health, fmt.Errorf("%s does not answer: %w", name, err)
	}
	return health, nil
}

// metrics are read afresh, as an alert must not go by an old reading.
func metrics(v *visit) error {
	var e, ofJobs exposition
	troubles := 0
	e.metric("crs_daemon_up", "gauge", "Whether the daemon runs and answers.")
	for _, name := range daemon.All {
		health, err := v.checkDaemon(name)
		e.add(truth(err == nil), "daemon", string(name))
		troubles += len(health.Troubles)
	}
	e.metric("crs_troubles", "gauge", "Things that submitd keeps failing to do.").add(float64(troubles))
	ctx, cancel := context.WithTimeout(v.r.Context(), scrapeTime)
	defer cancel()
	err := v.measureJobs(ctx, &ofJobs)
	if e.metric("crs_database_up", "gauge", "Whether the database answers.").add(truth(err == nil)); err == nil {
		e.WriteString(ofJobs.String())
	}
	v.w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(v.w, e.String()) // the scraper may have left
	return nil
}

func (s *server) measureJobs(ctx context.Context, e *exposition) error {
	queues, _, queuesErr := s.readQueues(ctx)
	finished, finishedErr := s.db.Finished(ctx)
	productions, productionsErr := s.db.Productions(ctx)
	window, windowErr := s.db.StageRequests(ctx)
	_, refused, refusedErr := s.db.Refusals(ctx, schema.Time{Time: time.Now().Add(-refusalAge)}, 0)

	e.metric("crs_jobs", "gauge", "Jobs by queue and state.")
	for _, q := range queues {
		for _, state := range job.States {
			e.add(float64(q.Counts[state]), "queue", q.Name, "state", string(state))
		}
	}
	ofQueues := func(name, help string, value func(queue) float64) {
		e.metric(name, "gauge", help)
		for _, q := range queues {
			e.add(value(q), "queue", q.Name)
		}
	}
	ofQueues("crs_queue_share_ratio", "The queue's part of the cores in use.", func(q queue) float64 { return q.Actual / 100 })
	ofQueues("crs_queue_target_ratio", "The part that it is due.", func(q queue) float64 { return q.Target / 100 })
	ofQueues("crs_queue_paused", "Whether the queue is paused.", func(q queue) float64 { return truth(q.Paused) })
	e.metric("crs_jobs_finished_total", "counter", "Jobs that have become DONE.").add(float64(finished))
	e.metric("crs_production_paused", "gauge", "Whether the production has paused itself.")
	for _, p := range productions {
		e.add(truth(p.Paused != ""), "production", p.Name)
	}
	var all tape
	for _, r := range window {
		all.add(r, 0)
	}
	e.metric("crs_window_files", "gauge", "Files that are requested from tape, or wait in its cache.").add(float64(all.Files))
	waited := 0.0
	if !all.Since.IsZero() {
		waited = time.Since(all.Since).Seconds()
	}
	e.metric("crs_oldest_stage_request_seconds", "gauge", "How long the file that is awaited longest has been.").add(waited)
	e.metric("crs_refused_files", "gauge", "Job files that were refused or held back in the last 7 days.").add(float64(refused))
	return errors.Join(queuesErr, finishedErr, productionsErr, windowErr, refusedErr)
}

// health succeeds only if the database and both daemons do.
func health(v *visit) error {
	ctx, cancel := context.WithTimeout(v.r.Context(), scrapeTime)
	defer cancel()
	_, err := v.db.LastID(ctx)
	if err != nil {
		err = fmt.Errorf("the database does not answer: %w", err)
	}
	for _, name := range daemon.All {
		_, daemonErr := v.checkDaemon(name)
		err = errors.Join(err, daemonErr)
	}
	if err != nil {
		http.Error(v.w, err.Error(), http.StatusServiceUnavailable)
		return nil
	}
	fmt.Fprintln(v.w, "ok")
	return nil
}
