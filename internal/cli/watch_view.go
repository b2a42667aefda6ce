package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"crs/internal/job"
	"crs/schema"
)

// rateSpan is how far back the rate of a watch looks.
const rateSpan = 10 * time.Minute

// watchView is what crs_summary -watch shows on a terminal.
type watchView struct {
	counts job.Counts
	looks  []doneCount // within rateSpan, the latest last
	queues []queueLoad
	alerts []string
}

type doneCount struct {
	at   time.Time
	done int
}

type queueLoad struct {
	schema.Queue
	waiting, inFarm int
}

func (v *watchView) record(now time.Time, counts job.Counts) {
	if counts[job.Done] < v.counts[job.Done] {
		v.looks = nil // jobs were destroyed, so earlier counts tell nothing
	}
	v.looks = slices.DeleteFunc(v.looks, func(l doneCount) bool { return now.Sub(l.at) > rateSpan })
	v.counts, v.looks = counts, append(v.looks, doneCount{now, counts[job.Done]})
}

// frame draws over the whole screen. It changes no mode of the terminal, so there is nothing to
// restore however the program ends, and the last frame stays in view.
func (v *watchView) frame(width, height int) string {
	lines := v.lines(width)
	if room := max(height-1, 1); len(lines) > room { // the last row is the cursor's
		lines = append(lines[:room-1], fmt.Sprintf("(%d more lines)", len(lines)-room+1))
	}
	var text strings.Builder
	text.WriteString("\x1b[H")
	for _, line := range lines {
		text.WriteString("\x1b[2K" + runewidth.Truncate(Safe(line), width, "") + "\n")
	}
	return text.String() + "\x1b[J"
}

func (v *watchView) lines(width int) (lines []string) {
	total := v.counts.Total()
	if len(v.looks) > 0 {
		lines = append(lines, fmt.Sprintf("%s  %d of %d DONE%s", v.looks[len(v.looks)-1].at.Format(time.TimeOnly), v.counts[job.Done], total, v.pace()))
	}
	for _, alert := range v.alerts {
		lines = append(lines, "! "+alert)
	}
	lines = append(lines, "")
	for _, state := range job.States {
		if n := v.counts[state]; n > 0 {
			label := fmt.Sprintf("%-9s %8d  ", state, n)
			lines = append(lines, label+strings.Repeat("#", max(1, n*(width-len(label))/total)))
		}
	}
	nameWidth := len("SUBMITTED")
	for _, q := range v.queues {
		nameWidth = max(nameWidth, len(q.Name))
	}
	lines = append(lines, "", fmt.Sprintf("%-*s  Waiting  In farm", nameWidth, "Queue"))
	for _, q := range v.queues {
		line := fmt.Sprintf("%-*s %8d %8d", nameWidth, q.Name, q.waiting, q.inFarm)
		if q.Paused {
			line += "  paused"
		}
		lines = append(lines, line)
	}
	return lines
}

// pace gives the rate at which jobs have become DONE, and the time that those under way need at that rate.
func (v *watchView) pace() string {
	first, last := v.looks[0], v.looks[len(v.looks)-1]
	left := v.counts.Moving()
	if last.done == first.done || left == 0 {
		return ""
	}
	each := last.at.Sub(first.at) / time.Duration(last.done-first.done)
	return fmt.Sprintf(", %.0f an hour, about %s left", 1/each.Hours(), (each * time.Duration(left)).Round(time.Second))
}
