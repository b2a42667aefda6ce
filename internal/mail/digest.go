package mail

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"crs/internal/job"
	"crs/schema"
)

const (
	// maxCauses bounds memory where every job has words of its own. Further causes are counted by code alone.
	maxCauses = 1000
	// A message shows so many causes, and examples of each.
	causesShown, examplesShown = 10, 3
)

// Digest sums up any number of notices of one event in a short message.
type Digest struct {
	event  job.Event
	total  int
	causes map[job.Failure]*cause
}

type cause struct {
	job.Failure
	count    int
	examples []schema.Notice
}

// NewDigest returns an empty digest.
func NewDigest(event job.Event) *Digest {
	return &Digest{event: event, causes: map[job.Failure]*cause{}}
}

// Add counts notices in.
func (d *Digest) Add(notices ...schema.Notice) {
	for _, n := range notices {
		key := job.Failure{Code: n.Code, Text: job.CauseOf(n.Text, n.Machine)}
		if d.causes[key] == nil && len(d.causes) >= maxCauses {
			key.Text = "other causes"
		}
		c := d.causes[key]
		if c == nil {
			c = &cause{Failure: key}
			d.causes[key] = c
		}
		d.total++
		if c.count++; c.count <= examplesShown {
			c.examples = append(c.examples, n)
		}
	}
}

// Empty reports whether no notice was added.
func (d *Digest) Empty() bool { return d.total == 0 }

// wording is how the digests of an event read.
type wording struct {
	one, many string   // the subject, given a job's id and name, or a count
	commands  []string // {id} stands for an example's
}

var wordings = map[job.Event]wording{
	job.EventDone:    {"job %d (%s) is done", "%d jobs are done", []string{"crs_summary", "crs_job -long {id}"}},
	job.EventFailed:  {"job %d (%s) failed", "%d jobs failed", []string{"crs_job -errors", "crs_job -long {id}", "crs_job -log {id}"}},
	job.EventStalled: {"job %d (%s) has stalled", "%d jobs have stalled", []string{"crs_job -why {id}", "crs_job -log {id}", "crsctl status"}},
	job.EventRequest: {"a request for job %d (%s) has finished", "%d requests have finished", []string{"crs_job -long -verbose {id}"}},
}

// Message writes a digest that is not empty. It names the installation, as a person may hear from several.
func (d *Digest) Message(to, installation string) Message {
	causes := slices.SortedFunc(maps.Values(d.causes), func(a, b *cause) int {
		return cmp.Or(b.count-a.count, cmp.Compare(a.examples[0].ID, b.examples[0].ID))
	})
	words, first := wordings[d.event], causes[0].examples[0]
	subject := fmt.Sprintf(words.many, d.total)
	if d.total == 1 {
		subject = fmt.Sprintf(words.one, first.Job, oneLine(first.Name))
	}
	var body strings.Builder
	fmt.Fprintf(&body, "In %s, %s.\n", installation, subject)
	rest := d.total
	for _, c := range causes[:min(len(causes), causesShown)] {
		c.write(&body)
		rest -= c.count
	}
	if rest > 0 {
		fmt.Fprintf(&body, "\n%d more with other causes.\n", rest)
	}
	body.WriteString("\nTo see more:\n")
	for _, command := range words.commands {
		fmt.Fprintf(&body, "    %s\n", strings.ReplaceAll(command, "{id}", fmt.Sprint(first.Job)))
	}
	return Message{To: to, Subject: "CRS: " + subject, Body: body.String()}
}

func (c *cause) write(body *strings.Builder) {
	body.WriteString("\n")
	if c.Failed() {
		fmt.Fprintf(body, "%d with code %d: %s\n", c.count, c.Code, oneLine(c.Text))
	}
	for _, n := range c.examples {
		line := fmt.Sprintf("job %d (%s)", n.Job, n.Name)
		if n.Machine != "" {
			line += " on " + n.Machine
		}
		if n.Text != "" && (n.Text != c.Text || !c.Failed()) {
			line += ": " + n.Text
		}
		fmt.Fprintf(body, "    %s\n", oneLine(line))
	}
	if more := c.count - len(c.examples); more > 0 {
		fmt.Fprintf(body, "    and %d more\n", more)
	}
}

// oneLine keeps users' text from starting a line of its own, or steering a terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}
