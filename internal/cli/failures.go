package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

const (
	// maxCauses bounds memory where every job has words of its own. Further causes are counted by code alone.
	maxCauses = 10_000
	// groupsShown and machinesShown are how many a person sees without -verbose.
	groupsShown, machinesShown = 20, 3
)

// failureGroup is the failed jobs that have one cause, or one machine.
type failureGroup struct {
	Code        job.Code       `json:"code,omitempty"`
	Cause       string         `json:"cause,omitempty"`
	Machine     string         `json:"machine,omitempty"`
	Count       int            `json:"count"`
	Example     job.ID         `json:"example"` // the lowest id
	ExampleText string         `json:"example_text"`
	Machines    map[string]int `json:"machines,omitempty"` // of a cause
}

// failures is what crs_job -errors shows, with the largest groups first.
type failures struct {
	Jobs     int             `json:"jobs"`
	Causes   []*failureGroup `json:"causes"`
	Machines []*failureGroup `json:"machines"`
}

type failureTally struct {
	jobs     int
	causes   map[job.Failure]*failureGroup
	machines map[string]*failureGroup
}

// errors is crs_job -errors.
func (f *format) errors(cmd *cobra.Command, in *Installation, s *selection) error {
	if len(s.Codes) == 0 {
		s.Codes = job.Codes
	}
	t := failureTally{causes: map[job.Failure]*failureGroup{}, machines: map[string]*failureGroup{}}
	err := s.eachPage(cmd.Context(), in.DB, func(page []schema.Job) error {
		for _, j := range page {
			t.add(j)
		}
		return nil
	})
	if err != nil {
		return err
	}
	all := failures{t.jobs, largestFirst(t.causes), largestFirst(t.machines)}
	var text strings.Builder
	all.print(&text, f.verbose)
	if err := PrintResult(cmd, all, text.String()); err != nil {
		return err
	}
	return s.reportAbsentees(cmd, in.DB)
}

func (t *failureTally) add(j schema.Job) {
	t.jobs++
	cause := job.Failure{Code: j.Code, Text: job.CauseOf(j.Text, j.Machine)}
	if t.causes[cause] == nil && len(t.causes) >= maxCauses {
		cause.Text = "other causes"
	}
	if t.causes[cause] == nil {
		t.causes[cause] = &failureGroup{Code: j.Code, Cause: cause.Text, Example: j.ID, ExampleText: j.Text, Machines: map[string]int{}}
	}
	t.causes[cause].Count++
	if j.Machine == "" {
		return
	}
	if t.machines[j.Machine] == nil {
		t.machines[j.Machine] = &failureGroup{Machine: j.Machine, Example: j.ID, ExampleText: j.Text}
	}
	t.causes[cause].Machines[j.Machine]++
	t.machines[j.Machine].Count++
}

func largestFirst[K comparable](groups map[K]*failureGroup) []*failureGroup {
	sorted := slices.AppendSeq([]*failureGroup{}, maps.Values(groups))
	slices.SortFunc(sorted, func(a, b *failureGroup) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Example, b.Example)) })
	return sorted
}

func (f failures) print(w io.Writer, verbose bool) {
	fmt.Fprintf(w, "%s failed\n", Counted(f.Jobs, "job"))
	table := func(heading string, groups []*failureGroup, rest func(*failureGroup) string) {
		for i, g := range groups {
			if i == 0 {
				fmt.Fprintf(w, "\n%7s  %8s  %s\n", "Jobs", "Example", heading)
			} else if i == groupsShown && !verbose {
				fmt.Fprintf(w, "and %d more, which -verbose lists\n", len(groups)-i)
				break
			}
			fmt.Fprintf(w, "%7d  %8d  %s\n", g.Count, g.Example, rest(g))
		}
	}
	table("Code  Cause", f.Causes, func(g *failureGroup) string {
		text := g.Cause
		if g.Count == 1 {
			text = g.ExampleText
		}
		text = fmt.Sprintf("%4d  %s", g.Code, Safe(text))
		if len(g.Machines) > 0 {
			text += fmt.Sprintf("\n%25son %s", "", worstMachines(g.Machines))
		}
		return text
	})
	table("Machine", f.Machines, func(g *failureGroup) string { return Safe(g.Machine) })
}

func worstMachines(counts map[string]int) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	var parts []string
	for _, name := range names[:min(len(names), machinesShown)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", Safe(name), counts[name]))
	}
	if more := len(names) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
