package tapesim

import (
	"errors"
	"fmt"
	"strings"
)

// stageCall is one run of the library's staging command, which speaks the protocol of docs/staging.md.
type stageCall struct{ Verb, Input string }

func (a *archive) answerStaging(c stageCall) (string, error) {
	if a.down {
		return "", errors.New("the tape system is down")
	}
	var out strings.Builder
	for line := range strings.Lines(c.Input) {
		name, id, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		switch t := a.requests[id][name]; c.Verb {
		case "locate":
			fmt.Fprintf(&out, "%s\t%s\n", name, a.locateWord(name))
		case "request":
			fmt.Fprintf(&out, "%s\t%s\n", name, a.open([]string{name}))
		case "poll":
			fmt.Fprintf(&out, "%s\t%s\n", name, a.pollWord(name, t))
		case "cancel":
			a.cancel(t)
			a.release(t)
		case "release":
			a.release(t)
		default:
			return "", fmt.Errorf("%q is not locate, request, poll, cancel or release", c.Verb)
		}
	}
	return out.String(), nil
}

func (a *archive) locateWord(name string) string {
	switch e, onDisk, err := a.lookUp(name); {
	case err != nil:
		return "failed\treason=" + err.Error()
	case onDisk:
		return "cached"
	default:
		return fmt.Sprintf("tape\ttape=T%05d\tposition=%d", e.Tape+1, e.Start/e.Size+1)
	}
}

func (a *archive) pollWord(name string, t *ticket) string {
	switch _, onDisk, err := a.lookUp(name); {
	case err != nil:
		return "failed\treason=" + err.Error()
	case t == nil:
		return "dropped"
	case t.err != nil:
		return "dropped\treason=" + t.err.Error()
	case t.state() == started:
		return "pending"
	case onDisk:
		return "disk"
	}
	return "dropped"
}
