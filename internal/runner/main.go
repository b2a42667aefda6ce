// Package runner is crs_run: it imports a job's inputs, runs its programs and
// exports their outputs, and leaves a result and a log for the farm to take back.
package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/version"
	"crs/logserver"
)

// Description is the text of crs_run's help and man page.
const Description = `Carries out one attempt of a CRS job: imports its inputs, runs its programs in
turn and exports their outputs. The farm starts it; to run a job, use crs_insert.

It takes no arguments, and uses these files in the current folder:

  ` + spool.SpecFile + `     the attempt, as submitd wrote it
  ` + spool.ResultFile + `   what became of it; empty until the end
  ` + spool.LogFile + `   each step, and what the programs print

SIGTERM or SIGINT stops the programs and all that they started.
The exit status is 0 whenever a result was written, also for a job that failed.
`

// Main is the whole of crs_run, and returns its exit status.
func Main() int {
	var err error
	switch args := os.Args[1:]; {
	case os.Args[0] == keeperName:
		err = keep()
	case len(args) == 0:
		err = runHere()
	case args[0] == "--help", args[0] == "-help", args[0] == "-h":
		fmt.Print("Usage: crs_run\n\n", Description)
	case args[0] == "--version", args[0] == "-version":
		fmt.Println("crs_run version", version.String())
	default:
		err = fmt.Errorf("unexpected argument %q: see crs_run --help", args[0])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "crs_run:", err)
		return 1
	}
	return 0
}

func runHere() error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()

	dir, err := syscall.Getwd() // absolute and free of symlinks, unlike $PWD
	if err != nil {
		return err
	}
	spec, specErr := spool.ReadSpec(dir)
	if errors.Is(specErr, fs.ErrNotExist) {
		return fmt.Errorf("there is no %s in %s: see crs_run --help", spool.SpecFile, dir)
	}
	// HTCondor holds a job that leaves without the files it was told to take back.
	resultPath, logPath := filepath.Join(dir, spool.ResultFile), filepath.Join(dir, spool.LogFile)
	if err := errors.Join(os.WriteFile(resultPath, nil, 0o600), os.WriteFile(logPath, nil, 0o600)); err != nil {
		return err
	}
	client, err := logserver.Open(logPath, spec.Attempt, spec.Logserver)
	if err != nil {
		return err
	}

	a := newAttempt(spec, client)
	if specErr != nil {
		a.end(ctx, fail(job.CodeIO, "the spec could not be read", specErr))
	} else {
		a.end(ctx, a.run(ctx, dir))
	}

	// The outputs are in place by now, so a log that is cut short must not cost the result.
	if err := client.Close(); err != nil {
		fmt.Fprintln(os.Stderr, "crs_run: the log is incomplete:", err)
	}
	data, err := json.Marshal(a.result)
	if err != nil {
		return err
	}
	return renameio.WriteFile(resultPath, data, 0o600, renameio.WithTempDir(dir))
}
