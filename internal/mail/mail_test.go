package mail

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crs/internal/config"
	"crs/internal/job"
	"crs/schema"
)

func TestDigestOfManyFailuresIsShort(t *testing.T) {
	d := NewDigest(job.EventFailed)
	for i := range 100_000 {
		n := schema.Notice{ID: int64(i), Job: job.ID(i + 1), Name: "reco\r\nBcc: x", Code: job.CodeExecution, Text: "crashed"}
		if i%50 == 1 {
			n.Code, n.Text = job.CodeImport, fmt.Sprintf("/raw/%d is missing", i)
		}
		d.Add(n)
	}
	m := d.Message("shift@example.org", "here")
	if m.Subject != "CRS: 100000 jobs failed" || len(m.Body) > 1000 || strings.Contains(m.Body, "\nBcc") {
		t.Errorf("%+v", m)
	}
	for _, want := range []string{"98000 with code 50: crashed\n", "2000 with code 40: <path> is missing\n", ": /raw/51 is missing\n", "crs_job -log 1\n"} {
		if !strings.Contains(m.Body, want) {
			t.Errorf("no %q in:\n%s", want, m.Body)
		}
	}
}

func TestIntervalsGrowAndStartAgain(t *testing.T) {
	cfg := config.Mail{FirstInterval: config.Duration{Duration: time.Minute}, LongestInterval: config.Duration{Duration: 4 * time.Hour}}
	var p Pace
	var since time.Time
	var sent []int
	for minute := range 2010 {
		now := time.Unix(int64(minute)*60, 0)
		if !since.IsZero() && p.Due(cfg, since, now) {
			p.Sent(cfg, since, now)
			sent, since = append(sent, minute), time.Time{}
		}
		if since.IsZero() && (minute < 500 || minute >= 2000) {
			since = now
		}
	}
	if want := []int{1, 5, 21, 85, 325, 565, 2001, 2005}; !slices.Equal(sent, want) {
		t.Errorf("sent in the minutes %v, want %v", sent, want)
	}
}
