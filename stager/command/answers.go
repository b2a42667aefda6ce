package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crs/stager"
)

// vocabulary holds the states that a verb may answer with.
type vocabulary map[string]stager.Status

var (
	locateWords = vocabulary{
		"tape": {State: stager.OnTape}, "disk": {State: stager.OnDisk}, "cached": {State: stager.OnDisk, Unpinned: true},
		"failed": {State: stager.Failed}, "unavailable": {State: stager.OnTape, Outage: true},
	}
	pollWords = vocabulary{
		"pending": {State: stager.Pending}, "disk": {State: stager.OnDisk}, "dropped": {State: stager.OnTape},
		"failed": {State: stager.Failed}, "unavailable": {State: stager.OnTape, Outage: true},
	}
	handleForm = regexp.MustCompile(`^[!-~]+$`)
)

// readAnswers expects one line for each file, in any order. It returns the sound ones, and the first fault.
func readAnswers[T any](output string, asked []stager.Request, parse func(fields []string) (T, error)) (map[string]T, error) {
	open := map[string]bool{}
	for _, r := range asked {
		open[r.Path] = true
	}
	answers := map[string]T{}
	var first error
	for n, line := range strings.Split(strings.TrimPrefix(output, "\uFEFF"), "\n") {
		if line = strings.TrimSuffix(line, "\r"); strings.TrimSpace(line) == "" {
			continue
		}
		fields := strings.Split(line, "\t")
		var (
			answer T
			err    error
		)
		switch waiting, known := open[fields[0]]; {
		case len(fields) < 2:
			err = errors.New("expected a path, a tab and the answer")
		case !known:
			err = errors.New("that path was not asked about; repeat each exactly as it is given")
		case !waiting:
			err = errors.New("that path has been answered already")
		default:
			answer, err = parse(fields[1:])
		}
		if err != nil {
			first = cmp.Or(first, fmt.Errorf("line %d of its answer, %.200q: %w", n+1, line, err))
			continue
		}
		answers[fields[0]], open[fields[0]] = answer, false
	}
	if i := slices.IndexFunc(asked, func(r stager.Request) bool { return open[r.Path] }); i >= 0 && first == nil {
		first = fmt.Errorf("no answer for %q", asked[i].Path)
	}
	return answers, first
}

func parseHandle(fields []string) (string, error) {
	if len(fields) > 1 || len(fields[0]) > 200 || !handleForm.MatchString(fields[0]) {
		return "", errors.New("a handle is 1 to 200 ASCII characters, without spaces")
	}
	return fields[0], nil
}

// parse reads a state, and the key=value details after it.
func (v vocabulary) parse(fields []string) (s stager.Status, err error) {
	s, known := v[strings.ToLower(strings.TrimSpace(fields[0]))]
	if !known {
		return s, fmt.Errorf("the state must be one of %s", strings.Join(slices.Sorted(maps.Keys(v)), ", "))
	}
	numbers := map[string]*int64{"size": &s.Place.Size, "position": &s.Place.Position, "offset": &s.Place.Offset}
	for _, field := range fields[1:] {
		switch key, value, _ := strings.Cut(field, "="); {
		case field == "":
		case key == "reason":
			s.Reason = fmt.Sprintf("%.300s", value)
		case key == "tape":
			s.Place.Tape = value
		case numbers[key] == nil:
			return s, errors.New("a detail must begin with reason=, tape=, position=, offset= or size=")
		default:
			if *numbers[key], err = strconv.ParseInt(value, 10, 64); err != nil || *numbers[key] < 0 {
				return s, fmt.Errorf("%s must be a whole number, 0 or more", key)
			}
		}
	}
	if s.State == stager.Failed {
		s.Reason = cmp.Or(s.Reason, "the staging command gave no reason")
	}
	return s, nil
}
