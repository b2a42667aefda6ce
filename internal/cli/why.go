package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// explained is a job as crs_job -why shows it.
type explained struct {
	ID    job.ID    `json:"id"`
	State job.State `json:"state"`
	control.Reason
}

// why is crs_job -why.
func (f *format) why(cmd *cobra.Command, in *Installation, s *selection) error {
	out := NewList(cmd.OutOrStdout(), f.json, func(w *bufio.Writer, j explained) {
		fmt.Fprintf(w, "%d: %-10s %s\n", j.ID, j.State, hideStates.Replace(Safe(j.Text)))
	})
	var silence error // a submitd that did not answer is not waited for again
	return list(cmd, in.DB, s, out, func(page []schema.Job) error {
		var ids []job.ID
		for _, j := range page {
			if plainReason(j).Code == "" {
				ids = append(ids, j.ID)
			}
		}
		var reasons map[job.ID]control.Reason
		if len(ids) > 0 && silence == nil {
			reasons, silence = control.Why(in.Config.Home.Run(), ids)
		}
		jobs, unknown := make([]explained, len(page)), noReason(silence)
		for i, j := range page {
			jobs[i] = explained{j.ID, j.State, cmp.Or(plainReason(j), reasons[j.ID], unknown)}
		}
		return out.Add(jobs...)
	})
}

// raises has the option that lifts the limit which a job ran into.
var raises = map[job.Kind]string{job.KindTime: "-time-limit TIME", job.KindMemory: "-memory SIZE"}

// plainReason speaks for a job that does not wait on submitd, and is zero for one that does.
func plainReason(j schema.Job) control.Reason {
	again := fmt.Sprintf("crs_job -retry %d runs it again", j.ID)
	r := control.Reason{Code: strings.ToLower(string(j.State))}
	switch j.State {
	case job.Created:
		r.Text = fmt.Sprintf("it has not been submitted; crs_job -submit %d does that", j.ID)
	case job.Importing, job.Running, job.Exporting:
		r.Code, r.Text = "running", fmt.Sprintf("it waits for nothing, and is %s on %s", r.Code, cmp.Or(j.Machine, "the farm"))
	case job.Done:
		r.Text = "it has finished"
	case job.Killed:
		r.Text = "it was killed; " + again
	case job.Held, job.Error:
		r.Text = fmt.Sprintf("it stopped with error %d (%s); once that is mended, %s", j.Code, j.Text, again)
		if option := raises[j.Kind]; option != "" {
			r.Text = fmt.Sprintf("it stopped with error %d (%s); crs_job -retry %d %s runs it again with more", j.Code, j.Text, j.ID, option)
		}
	default:
		return control.Reason{}
	}
	return r
}

// noReason stands in where submitd gave none.
func noReason(err error) control.Reason {
	switch {
	case errors.Is(err, control.ErrNotRunning):
		return control.Reason{Code: "submitd_down", Text: err.Error() + "; crsctl start starts it"}
	case err != nil:
		return control.Reason{Code: "no_answer", Text: "submitd did not answer: " + err.Error()}
	}
	return control.Reason{Code: "changing", Text: "submitd has yet to take it in, or its state has just changed; ask again"}
}
