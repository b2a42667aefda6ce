package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crs/internal/job"
	"crs/logserver"
)

var queues = []string{"low", "default", "high"}

const jobFile = `[main]
name = %[1]s
queue = %[2]s

[exec-0]
exec = %[3]s
args = demo reconstruct $INPUT0 $OUTPUT0

[input-0]
type = HPSS
path = /raw
file = %[1]s.daq

[output-0]
type = LOCAL
path = %[4]s
file = %[1]s.jpsi
`

func runName(run int) string { return fmt.Sprintf("run%05d", run) }

// writeCampaign writes a raw file and a job file for each run.
func (s *site) writeCampaign(runs int) error {
	rawFiles := filepath.Join(s.tape(), "raw")
	err := errors.Join(os.MkdirAll(rawFiles, 0o700), os.Mkdir(s.jobFiles(), 0o700))
	for run := 0; run < runs && err == nil; run++ {
		name := runName(run)
		raw, _ := simulate(run)
		text := fmt.Appendf(nil, jobFile, name, queues[run%len(queues)], filepath.Join(s.bin, "crsctl"), s.outputs())
		err = errors.Join(
			os.WriteFile(filepath.Join(rawFiles, name+".daq"), raw, 0o600),
			os.WriteFile(filepath.Join(s.jobFiles(), name), text, 0o600),
		)
	}
	return err
}

// listed is a line of crs_job -stat.
type listed struct {
	id          job.ID
	state       job.State
	queue, name string
}

func (s *site) list(ctx context.Context) ([]listed, error) {
	out, err := s.command(ctx, "crs_job", "-stat")
	var jobs []listed
	for line := range strings.Lines(out) {
		var j listed
		if _, err := fmt.Sscanf(line, "%d: %s %s %s", &j.id, &j.state, &j.queue, &j.name); err != nil {
			return nil, fmt.Errorf("crs_job -stat printed %q: %w", line, err)
		}
		jobs = append(jobs, j)
	}
	return jobs, err
}

// watch shows the jobs' states until all have ended, and returns them.
func (s *site) watch(ctx context.Context, view View) ([]listed, error) {
	var last []listed
	for moved := time.Now(); time.Since(moved) < stall; {
		jobs, err := s.list(ctx)
		if err != nil {
			return nil, err
		}
		counts := job.Counts{}
		for _, j := range jobs {
			counts[j.state]++
		}
		view.States(counts)
		if !slices.ContainsFunc(jobs, func(j listed) bool { return !j.state.In(job.Ended) }) {
			return jobs, nil
		}
		if !slices.Equal(jobs, last) {
			last, moved = jobs, time.Now()
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
	status, err := s.command(ctx, "crsctl", "status")
	return nil, errors.Join(fmt.Errorf("no job has moved for %s\n%s", stall, status), err)
}

// verify compares each run's output and log with what simulate hid in its raw file, and counts the candidates.
func (s *site) verify(ctx context.Context, runs int, jobs []listed) (candidates int, _ error) {
	byName := map[string]listed{}
	for _, j := range jobs {
		if j.state != job.Done {
			details, err := s.command(ctx, "crs_job", "-long", fmt.Sprint(j.id))
			return 0, errors.Join(fmt.Errorf("job %d is %s\n%s", j.id, j.state, details), err)
		}
		byName[j.name] = j
	}
	for run := range runs {
		j, ok := byName[runName(run)]
		if !ok {
			return 0, fmt.Errorf("there is no job %s", runName(run))
		}
		output, outputErr := os.ReadFile(filepath.Join(s.outputs(), j.name+".jpsi"))
		log, logErr := os.ReadFile(logserver.Logs(s.home().JobLogs()).Path(j.id))
		_, want := simulate(run)
		switch line := logLine(eventsPerRun, want); {
		case outputErr != nil || logErr != nil:
			return 0, errors.Join(outputErr, logErr)
		case !bytes.Equal(output, want):
			return 0, fmt.Errorf("the output of job %d is not what its raw file holds", j.id)
		case strings.Count(string(log), line) != 1:
			return 0, fmt.Errorf("the log of job %d should say %q once, and is:\n%s", j.id, line, log)
		}
		candidates += count(want)
	}
	return candidates, nil
}
