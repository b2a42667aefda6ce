// Package cli is the command line: the commands that work on jobs and queues,
// and the plumbing that they share with crsctl and crs_prod.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/version"
)

// The exit codes besides 0.
const exitFailure, exitUsage = 1, 2

// ErrReported fails a command that has already said why.
var ErrReported = errors.New("failed")

type usageError struct{ error }

// Usagef makes an error for a command line that can't be right, which exits with 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

var ballast []byte //nolint:unused // it only has to be there

// Main runs a program and exits. Its commands do their work in RunE, under
// cmd.Context(), which a first signal cancels; a second one ends the process.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	// A reader that leaves must fail a write, not kill an insert halfway.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// A command that streams pages has so little in memory that the collector would never rest.
	// A short one is spared the collection that this sets off.
	time.AfterFunc(50*time.Millisecond, func() { ballast = make([]byte, 8<<20) })
	os.Exit(run(ctx, root, os.Args[1:]))
}

func run(ctx context.Context, root *cobra.Command, args []string) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.CompletionOptions.HiddenDefaultCmd = true
	root.Version = version.String()
	root.Flags().Bool("version", false, "print the version and the commit")
	if isCompletion(args) {
		if complete(ctx, root, args) != nil {
			return exitFailure
		}
		return 0
	}
	var began bool
	beforeRun(root, func() { began = true })
	root.SetArgs(standardArgs(root, args))

	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case errors.Is(err, ErrReported):
		return exitFailure
	case err == nil || readerLeft(err):
		return 0
	case misused || !began:
		Warnf(cmd, "%v", err)
		fmt.Fprintf(cmd.ErrOrStderr(), "See %s -help.\n", cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		Warnf(cmd, "interrupted")
	default:
		Warnf(cmd, "%v", err)
	}
	return exitFailure
}

// beforeRun has a command and all below it call f once cobra has accepted the command line.
func beforeRun(cmd *cobra.Command, f func()) {
	if work := cmd.RunE; work != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			f()
			return work(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		beforeRun(sub, f)
	}
}

// readerLeft tells a closed pipe on standard output from a broken connection.
func readerLeft(err error) bool {
	write, ok := errors.AsType[*fs.PathError](err)
	return ok && write.Path == os.Stdout.Name() && errors.Is(write, syscall.EPIPE)
}

// Warnf prints each line of a message on standard error, after the program's name and safe for a terminal.
func Warnf(cmd *cobra.Command, format string, args ...any) {
	for line := range strings.SplitSeq(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s\n", cmd.Root().Name(), SafeText(line))
	}
}
