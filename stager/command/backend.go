// Package command stages files through a site's own program. docs/staging.md has the protocol.
package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"crs/stager"
)

// Keys lists the settings of this back end.
var Keys = []string{"command"}

// Validate checks the settings.
func Validate(c stager.Config) error {
	if len(c.Command) == 0 || !filepath.IsAbs(c.Command[0]) {
		return errors.New(`staging.command must be a program's full path and its arguments, such as ["/opt/site/stage"]`)
	}
	return nil
}

// Backend is a stager.Backend that runs the program once for each call.
type Backend struct{ command []string }

// New returns a back end for settings that Validate has passed.
func New(c stager.Config) Backend { return Backend{c.Command} }

// Locate implements stager.Backend.
func (b Backend) Locate(ctx context.Context, paths []string) ([]stager.Status, error) {
	return b.statuses(ctx, "locate", unnamed(paths), locateWords)
}

// Request implements stager.Backend.
func (b Backend) Request(ctx context.Context, paths []string) ([]stager.Request, error) {
	handles, err := ask(ctx, b, "request", unnamed(paths), parseHandle)
	requests := make([]stager.Request, len(paths))
	for i, p := range paths {
		if handles[p] != "" || !fits(p) { // Poll reports those that do not fit
			requests[i] = stager.Request{Path: p, Handle: handles[p]}
		}
	}
	return requests, err
}

// Poll implements stager.Backend.
func (b Backend) Poll(ctx context.Context, requests []stager.Request) ([]stager.Status, error) {
	return b.statuses(ctx, "poll", requests, pollWords)
}

// Cancel implements stager.Backend.
func (b Backend) Cancel(ctx context.Context, requests []stager.Request) error {
	_, err := b.run(ctx, "cancel", requests)
	return err
}

// Release implements stager.Backend.
func (b Backend) Release(ctx context.Context, requests []stager.Request) error {
	_, err := b.run(ctx, "release", requests)
	return err
}

// Close implements stager.Backend. The requests live on.
func (Backend) Close() error { return nil }

func (b Backend) statuses(ctx context.Context, verb string, requests []stager.Request, words vocabulary) ([]stager.Status, error) {
	answers, err := ask(ctx, b, verb, requests, words.parse)
	if err != nil {
		return nil, err
	}
	statuses := make([]stager.Status, len(requests))
	for i, r := range requests {
		if statuses[i] = answers[r.Path]; !fits(r.Path) {
			statuses[i] = stager.Status{State: stager.Failed, Reason: "its name has a tab or a line break, which a staging command cannot be given"}
		}
	}
	return statuses, nil
}

// ask runs a verb that answers for each file, and returns the sound answers even with an error.
func ask[T any](ctx context.Context, b Backend, verb string, requests []stager.Request, parse func([]string) (T, error)) (map[string]T, error) {
	output, failure := b.run(ctx, verb, requests)
	if failure != nil { // the last line may be cut short
		output = output[:strings.LastIndexByte(output, '\n')+1]
	}
	answers, err := readAnswers(output, sendable(verb, requests), parse)
	if err != nil {
		err = fmt.Errorf("%s %s: %w (see docs/staging.md)", b.command[0], verb, err)
	}
	return answers, cmp.Or(failure, err)
}

// run gives the program a line for each request, and returns its output.
func (b Backend) run(ctx context.Context, verb string, requests []stager.Request) (string, error) {
	var stdin, stdout, stderr bytes.Buffer
	for _, r := range sendable(verb, requests) {
		fmt.Fprintln(&stdin, strings.TrimSuffix(r.Path+"\t"+r.Handle, "\t"))
	}
	if stdin.Len() == 0 {
		return "", nil
	}
	cmd := exec.CommandContext(ctx, b.command[0], slices.Concat(b.command[1:], []string{verb})...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = &stdin, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for a child that it leaves behind holding the output
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		said := bytes.TrimSpace(stderr.Bytes()[max(0, stderr.Len()-300):])
		return stdout.String(), fmt.Errorf("%s %s: %w: %q", b.command[0], verb, cmp.Or(context.Cause(ctx), err), said)
	}
	return stdout.String(), nil
}

// sendable leaves out the names that do not fit on a line and, for the verbs that need a handle, files that were never requested.
func sendable(verb string, requests []stager.Request) []stager.Request {
	return slices.DeleteFunc(slices.Clone(requests), func(r stager.Request) bool {
		return !fits(r.Path) || r.Handle == "" && verb != "locate" && verb != "request"
	})
}

func fits(path string) bool { return !strings.ContainsAny(path, "\t\r\n") }

func unnamed(paths []string) []stager.Request {
	requests := make([]stager.Request, len(paths))
	for i, p := range paths {
		requests[i].Path = p
	}
	return requests
}
