package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

const bnlTime = "Jan 02 2006 15:04:05"

// longJob is a job as crs_job -long shows it.
type longJob struct {
	schema.Job
	Log        string            `json:"log"`
	Saved      []string          `json:"working_directories,omitempty"`
	Accepted   schema.Acceptance `json:"accepted,omitzero"`
	Reason     string            `json:"reason,omitempty"`
	Comment    string            `json:"comment,omitempty"`
	Notify     string            `json:"notify,omitempty"`
	MaxTries   int               `json:"max_tries"`
	AutoRemove bool              `json:"auto_remove"`
	OnComplete string            `json:"on_complete,omitempty"`
	OnError    string            `json:"on_error,omitempty"`
	Resources  jobfile.Resources `json:"resources"`
	Programs   []jobfile.Program `json:"programs"`
	Inputs     []longFile        `json:"inputs"`
	Outputs    []longFile        `json:"outputs"`
	Attempts   []schema.Attempt  `json:"attempts"`
	History    []schema.Change   `json:"history"`
}

type longFile struct {
	jobfile.File
	job.FileResult
}

// long is crs_job -long.
func (f *format) long(cmd *cobra.Command, in *Installation, s *selection) error {
	gap := ""
	out := NewList(cmd.OutOrStdout(), f.json, func(w *bufio.Writer, j longJob) {
		fmt.Fprint(w, gap)
		gap = "\n"
		j.print(w)
		if f.verbose {
			j.printMore(w)
		}
	})
	return list(cmd, in.DB, s, out, func(page []schema.Job) error {
		for few := range slices.Chunk(page, schema.DetailPage) {
			details, err := in.DB.Details(cmd.Context(), few)
			if err != nil {
				return err
			}
			for _, d := range details {
				j := newLongJob(d, in.logs().Path(d.ID))
				j.Saved = in.savedDirectories(d.ID)
				if err := out.Add(j); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func newLongJob(d *schema.Detail, log string) longJob {
	j := d.Description
	return longJob{
		Job: d.Job, Log: log, Accepted: d.Accepted, Reason: j.Reason, MaxTries: j.MaxTries, AutoRemove: j.AutoRemove, OnComplete: j.OnComplete, OnError: j.OnError,
		Comment: j.Comment, Notify: j.Notify,
		Resources: j.Resources, Programs: j.Programs, Inputs: longFiles(j.Inputs, d.Inputs), Outputs: longFiles(j.Outputs, d.Outputs),
		Attempts: append([]schema.Attempt{}, d.Attempts...), History: d.Changes,
	}
}

func longFiles(files []jobfile.File, results []job.FileResult) []longFile {
	both := make([]longFile, len(files))
	for n := range files {
		both[n] = longFile{files[n], results[n]}
	}
	return both
}

// files yields the inputs and outputs with their labels, such as "Input 0".
func (j longJob) files(yield func(string, longFile) bool) {
	for i, f := range slices.Concat(j.Inputs, j.Outputs) {
		label := fmt.Sprint("Input ", i)
		if i >= len(j.Inputs) {
			label = fmt.Sprint("Output ", i-len(j.Inputs))
		}
		if !yield(label, f) {
			return
		}
	}
}

// hideLabels keeps a grep for one of the fixed lines from matching free text.
var hideLabels = lowering("Status", "Machine", "Tries", "Error", "Stdout", "Input", "Output")

// print writes the lines whose shape is BNL's.
func (j longJob) print(w io.Writer) {
	fmt.Fprintf(w, "Job %d: %s in queue %s\n", j.ID, j.freeText(j.Name), j.Queue)
	fmt.Fprintf(w, "Status: %s (%s)  Created: %s\n", j.State, j.ChangedAt.Format(bnlTime), j.CreatedAt.Format(bnlTime))
	fmt.Fprintf(w, "Machine: %s\nTries: %d\n", Safe(cmp.Or(j.Machine, "-")), j.Attempt)
	if a := j.Accepted; a.By != "" {
		fmt.Fprintf(w, "Accepted by %s (%s)\n", j.freeText(a.By), a.At.Format(bnlTime))
	}
	for _, c := range slices.Backward(j.History) {
		if c.Amended != "" {
			continue
		}
		if c.State == job.Killed && c.By != "" {
			fmt.Fprintf(w, "Killed by %s (%s)\n", j.freeText(c.By), c.At.Format(bnlTime))
		}
		break // an earlier step's person did not do this one
	}
	if j.Code != 0 {
		fmt.Fprintf(w, "Error Code %d: %s\n", j.Code, j.freeText(j.Text))
	}
	for _, p := range j.Programs {
		fmt.Fprintf(w, "Stdout: %s\n", Safe(cmp.Or(p.StreamPath(p.Stdout), j.Log)))
	}
	for label, f := range j.files {
		fmt.Fprintf(w, "%s: %s %s '%s'\n", label, Safe(f.Store), f.State, Safe(f.Path))
	}
}

// freeText rids a name or a reason of what scripts look for on other lines:
// the labels, and the job's files. A file's name without a dot could be any
// word, so that is hidden only as part of its path.
func (j longJob) freeText(text string) string {
	var found [][2]string
	for label, f := range j.files {
		for _, name := range []string{f.Path, f.Name()} {
			if strings.ContainsAny(name, "./") && strings.Contains(text, name) {
				found = append(found, [2]string{name, "<" + strings.ToLower(label) + ">"})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	for _, f := range found {
		text = strings.ReplaceAll(text, f[0], f[1])
	}
	return hideLabels.Replace(Safe(text))
}

// printMore writes what -verbose adds.
func (j longJob) printMore(w io.Writer) {
	fmt.Fprintf(w, "Log: %s\n", Safe(j.Log))
	if j.Stale {
		fmt.Fprintln(w, "Stale: a file that it was made from has been deleted since")
	}
	for _, path := range j.Saved {
		fmt.Fprintf(w, "Working directory: %s\n", Safe(path))
	}
	for _, line := range [][2]string{{"Owner", j.Owner}, {"Project", j.Project}, {"Production", j.Production}, {"Comment", j.Comment}, {"Notify", j.Notify}} {
		if line[1] != "" {
			fmt.Fprintf(w, "%s: %s\n", line[0], j.freeText(line[1]))
		}
	}
	if j.Priority != jobfile.DefaultPriority || j.Reason != "" {
		fmt.Fprintf(w, "Priority: %d (%s)\n", j.Priority, j.freeText(cmp.Or(j.Reason, "no reason given")))
	}
	fmt.Fprintf(w, "Resources: %s\n", cmp.Or(strings.Join(j.Resources.Settings(), ", "), "the farm's defaults"))
	for n, p := range j.Programs {
		fmt.Fprintf(w, "Program %d: %s\n", n, Safe(strings.TrimSpace(p.Env+" "+p.Exec+" "+p.Args)))
		fmt.Fprintf(w, "  stderr: %s\n", Safe(cmp.Or(p.StreamPath(p.Stderr), j.Log)))
	}
	for label, f := range j.files {
		if f.Sum != (job.Sum{}) {
			fmt.Fprintf(w, "Size of %s: %d bytes, adler32 %s\n", strings.ToLower(label), f.Sum.Size, Safe(cmp.Or(f.Sum.Adler32, "unknown")))
		}
	}
	for _, a := range j.Attempts {
		fmt.Fprintf(w, "Attempt %d: began %s, in the farm as %s\n", a.N, a.BeganAt.Format(bnlTime), Safe(cmp.Or(a.Ticket, "-")))
		if a.State != "" {
			fmt.Fprintf(w, "  %s on %s after %s; CPU %s, memory %d MiB\n", a.State, Safe(cmp.Or(a.Machine, "-")),
				a.EndedAt.Sub(a.BeganAt.Time), time.Duration(a.CPUMs)*time.Millisecond, a.Memory>>20)
		}
		if a.Code != 0 {
			fmt.Fprintf(w, "  code %d: %s\n", a.Code, j.freeText(a.Text))
		}
	}
	fmt.Fprintln(w, "History:")
	for _, c := range j.History {
		what := string(c.State)
		if c.Amended != "" {
			what = "changed to " + c.Amended
		}
		if c.By != "" {
			what += " by " + hideStates.Replace(j.freeText(c.By))
		}
		fmt.Fprintf(w, "  %s  %s\n", c.At.Format(bnlTime), what)
	}
}

// savedDirectories lists the working directories that are saved for a job.
func (in *Installation) savedDirectories(id job.ID) (paths []string) {
	for _, path := range []string{in.logs().Halted(id), in.logs().Failed(id)} {
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
