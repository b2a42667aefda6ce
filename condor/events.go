package condor

import (
	"bytes"
	"context"
	"regexp"
	"strconv"
	"strings"

	"crs/internal/farm"
	"crs/internal/job"
)

// The events that we report. Eviction (004) is not among them: it also comes
// before every hold and removal, and a true eviction ends in a hold of our own.
const (
	eventExecute    = "001"
	eventTerminated = "005"
	eventAborted    = "009"
	eventHeld       = "012"
)

// Events reads on in the event log.
func (f *Farm) Events(_ context.Context, cursor string) ([]farm.Report, string, error) {
	return farm.ReadLog(f.eventLog(), cursor, parseEvents)
}

// event is a header line, "005 (012.000.000) date time text", and an indented body. A line "..." ends it.
type event struct {
	code   string
	ticket farm.Ticket
	body   []string
}

var eventHeader = regexp.MustCompile(`^(\d{3}) \((\d{1,9})\.(\d{1,9})\.\d+\) `)

// parseEvents returns the reports in data and the end of its last whole event.
// It drops an event that was cut short by the start of another.
func parseEvents(data []byte) (reports []farm.Report, used int) {
	var current event
	read := 0
	for line := range bytes.Lines(data) {
		read += len(line)
		if string(line) == "...\n" {
			if report, ok := current.report(); ok {
				reports = append(reports, report)
			}
			current, used = event{}, read
		} else if header := eventHeader.FindSubmatch(line); header != nil {
			cluster, _ := strconv.Atoi(string(header[2]))
			proc, _ := strconv.Atoi(string(header[3]))
			current = event{code: string(header[1]), ticket: ticket(cluster, proc)}
		} else {
			current.body = append(current.body, string(bytes.TrimSpace(line)))
		}
	}
	return reports, used
}

func (e event) report() (farm.Report, bool) {
	r := farm.Report{Ticket: e.ticket}
	switch e.code {
	case eventExecute:
		r.Status, r.Machine = farm.Running, machine(e.after("SlotName: "))
	case eventTerminated:
		r.Status, r.Kind = farm.Ended, job.KindWorker
		_, r.Reason, _ = strings.Cut(e.after("("), ") ") // "(1) Normal termination (return value 0)"
	case eventAborted:
		r.Status, r.Reason = farm.Ended, strings.TrimSpace("removed "+e.after(""))
	case eventHeld:
		number, _, _ := strings.Cut(e.after("Code "), " ") // "Code 34 Subcode 0"
		code, _ := strconv.Atoi(number)                    // without one, the hold is left to a person
		r = held(e.ticket, code, e.after(""))
	}
	return r, r.Status != ""
}

// after returns the rest of the first line in the body that has the prefix.
func (e event) after(prefix string) string {
	for _, line := range e.body {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			return rest
		}
	}
	return ""
}
