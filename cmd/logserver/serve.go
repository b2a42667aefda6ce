package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"crs/internal/config"
	"crs/internal/control"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/logserver"
	"crs/schema"
)

// serve opens the database only when there is progress to record, so that logs are kept while it is away.
func serve(ctx context.Context, cfg *config.Config, log *logrus.Logger, ready func()) error {
	server, err := logserver.Listen(cfg.Home.Logserver(), cfg.Logserver.Listen, cfg.Logserver.Advertise)
	if err != nil {
		return err
	}
	var db *schema.DB
	defer func() {
		if db != nil {
			_ = db.Close()
		}
	}()
	record := func(ctx context.Context, reports []job.Progress) (err error) {
		if db == nil {
			if db, err = schema.Open(ctx, cfg.Database.DSN, cfg.Home.Database()); err != nil {
				return err
			}
		}
		if err := db.Progress(ctx, reports); err != nil {
			return err
		}
		_ = control.Wake(cfg.Home.Run()) // submitd may be down
		return nil
	}
	ready()
	return server.Serve(ctx, logserver.Options{
		Spool:    spool.Spool(cfg.Home.Spool()),
		Logs:     logserver.Logs(cfg.Home.JobLogs()),
		Log:      log,
		Progress: record,
	})
}
