package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/config"
	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// insertOptions are the options of crs_insert, and of crs_job -create and -insert.
type insertOptions struct {
	queue                           string
	submit, dryRun, keepGoing, wait bool
	timeout                         time.Duration
}

func (o *insertOptions) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "check the job files, and change nothing")
	cmd.Flags().BoolVar(&o.keepGoing, "keep-going", false, "insert the good job files even if some are bad")
	RegisterTimeout(cmd, &o.timeout)
}

// insertion is one run of an insert.
type insertion struct {
	insertOptions
	*Installation
	*batch
	cmd *cobra.Command
	out *List[fileOutcome]
}

func (o insertOptions) run(cmd *cobra.Command, args []string, f format) error {
	switch {
	case len(args) == 0:
		return Usagef("name a job file, a folder of them, or - for a list on standard input")
	case o.timeout > 0 && !o.wait:
		return Usagef("-timeout goes with -wait")
	}
	names, err := listNames(cmd, args)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	var in *Installation
	failed := func(err error) error {
		if in != nil {
			err = in.DB.Explain(err)
		}
		if o.dryRun || errors.Is(err, config.ErrNoConfig) {
			return err
		}
		return errors.Join(err, recordFailedInsert(cmd, names, err))
	}
	if in, err = Open(ctx); err != nil {
		return failed(err)
	}
	defer in.Close()
	b, err := gather(ctx, names)
	if err != nil {
		return failed(err)
	}
	i := insertion{o, in, b, cmd, NewList(cmd.OutOrStdout(), f.json, printFileOutcome)}
	if err := i.check(ctx); err != nil {
		return failed(err)
	}

	holdBack := !o.keepGoing && slices.ContainsFunc(b.entries, isBad)
	if holdBack || o.dryRun {
		for page := range slices.Chunk(b.entries, insertPage) {
			i.report(page, holdBack)
		}
	} else if err := i.insert(ctx); err != nil {
		return failed(err)
	}
	printed, verdict := i.out.Close(), i.conclude(holdBack)
	if o.dryRun {
		return errors.Join(printed, verdict)
	}
	if err := i.recordRefusals(ctx, holdBack); err != nil {
		return failed(err)
	}
	if !holdBack && o.submit {
		in.Wake(cmd)
		i.warnOfIdleJobs(ctx)
	}
	if !holdBack && o.wait {
		if err := i.await(); err != nil {
			return err
		}
	}
	return errors.Join(printed, verdict)
}

// check finds all faults: those within files, conflicts between jobs, and names that the site refuses.
func (i *insertion) check(ctx context.Context) error {
	site, err := i.Site(ctx, i.queue)
	if err != nil {
		return err
	}
	if err := i.read(ctx, site); err != nil {
		return err
	}
	if err := i.DB.Check(ctx, slices.DeleteFunc(slices.Clone(i.entries), isBad)); err != nil {
		return err
	}
	return i.CheckNames(ctx, i.entries)
}

// insertPage is how many jobs are committed, and then printed, at a time.
const insertPage = 1000

func (i *insertion) insert(ctx context.Context) error {
	state := job.Created
	if i.submit {
		state = job.Queued
	}
	bar := newListProgress("inserting", len(i.entries), true)
	defer bar.Clear()
	insert := i.DB.Insert
	// No job may start before the one that writes its input is in, so these are all created first.
	if i.submit && len(i.entries) > insertPage && schema.ReadAhead(i.entries) {
		for page := range slices.Chunk(i.entries, insertPage) {
			if err := insert(ctx, page, job.Created); err != nil {
				bar.Clear()
				Warnf(i.cmd, "stopped before any job was submitted; repeat the command")
				return err
			}
		}
		insert = func(context.Context, []*schema.Entry, job.State) error { return nil }
	}
	handled := 0
	for page := range slices.Chunk(i.entries, insertPage) {
		err := insert(ctx, page, state)
		if err == nil && i.submit {
			err = i.submitCreated(ctx, page)
			_ = control.Wake(i.Config.Home.Run()) // early jobs needn't wait for the last
		}
		if err != nil || slices.ContainsFunc(page, isBad) {
			bar.Clear()
		}
		if err != nil {
			Warnf(i.cmd, "stopped after %d of %s; repeat the command to insert the rest", handled, Counted(len(i.entries), "file"))
			return err
		}
		i.report(page, false)
		handled += len(page)
		bar.Set(handled)
	}
	return nil
}

// submitCreated submits the jobs that were in CRS already, and never submitted.
func (i *insertion) submitCreated(ctx context.Context, page []*schema.Entry) error {
	var ids []job.ID
	for _, e := range page {
		if e.State == job.Created {
			ids = append(ids, e.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return i.DB.Move(ctx, schema.Selector{IDs: schema.Ranges(ids)}, job.Queued, func(moved, _ []schema.Job) {
		for _, e := range page {
			if slices.ContainsFunc(moved, func(j schema.Job) bool { return j.ID == e.ID }) {
				e.State = job.Queued
			}
		}
	})
}

func (i *insertion) await() error {
	var ids []job.ID
	for _, e := range i.entries {
		if !isBad(e) {
			ids = append(ids, e.ID)
		}
	}
	i.entries = nil // the wait may last for days
	t, err := await(i.cmd, i.DB, ids, i.timeout)
	if err != nil {
		return err
	}
	if !t.TimedOut {
		fmt.Fprintln(i.cmd.ErrOrStderr(), t)
	}
	return t.verdict(i.cmd)
}
