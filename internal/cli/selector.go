package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

const selectorHelp = `Jobs are selected by ID and by -s, -queue, -name, -code, -machine, -owner,
-project and -production, and must match all that are given. An ID is 12, 12:
(as -stat prints it), a list 12,15, a range 10-20, or - to read ids or lines of
-stat from standard input. A change leaves the jobs of other owners alone,
unless they are named by their own ids, -owner or -everyone.`

var errorCodes = strings.Fields(strings.Trim(fmt.Sprint(job.Codes), "[]"))

// selectorOptions are the options that choose jobs, as they were typed.
type selectorOptions struct {
	states, queues, codes []string
	projects, productions []string
	name, machine         []string // each at most once
	whose                 Whose
	all                   bool
	stale                 bool
}

// filterFlags names the options that say how far a selection reaches.
var filterFlags = []string{"state", "queue", "name", "code", "machine", "owner", "project", "production", "everyone", "stale"}

func (o *selectorOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.states, "state", "s", nil, "select jobs in a `STATE`; repeat it, or use commas")
	flags.StringArrayVar(&o.queues, "queue", nil, "select jobs in a `QUEUE`; repeat it, or use commas")
	flags.StringArrayVar(&o.codes, "code", nil, "select jobs with an error `CODE`; repeat it, or use commas")
	flags.StringArrayVar(&o.name, "name", nil, "select jobs whose name matches a `PATTERN` with * and ?")
	flags.StringArrayVar(&o.machine, "machine", nil, "select jobs whose machine matches a `PATTERN`")
	flags.StringArrayVar(&o.projects, "project", nil, "select the jobs of a `PROJECT`; repeat it, or use commas")
	flags.StringArrayVar(&o.productions, "production", nil, "select the jobs of a `PRODUCTION`; repeat it, or use commas")
	o.whose.Register(cmd)
	flags.BoolVar(&o.stale, "stale", false, "select jobs made from files that a redo has deleted")
	flags.BoolVar(&o.all, "all", false, "select every job")
}

// parse checks the options and the ids among args.
func (o *selectorOptions) parse(cmd *cobra.Command, args []string) (*selection, error) {
	s := &selection{named: map[job.ID]bool{}, all: o.all, whose: o.whose}
	if len(o.name) > 1 || len(o.machine) > 1 {
		return nil, Usagef("-name and -machine each take one pattern; run the command once for each, or use * and ?")
	}
	s.Name, s.Machine = cmp.Or(o.name...), cmp.Or(o.machine...)
	s.Owners, s.Projects, s.Productions = words(o.whose.owners), words(o.projects), words(o.productions)
	given := []bool{
		len(words(o.states)) > 0, len(words(o.queues)) > 0, s.Name != "", len(words(o.codes)) > 0, s.Machine != "",
		len(s.Owners) > 0, len(s.Projects) > 0, len(s.Productions) > 0,
	}
	for i, flag := range filterFlags[:len(given)] {
		// An unset variable in a script must not widen the selection.
		if cmd.Flags().Changed(flag) && !given[i] {
			return nil, Usagef("-%s has an empty value", flag)
		}
		s.filtered = s.filtered || given[i]
	}
	s.Stale, s.filtered = o.stale, s.filtered || o.stale
	for _, word := range words(o.states) {
		state := job.State(strings.ToUpper(word))
		if !state.In(job.States) {
			return nil, UnknownWord("state", state, job.States)
		}
		s.States = append(s.States, state)
	}
	for _, word := range words(o.codes) {
		code, err := strconv.Atoi(word)
		if err != nil || !slices.Contains(errorCodes, word) {
			return nil, Usagef("there is no error code %q; choose from %s", word, strings.Join(errorCodes, " "))
		}
		s.Codes = append(s.Codes, job.Code(code))
	}
	for _, word := range words(o.queues) {
		s.Queues = append(s.Queues, strings.ToLower(word))
	}
	return s, s.addIDs(cmd, args)
}

func (s *selection) addIDs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		s.IDs = []schema.Range{noJob}
	}
	for _, arg := range args {
		ids := words([]string{arg})
		if arg == "-" {
			lines, err := readList(cmd)
			if err != nil {
				return err
			}
			ids = idWords(lines)
		}
		for _, word := range ids {
			if err := s.addID(word); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *selection) addID(word string) error {
	from, to, isRange := strings.Cut(strings.TrimSuffix(word, ":"), "-")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.ParseUint(from, 10, 62)
	last, lastErr := strconv.ParseUint(to, 10, 62)
	switch {
	case firstErr != nil || lastErr != nil:
		return Usagef("%q is not a job's id or a range such as 10-20; to select by name, use -name", word)
	case first > last:
		return Usagef("the range %s runs backwards; write %d-%d", word, last, first)
	case len(s.IDs) > maxList:
		return errTooMany
	case !isRange:
		s.named[job.ID(first)] = true
	}
	s.IDs = append(s.IDs, schema.Range{First: job.ID(first), Last: job.ID(last)})
	return nil
}

// idWords splits lines into ids. In a line of -stat or crs_insert, only the first word is one.
func idWords(lines []string) (ids []string) {
	for _, line := range lines {
		w := words([]string{line})
		if len(w) > 1 && strings.HasSuffix(w[0], ":") && job.State(w[1]).In(job.States) {
			w = w[:1]
		}
		ids = append(ids, w...)
	}
	return ids
}

// words splits values at commas and spaces.
func words(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
