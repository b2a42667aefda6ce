package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/jobfile"
	"crs/logserver"
)

// SetUp fills dir, which is absolute and empty, with a job's working directory and
// a script that runs its programs there. The spec needs the store LOCAL besides the job's own.
func SetUp(ctx context.Context, spec spool.Spec, dir string) (script string, err error) {
	client, err := logserver.Open(filepath.Join(dir, "setup.log"), spec.Attempt, spool.Logserver{})
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, client.Close()) }()

	spec.Job.Outputs = slices.Clone(spec.Job.Outputs)
	for n, out := range spec.Job.Outputs {
		if !out.InWorkDir() {
			spec.Job.Outputs[n].Store = jobfile.Local // so that even a UNIX output lies in the working directory
		}
	}
	a := newAttempt(spec, client)
	a.workDir = filepath.Join(dir, "work")
	if err := os.Mkdir(a.workDir, 0o777); err != nil {
		return "", err
	}
	defer a.closeStores()
	if err := a.furnish(ctx); err != nil {
		return "", err
	}
	if err := a.fetchByHand(ctx); err != nil {
		return "", err
	}
	text, err := a.script(dir)
	if err != nil {
		return "", err
	}
	script = filepath.Join(dir, "run.sh")
	return script, os.WriteFile(script, []byte(text), 0o777)
}

func (a *attempt) fetchByHand(ctx context.Context) error {
	if err := each(ctx, a.inputs, job.CodeImport, a.locate); err != nil {
		return err
	}
	for _, in := range a.inputs {
		if in.result.State == job.FileMiss {
			return fmt.Errorf("%s, %s, is only on tape; stage it first", in.label, in.Path)
		}
	}
	for _, out := range a.outputs {
		out.Path = out.local // for ACTUAL_OUTPUTn
		if err := out.makeLocalFolder(); err != nil {
			return err
		}
	}
	return each(ctx, a.inputs, job.CodeImport, a.fetch)
}

// script runs each program in a subshell, with every name of a stdout or stderr file pointing into dir.
func (a *attempt) script(dir string) (string, error) {
	lines := []string{
		"#!/bin/sh",
		fmt.Sprintf("# Runs the programs of job %d by hand. Their outputs stay in the working directory.", a.spec.Attempt.Job),
		"set -e",
		"cd " + jobfile.Quote(a.workDir),
	}
	for n, p := range a.spec.Job.Programs {
		for _, stream := range []*string{&p.Stdout, &p.Stderr} {
			if *stream != "" {
				*stream = filepath.Join(dir, filepath.Base(*stream))
			}
		}
		vars := a.variables(p)
		args, own, err := p.Command(vars)
		if err != nil {
			return "", fmt.Errorf("exec-%d: %w", n, err)
		}
		for _, assignment := range own {
			name, value, _ := strings.Cut(assignment, "=")
			vars[name] = value
		}
		lines = append(lines, "", fmt.Sprintf("( # exec-%d", n))
		for _, name := range slices.Sorted(maps.Keys(vars)) {
			lines = append(lines, "\texport "+name+"="+jobfile.Quote(vars[name]))
		}
		command := "\texec " + jobfile.Quote(p.Exec)
		for _, arg := range args {
			command += " " + jobfile.Quote(arg)
		}
		lines = append(lines, command, ")")
	}
	return strings.Join(lines, "\n") + "\n", nil
}
