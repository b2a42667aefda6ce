package submitd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sirupsen/logrus"

	"crs/condor"
	"crs/internal/config"
	"crs/internal/farm"
	"crs/internal/localfarm"
	"crs/internal/spool"
	"crs/logserver"
	"crs/schema"
	"crs/stager"
	"crs/stager/backends"
)

// site is all that submitd works with, apart from the database.
type site struct {
	cfg      *config.Config
	farm     farm.Farm
	stagers  map[string]stager.Backend // by store, for those that have a tape system
	spool    spool.Spool
	logs     logserver.Logs
	log      logrus.FieldLogger
	troubles *troubles
}

func openSite(ctx context.Context, cfg *config.Config, db *schema.DB, log logrus.FieldLogger) (*site, error) {
	tag, err := db.Tag(ctx)
	if err != nil {
		return nil, err
	}
	f, err := OpenFarm(cfg, tag)
	if err != nil {
		return nil, err
	}
	stagers := map[string]stager.Backend{}
	for name, store := range cfg.Stores {
		if backend, err := backends.Open(store); err != nil {
			return nil, fmt.Errorf("[store.%s.staging]: %w", name, err)
		} else if backend != nil {
			stagers[name] = backend
		}
	}
	return newSite(cfg, f, stagers, log), nil
}

func newSite(cfg *config.Config, f farm.Farm, stagers map[string]stager.Backend, log logrus.FieldLogger) *site {
	return &site{
		cfg: cfg, farm: f, stagers: stagers, log: log, troubles: newTroubles(log),
		spool: spool.Spool(cfg.Home.Spool()), logs: logserver.Logs(cfg.Home.JobLogs()),
	}
}

func (s *site) close() {
	for name, backend := range s.stagers {
		if err := backend.Close(); err != nil {
			s.log.WithError(err).Warnf("close %s", name)
		}
	}
}

// OpenFarm returns the farm that crs.toml chooses, for the installation with that tag.
func OpenFarm(cfg *config.Config, tag string) (farm.Farm, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	runner := cmp.Or(cfg.Farm.Runner, filepath.Join(filepath.Dir(self), "crs_run"))
	if cfg.Farm.Backend == config.Local {
		return localfarm.New(localfarm.Options{Dir: cfg.Home.Farm(), Runner: runner})
	}
	return condor.New(condor.Options{
		Installation: tag, Dir: cfg.Home.Farm(), Runner: runner, SharedRunner: cfg.Farm.Runner != "",
		Submit: cfg.Farm.Submit, Timeout: cfg.Farm.Timeout.Duration,
	})
}
