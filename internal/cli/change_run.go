package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

// changeOptions are the options of the verbs that act on jobs.
type changeOptions struct {
	format
	force bool
}

func (o *changeOptions) register(cmd *cobra.Command) {
	o.format.register(cmd)
	cmd.Flags().BoolVarP(&o.force, "force", "f", false, "kill, destroy or accept without asking")
}

// outcome is what a change did to one job.
type outcome struct {
	ID     job.ID    `json:"id"`
	State  job.State `json:"state,omitempty"`
	Result string    `json:"result"`
	Reason string    `json:"reason,omitempty"`
}

// The results of a change.
const (
	changed = "changed"
	already = "already"
	skipped = "skipped" // its state doesn't allow the change
	refused = "refused" // the same, or there is no such job, and it was named by its id; or its outputs don't allow it
)

// changeReport gathers outcomes.
type changeReport struct {
	change
	cmd    *cobra.Command
	list   *List[outcome]
	bar    *Progress
	counts map[string]job.Counts // by result
}

// work returns the verb that makes a change.
func (o *changeOptions) work(c change) selectionWork {
	return func(cmd *cobra.Command, in *Installation, s *selection) error {
		if !s.all && !s.filtered && len(s.IDs) == 0 {
			return Usagef("say which jobs to %s: ids, -s STATE or another selector, or -all", c.verb)
		}
		if err := s.confine(cmd, in.DB, c.from); err != nil {
			return err
		}
		if c.question != "" && !o.force && canAsk() {
			if err := c.ask(cmd, in.DB, s); err != nil {
				return err
			}
		}
		r := changeReport{change: c, cmd: cmd, counts: map[string]job.Counts{changed: {}, already: {}, skipped: {}, refused: {}}}
		r.list = NewList(cmd.OutOrStdout(), o.json, func(w *bufio.Writer, out outcome) {
			if o.verbose {
				fmt.Fprintf(w, "%d: %-10s %s\n", out.ID, out.State, out.Result)
			}
		})
		err := r.run(in, s, o.json || o.verbose)
		if !o.json {
			r.summarise(cmd.OutOrStdout())
		}
		if len(r.counts[changed]) > 0 {
			in.Wake(cmd)
		}
		if err != nil {
			return err
		}
		if err := r.list.Close(); len(r.counts[refused]) == 0 {
			return err
		}
		return ErrReported
	}
}

// ask gets a person's consent, and narrows the selection to the jobs that the question counted.
func (c change) ask(cmd *cobra.Command, db *schema.DB, s *selection) error {
	var ids []job.ID
	counts := job.Counts{}
	for page, err := range db.Jobs(cmd.Context(), s.Selector) {
		if err != nil {
			return err
		}
		for _, j := range page {
			ids = append(ids, j.ID)
			if j.State.In(c.from) {
				counts[j.State]++
			}
		}
	}
	s.IDs = append(schema.Ranges(ids), noJob)
	if len(counts) == 0 {
		return nil
	}
	return confirm(cmd, fmt.Sprintf(c.question, Counted(counts.Total(), "job")+" ("+counts.Text()+")"))
}

func (r *changeReport) run(in *Installation, s *selection, listed bool) error {
	ctx, db := r.cmd.Context(), in.DB
	var selected job.Counts
	if IsTerminal(os.Stderr) {
		selected, _ = db.Count(ctx, s.Selector) // only for the bar
	}
	r.bar = newListProgress(r.verb, selected.Total(), listed)
	defer r.bar.Clear()

	err := r.apply(ctx, in, s.Selector, func(moved, left []schema.Job, reasons map[job.ID]error) {
		var outcomes []outcome
		for _, j := range moved {
			s.saw(j.ID)
			outcomes = append(outcomes, outcome{ID: j.ID, State: j.State, Result: changed})
		}
		for _, j := range left {
			out := r.explain(j, s.saw(j.ID))
			if reason := reasons[j.ID]; reason != nil {
				out.Result, out.Reason = refused, fmt.Sprintf("job %d stays %s: %v", j.ID, j.State, reason)
			}
			outcomes = append(outcomes, out)
		}
		r.add(outcomes...)
		r.bar.Add(len(outcomes))
	})
	if err != nil {
		return err
	}
	absent, err := s.absentees(ctx, db)
	for _, a := range absent {
		out := outcome{a.id, a.last, refused, a.String()}
		if r.repeats(a) {
			out.Result = already
		}
		r.add(out)
	}
	return err
}

// explain says why a job was left as it is.
func (c change) explain(j schema.Job, named bool) outcome {
	if j.State.In(c.already) {
		return outcome{ID: j.ID, State: j.State, Result: already}
	}
	out := outcome{j.ID, j.State, skipped, fmt.Sprintf("job %d is %s: %s", j.ID, j.State, c.rule)}
	if j.State == job.Halted && c.ifHalted != "" {
		out.Reason += fmt.Sprintf(c.ifHalted, j.ID)
	}
	if named {
		out.Result = refused
	}
	return out
}

func (r *changeReport) add(outcomes ...outcome) {
	for _, out := range outcomes {
		r.counts[out.Result][out.State]++
		if out.Result == refused {
			r.bar.Clear()
			Warnf(r.cmd, "%s", out.Reason)
		}
	}
	_ = r.list.Add(outcomes...) // the change goes on without a reader; Close reports it
}

func (r *changeReport) summarise(w io.Writer) {
	parts := []string{Counted(r.counts[changed].Total(), "job") + " " + r.past}
	if counts := r.counts[already]; len(counts) > 0 {
		parts = append(parts, fmt.Sprintf("%d already %s (%s)", counts.Total(), cmp.Or(r.stands, r.past), counts.Text()))
	}
	if counts := r.counts[skipped]; len(counts) > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped (%s)", counts.Total(), counts.Text()))
	}
	fmt.Fprintln(w, strings.Join(parts, "; "))
}
