package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

// tally is how a fixed set of jobs stands.
type tally struct {
	Jobs      int        `json:"jobs"`
	Done      int        `json:"done"`
	Destroyed int        `json:"destroyed"` // before they were DONE
	States    job.Counts `json:"states"`    // of all but the destroyed
	TimedOut  bool       `json:"timed_out"`

	blurred bool // some job was counted twice
}

func (t tally) String() string {
	text := fmt.Sprintf("%d of %s DONE", t.Done, Counted(t.Jobs, "job"))
	others := maps.Clone(t.States)
	if delete(others, job.Done); len(others) > 0 {
		text += "; " + others.Text()
	}
	if t.Destroyed > 0 {
		text += fmt.Sprintf("; %d destroyed", t.Destroyed)
	}
	return text
}

// verdict fails unless every job is DONE.
func (t tally) verdict(cmd *cobra.Command) error {
	switch {
	case t.Done == t.Jobs && !t.TimedOut:
		return nil
	case t.TimedOut:
		Warnf(cmd, "timed out with %s; the jobs carry on", t)
	default:
		Warnf(cmd, "%s stopped short of DONE; crs_job -long says why", Counted(t.Jobs-t.Done, "job"))
	}
	return ErrReported
}

// wait is crs_job -wait.
func (o *jobOptions) wait(cmd *cobra.Command, in *Installation, s *selection) error {
	ids, err := s.everyID(cmd, in.DB)
	if err != nil {
		return err
	}
	in.Wake(cmd)
	t, err := await(cmd, in.DB, ids, o.timeout)
	if err != nil {
		return err
	}
	return errors.Join(PrintResult(cmd, t, t.String()), t.verdict(cmd))
}

// everyID lists the selected jobs, with those selected by id that have left CRS.
func (s *selection) everyID(cmd *cobra.Command, db *schema.DB) (ids []job.ID, _ error) {
	ctx := cmd.Context()
	err := s.eachPage(ctx, db, func(page []schema.Job) error {
		ids = append(ids, schema.IDsOf(page)...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	absent, err := s.absentees(ctx, db)
	for _, a := range absent {
		if ids = append(ids, a.id); a.last == "" {
			Warnf(cmd, "%s", a)
			err = ErrReported
		}
	}
	if err != nil || s.filtered {
		return ids, err
	}
	departed, err := db.LastStates(ctx, s.IDs)
	if ids = slices.AppendSeq(ids, maps.Keys(departed)); err == nil && len(ids) == 0 && len(s.IDs) > 0 {
		err = errors.New("there is no job among these ids")
	}
	return ids, err
}

// await returns when none of the jobs can move by itself, or after timeout unless that is 0.
func await(cmd *cobra.Command, db *schema.DB, ids []job.ID, timeout time.Duration) (tally, error) {
	ctx, began := cmd.Context(), time.Now()
	slices.Sort(ids)
	ids = slices.Compact(ids)
	total, ranges := len(ids), append(schema.Ranges(ids), noJob)
	t, err := count(ctx, db, ranges, total)
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	bar := NewProgress("waiting", total)
	defer bar.Clear()

	var cost time.Duration
	for warned := false; err != nil || t.blurred || t.States.Moving() > 0; {
		if err != nil && !warned && ctx.Err() == nil {
			bar.Clear()
			Warnf(cmd, "still waiting, though the database doesn't answer: %v", err)
		}
		if warned = err != nil; !warned {
			bar.Set(total - t.States.Moving())
		}
		if Rest(ctx, began, cost) != nil {
			t.TimedOut = true
			return t, cmd.Context().Err()
		}
		asked := time.Now()
		var latest tally
		if latest, err = count(ctx, db, ranges, total); err == nil {
			t, cost = latest, time.Since(asked)
		}
	}
	return t, nil
}

func count(ctx context.Context, db *schema.DB, ids []schema.Range, total int) (tally, error) {
	t := tally{Jobs: total, States: job.Counts{}}
	present, err := db.Count(ctx, schema.Selector{IDs: ids})
	if err != nil {
		return t, err
	}
	var departed job.Counts
	if present.Total() < total {
		if departed, err = db.Departed(ctx, ids); err != nil {
			return t, err
		}
	}
	// A job that leaves between the two queries is in both.
	t.blurred = present.Total()+departed.Total() > total
	maps.Copy(t.States, present)
	t.Done, t.Destroyed = present[job.Done]+departed[job.Done], departed.Total()-departed[job.Done]
	if t.Done > 0 {
		t.States[job.Done] = t.Done
	}
	return t, nil
}
