package cli

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"crs/internal/config"
	"crs/internal/control"
	"crs/internal/spool"
	"crs/jobfile"
	"crs/logserver"
	"crs/schema"
)

// Installation is the configuration and the database that a command works on.
type Installation struct {
	Config *config.Config
	DB     *schema.DB
}

// Open opens the installation that the environment names.
func Open(ctx context.Context) (*Installation, error) {
	cfg, err := config.Find()
	if err != nil {
		return nil, err
	}
	db, err := schema.Open(ctx, cfg.Database.DSN, cfg.Home.Database())
	if err != nil {
		return nil, err
	}
	who, _ := operator() // a person without a name may still act
	db.SignAs(who)
	return &Installation{cfg, db}, nil
}

// Close closes the database.
func (in *Installation) Close() error { return in.DB.Close() }

// WithInstallation makes a RunE that has the installation open while it works.
func WithInstallation(work func(cmd *cobra.Command, in *Installation, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		in, err := Open(cmd.Context())
		if err != nil {
			return err
		}
		defer in.Close()
		return in.DB.Explain(work(cmd, in, args))
	}
}

// Wake has submitd look at the database. Its absence is no error, as it catches up when it starts.
func (in *Installation) Wake(cmd *cobra.Command) {
	if control.Wake(in.Config.Home.Run()) != nil && IsTerminal(os.Stderr) {
		Warnf(cmd, "submitd is not running on this machine; jobs wait until crsctl start")
	}
}

// Site is what job files may refer to here. A queue, if given, overrides theirs.
func (in *Installation) Site(ctx context.Context, queue string) (jobfile.Site, error) {
	user, err := Me()
	if err != nil {
		return jobfile.Site{}, err
	}
	queues, err := queueNames(ctx, in.DB)
	return jobfile.Site{
		User:   user,
		Queues: queues, Queue: queue, Stores: slices.Sorted(maps.Keys(in.Config.Stores)),
		CheckPath: func(store, path string) error { return in.Config.Stores[store].CheckPath(path) },
	}, err
}

func (in *Installation) logs() logserver.Logs { return logserver.Logs(in.Config.Home.JobLogs()) }

func (in *Installation) spool() spool.Spool { return spool.Spool(in.Config.Home.Spool()) }
