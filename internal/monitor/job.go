package monitor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"
	"time"

	"crs/internal/control"
	"crs/internal/job"
	"crs/jobfile"
	"crs/logserver"
	"crs/schema"
)

// A job's page shows so many of its first files, its last attempts and changes, and the last bytes of its log.
const filesShown, attemptsShown, changesShown, logShown = 100, 50, 60, 64 << 10

type jobView struct {
	*schema.Detail
	Why       string
	Verbs     []verb
	Timeline  []stay
	Tries     []schema.Attempt
	Files     []file
	MoreFiles int
	Log       string
	LogCut    bool
}

// stay is the time that a job spent in a state, drawn from X for Width, in per cent.
type stay struct {
	schema.Change
	Lasted   time.Duration // 0 for the state that it has ended in
	X, Width float64
}

type file struct {
	Label string
	jobfile.File
	job.FileResult
}

// Class colours a file as a job in the state of that name.
func (f file) Class() string { return classOf(job.State(f.State)) }

func jobPage(v *visit) error {
	id, err := parseID(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	details, err := v.db.Details(v.r.Context(), []schema.Job{{ID: id}})
	if err != nil {
		return err
	} else if len(details) == 0 {
		return refuse(http.StatusNotFound, "There is no job %d in CRS. If there was one, crs_job -log %[1]d may still have its log.", id)
	}
	d := details[0]
	j := jobView{Detail: d, Timeline: timeline(last(d.Changes, changesShown), v.Now), Tries: last(d.Attempts, attemptsShown)}
	j.addFiles("Input", d.Description.Inputs, d.Inputs)
	j.addFiles("Output", d.Description.Outputs, d.Outputs)
	for _, b := range verbs {
		if d.State.In(b.from) && (!b.onRows || d.Production != "") {
			j.Verbs = append(j.Verbs, b)
		}
	}
	j.Log, j.LogCut, err = tail(v.logPath(id))
	v.note(err)
	if d.State != job.Done {
		why := v.reasons.read(v, fmt.Sprint(id, d.State, d.Attempt), 3*time.Second, report[[]control.Reason](v.server, "crs_job", "-why", fmt.Sprint(id)))
		if why != nil && len(*why) > 0 {
			j.Why = (*why)[0].Text
		}
	}
	return render(v, "job", fmt.Sprint("Job ", id), j)
}

func last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

func (j *jobView) addFiles(kind string, files []jobfile.File, results []job.FileResult) {
	for n, f := range files[:min(len(files), filesShown)] {
		j.Files = append(j.Files, file{fmt.Sprint(kind, " ", n), f, results[n]})
	}
	j.MoreFiles += max(0, len(files)-filesShown)
}

func timeline(changes []schema.Change, now time.Time) []stay {
	stays := make([]stay, len(changes))
	var total time.Duration
	for i, c := range changes {
		stays[i].Change = c
		if i+1 < len(changes) {
			stays[i].Lasted = max(changes[i+1].At.Sub(c.At.Time), time.Millisecond) // workers have clocks of their own
		} else if !c.State.In(job.Ended) {
			stays[i].Lasted = max(now.Sub(c.At.Time), time.Millisecond)
		}
		total += stays[i].Lasted
	}
	var before time.Duration
	for i, s := range stays {
		const thinnest = 0.7
		stays[i].X, stays[i].Width = min(percent(before, total), 100-thinnest), max(percent(s.Lasted, total), thinnest)
		before += s.Lasted
	}
	return stays
}

func (s *server) logPath(id job.ID) string { return logserver.Logs(s.cfg.Home.JobLogs()).Path(id) }

// colours are what programs print for a terminal, and a page would show as litter.
var colours = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// tail returns the last lines of a log, and whether there are earlier ones.
func tail(path string) (text string, cut bool, _ error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return "", false, err
	}
	data, err := io.ReadAll(io.NewSectionReader(f, max(0, size-logShown), logShown))
	if cut = size > logShown; cut {
		if _, rest, _ := bytes.Cut(data, []byte("\n")); len(rest) > 0 {
			data = rest
		}
	}
	return strings.ToValidUTF8(colours.ReplaceAllString(string(data), ""), "\uFFFD"), cut, err
}

func wholeLog(v *visit) error {
	id, err := parseID(v.r.PathValue("id"))
	if err != nil {
		return err
	}
	f, err := os.Open(v.logPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return refuse(http.StatusNotFound, "Job %d has no log. One begins when a job runs, and expires after logs.keep.", id)
	} else if err != nil {
		return err
	}
	defer f.Close()
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	http.ServeContent(v.w, v.r, "", time.Time{}, f)
	return nil
}
