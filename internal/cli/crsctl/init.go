package crsctl

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/config"
	"crs/schema"
)

func initCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "init",
		Short: "Write a commented crs.toml",
		Long: `Make $CRS_HOME and write a commented crs.toml in it. That chooses the embedded
database, and HTCondor if condor_submit is on PATH, or else the local farm.
A crs.toml that is there already stays as it is.`,
		Example: "  crsctl init\n  CRS_HOME=/data/crs crsctl init",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := initialise()
			if err != nil {
				return err
			}
			return show(cmd, s)
		},
	})
}

// setup is what crs.toml chooses.
type setup struct {
	Config   string `json:"config"`
	Written  bool   `json:"written,omitempty"` // just now
	Database string `json:"database"`
	Farm     string `json:"farm"`
}

// initialise describes crs.toml, having written it if there was none.
func initialise() (setup, error) {
	home, err := config.FindHome()
	if err != nil {
		return setup{}, err
	}
	written, err := config.Init(home)
	if err != nil {
		return setup{}, err
	}
	cfg, err := config.Load(home)
	if err != nil {
		return setup{}, err
	}
	s := describe(cfg)
	s.Written = written
	return s, nil
}

func describe(cfg *config.Config) setup {
	s := setup{Config: cfg.Home.Config(), Database: "embedded, in " + cfg.Home.Database(), Farm: cfg.Farm.Backend}
	if cfg.Database.DSN != "" {
		s.Database = "MySQL"
		if server := schema.Server(cfg.Database.DSN); server != "" {
			s.Database += " at " + server
		}
	}
	return s
}

var farms = map[string]string{config.Condor: "HTCondor", config.Local: "local, on this machine"}

func (s setup) print(w io.Writer) {
	if s.Written {
		fmt.Fprintln(w, "Wrote", cli.Safe(s.Config))
	} else {
		fmt.Fprintln(w, "Kept", cli.Safe(s.Config), "as it is")
	}
	s.printChoices(w)
}

func (s setup) printChoices(w io.Writer) {
	fmt.Fprintf(w, "database   %s\nfarm       %s\n", cli.Safe(s.Database), farms[s.Farm])
}
