package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

// noJob keeps a list of ids that has turned out empty from selecting every job.
var noJob = schema.Range{}

// selection is the jobs that a command line chose.
type selection struct {
	schema.Selector
	// named has the ids that were given one by one, until they are seen. Unlike
	// the rest of a selection, each of these is answered for.
	named    map[job.ID]bool
	filtered bool // by more than ids
	all      bool
	brief    bool // only what BriefJobs reads is needed
	whose    Whose
}

// selectionWork is what a verb does with the jobs that were chosen.
type selectionWork func(cmd *cobra.Command, in *Installation, s *selection) error

// run parses a selection and opens the installation for work.
func (o *selectorOptions) run(cmd *cobra.Command, args []string, work selectionWork) error {
	s, err := o.parse(cmd, args)
	if err != nil {
		return err
	}
	return WithInstallation(func(cmd *cobra.Command, in *Installation, _ []string) error {
		if err := s.checkQueues(cmd.Context(), in.DB); err != nil {
			return err
		}
		if err := s.checkProductions(cmd.Context(), in.DB); err != nil {
			return err
		}
		return work(cmd, in, s)
	})(cmd, args)
}

// checkQueues refuses a misspelt queue. One that was removed can be selected while it has jobs.
func (s *selection) checkQueues(ctx context.Context, db *schema.DB) error {
	if len(s.Queues) == 0 {
		return nil
	}
	known, err := queueNames(ctx, db)
	if err != nil {
		return err
	}
	for _, name := range s.Queues {
		if slices.Contains(known, name) {
			continue
		}
		counts, err := db.Count(ctx, schema.Selector{Queues: []string{name}})
		if err != nil {
			return err
		}
		if len(counts) == 0 {
			return UnknownWord("queue", name, known)
		}
	}
	return nil
}

// checkProductions refuses a misspelt production, whose no jobs would all be DONE.
func (s *selection) checkProductions(ctx context.Context, db *schema.DB) error {
	if len(s.Productions) == 0 {
		return nil
	}
	all, err := db.Productions(ctx)
	if err != nil {
		return err
	}
	known := make([]string, len(all))
	for i, p := range all {
		known[i] = p.Name
	}
	for _, name := range s.Productions {
		if len(known) == 0 {
			return Usagef("there is no production %q, nor any other", name)
		} else if !slices.Contains(known, name) {
			return UnknownWord("production", name, known)
		}
	}
	return nil
}

func queueNames(ctx context.Context, db *schema.DB) (names []string, _ error) {
	queues, err := db.Queues(ctx)
	for _, q := range queues {
		names = append(names, q.Name)
	}
	return names, err
}

// saw ticks a job off, and reports whether it was named by its id.
func (s *selection) saw(id job.ID) bool {
	named := s.named[id]
	delete(s.named, id)
	return named
}

// eachPage passes the selected jobs to visit, and ticks them off.
func (s *selection) eachPage(ctx context.Context, db *schema.DB, visit func([]schema.Job) error) error {
	read := db.Jobs
	if s.brief {
		read = db.BriefJobs
	}
	for page, err := range read(ctx, s.Selector) {
		if err != nil {
			return err
		}
		for _, j := range page {
			s.saw(j.ID)
		}
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

// absentee is an id that was named and has no job.
type absentee struct {
	id   job.ID
	last job.State // empty if there never was one
}

func (a absentee) String() string {
	if a.last == "" {
		return fmt.Sprintf("there is no job %d", a.id)
	}
	return fmt.Sprintf("job %d was removed from CRS when it was %s", a.id, a.last)
}

// absentees explains the named ids that were not seen, apart from those that the filters left out.
func (s *selection) absentees(ctx context.Context, db *schema.DB) (absent []absentee, _ error) {
	if len(s.named) == 0 {
		return nil, nil
	}
	unseen := selection{named: s.named, brief: true}
	unseen.IDs = schema.Ranges(slices.Collect(maps.Keys(s.named)))
	if err := unseen.eachPage(ctx, db, func([]schema.Job) error { return nil }); err != nil {
		return nil, err
	}
	last, err := db.LastStates(ctx, unseen.IDs)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Sorted(maps.Keys(s.named)) {
		absent = append(absent, absentee{id, last[id]})
	}
	return absent, nil
}

// list prints what show makes of each page of jobs, and then fails if a named job is absent.
func list[T any](cmd *cobra.Command, db *schema.DB, s *selection, out *List[T], show func([]schema.Job) error) error {
	if err := s.eachPage(cmd.Context(), db, show); err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	return s.reportAbsentees(cmd, db)
}

func (s *selection) reportAbsentees(cmd *cobra.Command, db *schema.DB) error {
	absent, err := s.absentees(cmd.Context(), db)
	for _, a := range absent {
		Warnf(cmd, "%s", a)
		err = ErrReported
	}
	return err
}

// oneID is the id of a verb that takes one.
func (s *selection) oneID(verb string) (job.ID, error) {
	if len(s.named) != 1 || len(s.IDs) != 2 { // noJob, and the id
		return 0, Usagef("-%s takes the id of one job", verb)
	}
	return s.IDs[1].First, nil
}

// oneJob describes the job of such a verb.
func (s *selection) oneJob(cmd *cobra.Command, db *schema.DB, verb string) (*schema.Detail, error) {
	id, err := s.oneID(verb)
	if err != nil {
		return nil, err
	}
	details, err := db.Details(cmd.Context(), []schema.Job{{ID: id}})
	if err != nil || len(details) == 0 {
		return nil, cmp.Or(err, s.reportAbsentees(cmd, db), ErrReported)
	}
	return details[0], nil
}
