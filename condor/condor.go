// Package condor runs attempts on HTCondor, through its command-line tools and its event log.
package condor

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"crs/internal/farm"
)

// Options configures a Farm. The tools are found on PATH.
type Options struct {
	// Installation is a short id that tells our jobs from all others in the queue.
	Installation string
	// Dir is the farm's own folder, for the event log.
	Dir string
	// Runner is the path of crs_run.
	Runner string
	// SharedRunner says that workers have crs_run at that path, so it is not sent with each job.
	SharedRunner bool
	// Submit holds the site's own submit lines, each "key = value".
	Submit []string
	// Timeout bounds each call. The default is a minute.
	Timeout time.Duration
}

// Farm is an HTCondor pool, as seen from this machine's schedd.
type Farm struct {
	options  Options
	site     site
	defaults atomic.Pointer[amounts]
}

var _ farm.Farm = (*Farm)(nil)

var installationID = regexp.MustCompile(`^[0-9A-Za-z-]+$`)

// New checks the options and makes the farm's folder. It does not contact HTCondor.
func New(options Options) (*Farm, error) {
	if !installationID.MatchString(options.Installation) {
		return nil, fmt.Errorf("installation id %q is not made of letters and digits", options.Installation)
	}
	site, err := parseSite(options.Submit)
	if err != nil {
		return nil, err
	}
	if options.Dir, err = submitPath(options.Dir); err != nil {
		return nil, err
	}
	if options.Runner, err = submitPath(options.Runner); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, err
	}
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	return &Farm{options: options, site: site}, nil
}

func (f *Farm) eventLog() string { return filepath.Join(f.options.Dir, "events.log") }

func (f *Farm) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, f.options.Timeout,
		fmt.Errorf("no answer from HTCondor in %s: %w", f.options.Timeout, context.DeadlineExceeded))
}

// call runs one of HTCondor's tools and returns what it printed.
func call(ctx context.Context, stdin, tool string, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.WaitDelay = time.Second // a site's wrapper script may leave a child holding the pipes
	err := cmd.Run()
	switch {
	case err == nil:
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s: %w", tool, context.Cause(ctx))
	case stderr.Len() == 0:
		return nil, fmt.Errorf("%s: %w", tool, err)
	default:
		return nil, fmt.Errorf("%s: %w: %.500s", tool, err, strings.Join(strings.Fields(stderr.String()), " "))
	}
}
