// Command manual writes the man pages and the shells' completions of every program into a share folder.
// It is a step of make install, and is not installed itself.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/cli/crsctl"
	"crs/internal/cli/crsprod"
	"crs/internal/daemon"
	"crs/internal/runner"
	"crs/internal/tapesim"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual SHARE")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// commands are the programs that people type.
func commands() []*cobra.Command {
	return []*cobra.Command{
		cli.InsertCommand(), cli.JobCommand(), cli.KillCommand(), cli.SummaryCommand(), cli.QeditCommand(),
		crsprod.Command(), crsctl.Command(), tapesim.Command(new(int)),
	}
}

// programs are all that cmd/ has.
func programs() []*cobra.Command {
	return append(commands(),
		daemon.Submitd.Command(daemon.SubmitdSummary, nil), daemon.Logserver.Command(daemon.LogserverSummary, nil),
		daemon.Monitor.Command(daemon.MonitorSummary, nil),
		&cobra.Command{Use: "crs_run", Short: "Carry out one attempt of a job on a worker", Long: runner.Description})
}

func write(share string) (err error) {
	save := func(pattern string, cmd *cobra.Command, text []byte) {
		path := filepath.Join(share, fmt.Sprintf(pattern, cmd.Name()))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644))
	}
	for _, cmd := range programs() {
		save("man/man1/%s.1", cmd, manPage(cmd, commands()))
	}
	for _, cmd := range commands() {
		var bash, zsh, fish bytes.Buffer
		err = errors.Join(err, cmd.GenBashCompletionV2(&bash, true), cmd.GenZshCompletion(&zsh), cmd.GenFishCompletion(&fish, true))
		save("bash-completion/completions/%s", cmd, bash.Bytes())
		save("zsh/site-functions/_%s", cmd, zsh.Bytes())
		save("fish/vendor_completions.d/%s.fish", cmd, fish.Bytes())
	}
	return err
}
