// Package monitor serves the web pages and the Prometheus metrics of an installation.
//
// It changes nothing itself: each action runs one of the commands, and so has
// that command's checks, guards and messages. Where a command reports something
// in JSON, the pages show that too, and don't work it out a second time.
package monitor

import (
	"context"
	"errors"
	"fmt"
	stdlog "log"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"crs/internal/config"
	"crs/internal/job"
	"crs/schema"
)

type server struct {
	ctx    context.Context // ends the work that outlives a request
	cfg    *config.Config
	db     *schema.DB
	log    logrus.FieldLogger
	bin    string // the folder of the commands
	access Access

	readings
	actions   actions
	actedAt   atomic.Int64 // when the last action ended, in nanoseconds since 1970
	inserting sync.Mutex   // held from saving a pasted job file until crs_insert has read it
	work      sync.WaitGroup
}

// Run serves the monitor until ctx ends.
func Run(ctx context.Context, cfg *config.Config, log *logrus.Logger, ready func()) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	db, err := schema.Open(ctx, cfg.Database.DSN, cfg.Home.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	listener, access, err := listen(cfg)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	s := &server{ctx: ctx, cfg: cfg, db: db, log: log, bin: filepath.Dir(self), access: access}
	defer s.work.Wait()
	defer cancel()

	complaints := log.WriterLevel(logrus.WarnLevel)
	defer complaints.Close()
	web := &http.Server{
		Handler: s.guard(s.routes()), ErrorLog: stdlog.New(complaints, "", 0),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: time.Minute,
	}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	log.WithField("address", access.Address).Info("listening")
	ready()
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(*visit) error{
		"GET /{$}":                overview,
		"GET /jobs":               jobList,
		"GET /jobs/{id}":          jobPage,
		"GET /jobs/{id}/log":      wholeLog,
		"GET /productions":        productionList,
		"GET /productions/{name}": productionPage,
		"GET /tape":               tapePage,
		"GET /failures":           failuresPage,
		"GET /machines":           machinesPage,
		"GET /insert":             insertPage,
		"GET /actions/{n}":        actionPage,
		"GET /metrics":            metrics,
		"GET /healthz":            health,
		"POST /jobs":              actOnJobs,
		"POST /productions":       actOnProduction,
		"POST /queues":            actOnQueue,
		"POST /insert":            insert,
		"GET /":                   func(*visit) error { return refuse(http.StatusNotFound, "There is no such page.") },
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			v := s.newVisit(w, r)
			if err := handle(v); err != nil {
				v.fail(err)
			}
		})
	}
	return mux
}

// Pages lists a path for each kind of page, with one job and one production as the examples.
func Pages(id job.ID, production string) []string {
	return []string{
		"/", "/?span=30d", "/jobs", "/jobs?state=ERROR", "/jobs?q=no-such-name", fmt.Sprint("/jobs?below=", id), fmt.Sprint("/jobs/", id),
		"/productions", "/productions/" + url.PathEscape(production), "/tape", "/failures", "/machines", "/insert", "/metrics", "/healthz",
	}
}
