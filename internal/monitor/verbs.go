package monitor

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"crs/internal/job"
)

// verb is a button that acts on jobs.
type verb struct {
	Name, Label string
	Asks        bool        // before it acts, as the command does on a terminal
	from        []job.State // in which a job's page offers it; the command decides
	onRows      bool        // it is crs_prod's, and not crs_job's
}

// OnlyTicked reports whether the verb needs each job named, and so cannot take all that match.
func (b verb) OnlyTicked() bool { return b.onRows || b.Name == "look" }

var (
	running = []job.State{job.Running}
	verbs   = []verb{
		{Name: "submit", Label: "Submit", from: []job.State{job.Created}},
		{Name: "retry", Label: "Retry", from: job.Stopped},
		{Name: "restart", Label: "Restart", from: []job.State{job.Halted}},
		{Name: "reset", Label: "Reset", from: append([]job.State{job.Halted, job.Archived}, job.Stopped...)},
		{Name: "hold", Label: "Hold", from: append([]job.State{job.Created}, job.Waiting...), onRows: true},
		{Name: "go", Label: "Go", from: []job.State{job.OnHold}, onRows: true},
		{Name: "look", Label: "Look", from: running},
		{Name: "halt", Label: "Halt", Asks: true, from: running},
		{Name: "archive", Label: "Archive", Asks: true, from: running},
		{Name: "kill", Label: "Kill", Asks: true, from: job.Killed.Sources()},
	}
)

// form reads the body of an action.
func (v *visit) form() (url.Values, error) {
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "Nothing was changed: the request is larger than %d MB.", maxBody>>20)
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "Nothing was changed: %v.", err)
	}
	return v.r.PostForm, nil
}

// everyone passes on the choice to reach the jobs of other owners.
func everyone(form url.Values) []string {
	if form.Has("everyone") {
		return []string{"-everyone"}
	}
	return nil
}

// actOnJobs takes ids, which are named to the command, or all that a filter matches, which its owner guard confines.
func actOnJobs(v *visit) error {
	form, err := v.form()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(verbs, func(b verb) bool { return b.Name == form.Get("verb") })
	if i < 0 {
		return unknownVerb(form)
	}
	if form.Has("matching") {
		return v.actOnMatching(verbs[i], form)
	}
	words := form["job"]
	if len(words) == 0 || len(words) > listLength {
		return refuse(http.StatusBadRequest, "Tick from 1 to %d jobs, or all that match.", listLength)
	}
	ids := make([]job.ID, len(words))
	for i, word := range words {
		if ids[i], err = parseID(word); err != nil {
			return err
		}
	}
	var commands [][]string
	switch b := verbs[i]; {
	case b.onRows:
		rows, err := v.db.RowsOf(v.r.Context(), ids)
		if err != nil {
			return err
		}
		if n := len(slices.Concat(slices.Collect(maps.Values(rows))...)); n < len(ids) {
			return refuse(http.StatusBadRequest, "Nothing was changed: %s is for the rows of productions, and you ticked %s outside any. "+
				"To hold such a job back, Kill it and Retry it later, or pause its queue. To start one, use Submit.", b.Label, counted(len(ids)-n, "job"))
		}
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			commands = append(commands, slices.Concat([]string{"crs_prod", b.Name, "--", name}, rows[name]))
		}
	case b.Name == "look":
		for _, id := range words {
			commands = append(commands, []string{"crs_job", "-look", id})
		}
	default:
		commands = append(commands, slices.Concat([]string{"crs_job", "-" + b.Name}, words))
	}
	return v.run(commands...)
}

func (v *visit) actOnMatching(b verb, form url.Values) error {
	if b.OnlyTicked() {
		return refuse(http.StatusBadRequest, "Nothing was changed: %s takes the jobs that are ticked one by one. A production's page holds or starts all of its rows.", b.Label)
	}
	f, err := parseFilter(form)
	if err != nil {
		return err
	}
	return v.run(slices.Concat([]string{"crs_job", "-" + b.Name}, f.options(), everyone(form)))
}

func actOnProduction(v *visit) error {
	form, err := v.form()
	if err != nil {
		return err
	}
	words := []string{"crs_prod", form.Get("verb")}
	switch form.Get("verb") {
	case "go", "hold":
	case "set":
		words = append(words, "-limit="+form.Get("limit"))
	default:
		return unknownVerb(form)
	}
	return v.run(slices.Concat(words, everyone(form), []string{"--", form.Get("name")}))
}

func actOnQueue(v *visit) error {
	form, err := v.form()
	if err != nil {
		return err
	}
	words := []string{"crs_qedit", form.Get("verb"), "--", form.Get("name")}
	switch form.Get("verb") {
	case "pause", "resume":
	case "set":
		words = append(words, form.Get("priority"))
	default:
		return unknownVerb(form)
	}
	return v.run(words)
}

func parseID(word string) (job.ID, error) {
	id, err := strconv.ParseUint(word, 10, 62)
	if err != nil {
		return 0, refuse(http.StatusBadRequest, "%.40q is not a job's id.", word)
	}
	return job.ID(id), nil
}

func unknownVerb(form url.Values) error {
	return refuse(http.StatusBadRequest, "There is no action %.40q.", form.Get("verb"))
}
