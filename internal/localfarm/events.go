package localfarm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"crs/internal/farm"
	"crs/internal/job"
)

// Events reads on in the event log.
func (f *Farm) Events(_ context.Context, cursor string) ([]farm.Report, string, error) {
	return farm.ReadLog(f.eventLog(), cursor, parseEvents)
}

func (f *Farm) eventLog() string { return filepath.Join(f.dir, "events.log") }

func parseEvents(data []byte) (events []farm.Report, used int) {
	used = bytes.LastIndexByte(data, '\n') + 1
	for line := range bytes.Lines(data[:used]) {
		var event farm.Report
		if json.Unmarshal(line, &event) == nil { // a full disk may have torn the line
			events = append(events, event)
		}
	}
	return events, used
}

func (f *Farm) record(event farm.Report) error {
	log, err := os.OpenFile(f.eventLog(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(log).Encode(event), log.Close())
}

// end forgets an attempt of which no process is left.
func (f *Farm) end(ticket farm.Ticket, reason string) error {
	return errors.Join(unlessGone(os.Remove(f.path(running, ticket))), f.record(report(ticket, farm.Ended, reason)))
}

func report(ticket farm.Ticket, status farm.Status, reason string) farm.Report {
	r := farm.Report{Ticket: ticket, Status: status, Machine: machine(), Reason: reason}
	if status == farm.Ended {
		r.Kind = job.KindWorker
	}
	return r
}
