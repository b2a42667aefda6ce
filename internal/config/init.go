package config

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"

	"github.com/google/renameio/v2"
)

//go:embed template.toml
var template string

// Init makes the home folder and, unless there is one, a commented crs.toml.
// That chooses the embedded database, and HTCondor if it is installed.
func Init(home Home) (written bool, err error) {
	if err := home.Create(); err != nil {
		return false, err
	}
	if _, err := os.Lstat(home.Config()); err == nil {
		return false, nil
	}
	backend := Local
	if _, err := exec.LookPath("condor_submit"); err == nil {
		backend = Condor
	}
	err = renameio.WriteFile(home.Config(), fmt.Appendf(nil, template, backend, defaultListen(backend)), 0o600)
	return err == nil, err
}
