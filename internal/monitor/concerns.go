package monitor

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"crs/internal/control"
	"crs/internal/daemon"
	"crs/internal/job"
	"crs/schema"
)

// status is what crsctl status reports.
type status struct {
	Daemons       []daemon.Status   `json:"daemons"`
	Troubles      []control.Trouble `json:"troubles"`
	Refused       []schema.Refusal  `json:"refused"`
	RefusedTotal  int               `json:"refused_total"`
	HeldBackTotal int               `json:"held_back_total"`
	FailedInserts []struct {
		At    time.Time `json:"at"`
		Cause string    `json:"cause"`
	} `json:"failed_inserts"`
	Errors []string `json:"errors"`
}

func (v *visit) readStatus() *status {
	return v.statuses.read(v, "", 3*time.Second, report[status](v.server, "crsctl", "status"))
}

// Latest is the refused files that a page has room for.
func (s status) Latest() []schema.Refusal { return s.Refused[:min(len(s.Refused), 50)] }

// shortReason names the file without its folder.
func shortReason(r schema.Refusal) string {
	return strings.ReplaceAll(r.Reason, r.Path, filepath.Base(r.Path))
}

// concern is something that will not mend itself.
type concern struct {
	Grave              bool
	Text, Detail, Link string
}

// concerns lists what needs a person, the gravest first. What is not known yet is nil.
func concerns(s *status, c *census, productions []schema.Production) (all []concern) {
	if s != nil {
		all = s.faults()
	}
	if c != nil {
		if n := c.Counts.In(job.Failed...); n > 0 {
			all = append(all, concern{true, counted(n, "job") + " failed", "See the causes, then retry or reset.", "failures"})
		}
	}
	for _, p := range productions {
		if p.Paused != "" {
			all = append(all, concern{true, "Production " + p.Name + " is paused", p.Paused, "productions/" + url.PathEscape(p.Name)})
		}
	}
	if s != nil {
		all = append(all, s.refusals()...)
	}
	if c == nil {
		return all
	}
	for _, q := range c.Queues {
		if n := q.Counts.In(job.Waiting...); q.Paused && n > 0 {
			all = append(all, concern{false, "Queue " + q.Name + " is paused", counted(n, "job") + " will not start until it is resumed.", "jobs?queue=" + q.Name})
		}
	}
	if n := c.Counts[job.Halted]; n > 0 {
		all = append(all, concern{false, counted(n, "job") + " halted", "Restart or reset.", "jobs?state=HALTED"})
	}
	if n := c.Counts[job.Created]; n > 0 {
		all = append(all, concern{false, counted(n, "job") + " not submitted", "Created or reset, and waiting for Submit.", "jobs?state=CREATED"})
	}
	return all
}

func (s status) faults() (all []concern) {
	for _, d := range s.Daemons {
		if d.State != daemon.Running {
			all = append(all, concern{Grave: true, Text: fmt.Sprint(d.Name, " is ", d.State), Detail: "Run crsctl start."})
		}
	}
	for _, t := range s.Troubles {
		all = append(all, concern{Grave: true, Text: "submitd cannot " + t.What, Detail: fmt.Sprintf("Since %s: %s", clock(t.Since), t.Error)})
	}
	for _, text := range s.Errors {
		all = append(all, concern{Grave: true, Text: "crsctl status met an error", Detail: text})
	}
	return all
}

func (s status) refusals() (all []concern) {
	if n := len(s.FailedInserts); n > 0 {
		latest := s.FailedInserts[0]
		all = append(all, concern{Text: counted(n, "insert") + " stopped short", Detail: fmt.Sprintf("crsctl status lists what to repeat. At %s: %s", clock(latest.At), latest.Cause)})
	}
	if len(s.Refused) > 0 {
		text := counted(s.RefusedTotal, "job file") + " refused"
		if s.HeldBackTotal > 0 {
			text += fmt.Sprintf(", %s held back", number(s.HeldBackTotal))
		}
		all = append(all, concern{false, text, shortReason(s.Refused[0]), "insert#refused"})
	}
	return all
}
