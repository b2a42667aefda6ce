package cli

import (
	"bufio"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func TestSafeTextHoldsNothingThatATerminalActsOn(t *testing.T) {
	if got, want := Safe("é \"a\"\x1b[2J\n\u202e\x9b"), `é "a"\x1b[2J\n\u202e\x9b`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		safe := Safe(string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")))
		if !utf8.ValidString(safe) || strings.ContainsFunc(safe, func(r rune) bool { return !strconv.IsGraphic(r) }) {
			t.Fatalf("got %q", safe)
		}
	})
}

func TestListIsOneJSONArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := rapid.SliceOf(rapid.SliceOf(rapid.String())).Draw(t, "pages")
		var text strings.Builder
		out := NewList[string](&text, true, nil)
		for _, page := range pages {
			if err := out.Add(page...); err != nil {
				t.Fatal(err)
			}
		}
		if err := out.Close(); err != nil {
			t.Fatal(err)
		}
		var got []string
		if err := json.Unmarshal([]byte(text.String()), &got); err != nil || got == nil || !slices.Equal(got, slices.Concat(pages...)) {
			t.Fatalf("%s: %v", &text, err)
		}
	})
}

func TestStatNamesOneState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.SampledFrom(append([]job.State{"D", "ONE", "RROR", "\n", "_"}, job.States...))
		j := schema.Job{ID: 7, Queue: "default"}
		for _, p := range rapid.SliceOf(part).Draw(t, "name") {
			j.Name += string(p)
		}
		j.State, j.Machine = rapid.SampledFrom(job.States).Draw(t, "state"), j.Name
		var text strings.Builder
		w := bufio.NewWriter(&text)
		(&format{verbose: rapid.Bool().Draw(t, "verbose")}).printStat(w, j)
		_ = w.Flush()
		for _, state := range job.States {
			if strings.Contains(text.String(), string(state)) != (state == j.State) || strings.Count(text.String(), "\n") != 1 {
				t.Fatalf("looking for %s in %q", state, &text)
			}
		}
	})
}

func TestLongKeepsEachFactToItsLine(t *testing.T) {
	at := schema.Time{Time: time.Date(2016, 3, 2, 12, 4, 22, 0, time.UTC)}
	d := &schema.Detail{
		Job: schema.Job{ID: 9, Name: "Machine_a.daq", Queue: "low", CreatedAt: schema.Time{Time: at.AddDate(0, 0, -1)}},
		Description: &jobfile.Job{
			Programs: []jobfile.Program{{Stdout: "/logs/x", Gzip: true}, {Gzip: true}},
			Inputs:   []jobfile.File{{Store: "HPSS", Path: "/raw/a.daq"}},
			Outputs:  []jobfile.File{{Store: "NFS", Path: "/reco/a.daq.root"}},
		},
		Inputs:  []job.FileResult{{State: job.FileDone}},
		Outputs: []job.FileResult{{State: job.FileError}},
	}
	d.Status = schema.Status{State: job.Error, Attempt: 2, Machine: "node1", ChangedAt: at}
	d.Failure = schema.Failure{Code: job.CodeExport, Text: "put /reco/a.daq.root:\nError, Status: 5"}
	var text strings.Builder
	newLongJob(d, "/crs/9.log").print(&text)
	const want = `Job 9: machine_<input 0> in queue low
Status: ERROR (Mar 02 2016 12:04:22)  Created: Mar 01 2016 12:04:22
Machine: node1
Tries: 2
Error Code 60: put <output 0>:\nerror, status: 5
Stdout: /logs/x.gz
Stdout: /crs/9.log
Input 0: HPSS DONE '/raw/a.daq'
Output 0: NFS ERROR '/reco/a.daq.root'
`
	if text.String() != want {
		t.Errorf("got\n%swant\n%s", &text, want)
	}
}

func TestSummaryTable(t *testing.T) {
	const want = `+---------+---------+
|   Count | Status  |
+---------+---------+
| 1000000 | QUEUED  |
|    1200 | RUNNING |
+---------+---------+
`
	if got := summaryTable(map[job.State]int{job.Running: 1200, job.Queued: 1e6, job.Done: 0}); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLogIsAlteredOnlyForATerminal(t *testing.T) {
	const log = "a\tb\x1b[2J\n\xffend"
	for toTerminal, want := range map[bool]string{false: log, true: "a\tb\\x1b[2J\n\\xffend\n"} {
		var got strings.Builder
		if err := printLog(&got, strings.NewReader(log), false, toTerminal); err != nil || got.String() != want {
			t.Errorf("got %q, %v; want %q", &got, err, want)
		}
	}
}
