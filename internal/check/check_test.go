package check

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/localfarm"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/jobfile"
	"crs/logserver"
	"crs/schema"
)

// site is an installation whose submitd is the test. Its attempts stay parked in the local farm.
type site struct {
	*testing.T
	Check
	dir    string
	leader *schema.Leader
	local  farm.Farm
	stores map[string]storage.Config
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, dir: t.TempDir(), stores: map[string]storage.Config{jobfile.NFS: {Kind: storage.KindFiles}}}
	var err error
	s.DB, err = schema.Open(t.Context(), "", filepath.Join(s.dir, "db"))
	s.must(err)
	s.leader, err = s.DB.Lead(t.Context())
	s.must(err)
	t.Cleanup(func() { s.must(errors.Join(s.leader.Resign(), s.DB.Close())) })
	s.local, err = localfarm.New(localfarm.Options{Dir: filepath.Join(s.dir, "farm")})
	s.must(err)
	s.OpenFarm = func() (farm.Farm, error) { return s.local, nil }
	s.Spool, s.Progress = spool.Spool(filepath.Join(s.dir, "spool")), func(int) {}
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(path, text string) { s.must(os.WriteFile(path, []byte(text), 0o600)) }

func (s *site) damage(statement string) {
	raw, err := sql.Open("sqlite", filepath.Join(s.dir, "db"))
	s.must(err)
	_, err = raw.ExecContext(s.Context(), statement)
	s.must(errors.Join(err, raw.Close()))
}

func (s *site) park(a job.Attempt) string {
	tickets, err := s.local.Submit(s.Context(), []farm.Request{{Attempt: a, Dir: s.Spool.Dir(a)}})
	s.must(err)
	return string(tickets[0])
}

// begin opens an attempt of a new job, which writes the file name.
func (s *site) begin(name string) schema.OpenAttempt {
	e, err := schema.NewEntry(name, &jobfile.Job{Queue: "default", Outputs: []jobfile.File{{Store: jobfile.NFS, Path: filepath.Join(s.dir, name)}}})
	s.must(err)
	s.must(s.DB.Insert(s.Context(), []*schema.Entry{e}, job.Queued))
	begun, err := s.leader.Begin(s.Context(), []job.ID{e.ID})
	s.must(err)
	return begun[0]
}

func (s *site) submit(name string) schema.OpenAttempt {
	a := s.begin(name)
	s.must(s.Spool.Create(spool.Spec{Attempt: a.Attempt}))
	a.Ticket = s.park(a.Attempt)
	s.must(s.leader.SetTickets(s.Context(), map[job.ID]string{a.Job: a.Ticket}))
	return a
}

// finish makes a job whose output holds "a", and which is DONE unless it is untidy.
func (s *site) finish(name string, untidy bool) schema.OpenAttempt {
	o := schema.Outcome{OpenAttempt: s.begin(name), Verdict: schema.Verdict{State: job.Error}, Untidy: untidy}
	if !untidy {
		o.State, o.Outputs = job.Done, []job.FileResult{{State: job.FileDone, Sum: job.Sum{Size: 1, Adler32: "00620062"}}}
	}
	s.write(filepath.Join(s.dir, name), "a")
	s.must(s.leader.Settle(s.Context(), []schema.Outcome{o}, ""))
	return o.OpenAttempt
}

// finds checks the kinds in a report. A repaired one has + in front, a note ~, and an unchecked part !.
func (s *site) finds(want ...string) {
	s.Helper()
	s.Stores = NewStores(s.stores)
	defer s.Stores.Close()
	r := s.Check.Run(s.Context())
	var got []string
	for _, f := range r.Findings {
		got = append(got, map[bool]string{true: "+"}[f.Repaired]+f.Kind)
	}
	for _, f := range r.Notes {
		got = append(got, "~"+f.Kind)
	}
	for _, f := range r.Unchecked {
		got = append(got, "!"+f.Part)
	}
	agrees := !slices.ContainsFunc(want, func(kind string) bool { return kind[0] != '+' && kind[0] != '~' })
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || r.Agrees != agrees {
		s.Errorf("got %v, want %v, in %+v", got, want, r)
	}
}

func TestStraysAndOrphansAreRepaired(t *testing.T) {
	s := newSite(t)
	s.submit("sound")
	s.damage(fmt.Sprint("DELETE FROM jobs WHERE id = ", s.finish("gone", false).Job))
	s.park(job.Attempt{Job: 9, N: 1})
	s.must(s.Spool.Create(spool.Spec{Attempt: job.Attempt{Job: 1, N: 7}}))
	s.finds("stray", "orphan_folder", "orphan_rows", "wrong_counts")
	s.Repair = true
	s.finds("+stray", "+orphan_folder", "+orphan_rows", "+wrong_counts")
	s.finds()
}

func TestWhatIsLeftForAPerson(t *testing.T) {
	s := newSite(t)
	s.Repair, s.Served = true, true
	s.must(s.local.Remove(s.Context(), []farm.Ticket{farm.Ticket(s.submit("vanished").Ticket)}))
	s.must(s.Spool.Remove(s.submit("homeless").Attempt))
	s.damage(fmt.Sprint("DELETE FROM open_attempts WHERE job_id = ", s.begin("lost").Job))
	s.must(s.leader.SaveStageRequests(s.Context(), []schema.StageRequest{{Store: jobfile.HPSS, Path: "/raw/x"}}, nil))
	s.finds("vanished", "no_folder", "no_attempt", "unneeded_request")
}

func TestWorkThatWaitsForSubmitdIsNoFault(t *testing.T) {
	s := newSite(t)
	s.Repair = true
	ended := s.submit("ended")
	s.write(filepath.Join(s.Spool.Dir(ended.Attempt), spool.ResultFile), "{}")
	s.must(s.local.Remove(s.Context(), []farm.Ticket{farm.Ticket(ended.Ticket)}))
	killed := schema.Selector{IDs: schema.Ranges([]job.ID{s.submit("killed").Job})}
	s.must(s.DB.Move(s.Context(), killed, job.Killed, func(_, _ []schema.Job) {}))
	s.park(s.begin("unrecorded").Attempt)
	s.damage(`INSERT INTO callbacks (body) VALUES ('{}')`)
	s.finds("~ended", "~being_removed", "~being_submitted", "~callbacks_due")
}

func TestLogsOfJobsThatTheDatabaseNeverHad(t *testing.T) {
	s := newSite(t)
	s.Logs = logserver.Logs(filepath.Join(s.dir, "logs"))
	s.must(s.Logs.Note(s.finish("known", false).Job, "ran"))
	s.finds()
	for _, id := range []job.ID{2, 1000, 2000000} {
		s.must(s.Logs.Note(id, "ran"))
		s.finds("logs_ahead")
		s.must(os.Remove(s.Logs.Path(id)))
	}
}

func TestADamagedDatabaseIsNamed(t *testing.T) {
	s := newSite(t)
	file := filepath.Join(s.dir, "damaged")
	s.write(file, strings.Repeat("no database ", 100))
	if _, err := schema.Open(t.Context(), "", file); err == nil || !strings.Contains(err.Error(), file+" is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestAFindingMustLast(t *testing.T) {
	c, looks := Check{Served: true, Patience: time.Hour}, 0
	found, err := c.confirm(t.Context(), func(context.Context) ([]Finding, error) {
		looks++
		return []Finding{{Kind: "stray", Subject: fmt.Sprint(looks / 3)}}, nil
	})
	if len(found) > 0 || err != nil || looks != 3 {
		t.Errorf("%v, %v after %d looks", found, err, looks)
	}
}

func TestOutputs(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"missing", "longer", "altered", "folder", "unrecorded"} {
		s.finish(name, false)
	}
	sound, untidy := s.finish("sound", false), s.finish("untidy", true)
	s.finds()

	s.must(errors.Join(os.Remove(s.dir+"/missing"), os.Remove(s.dir+"/folder"), os.Mkdir(s.dir+"/folder", 0o700)))
	s.write(s.dir+"/longer", "aa")
	s.write(s.dir+"/altered", "b")
	s.damage(`DELETE FROM ledger WHERE path LIKE '%/unrecorded'`)
	for _, a := range []schema.OpenAttempt{sound, untidy} {
		s.write(spool.Temporary(a.Attempt, a.Description.Outputs, 0).Path, "")
		s.write(spool.Markers(a.Attempt, a.Description.Outputs)[0].Path, "")
	}
	s.Repair = true
	s.finds("missing_output", "changed_output", "unreadable", "unrecorded_output", "+leftover", "+leftover", "+leftover")
	s.Checksums = true
	s.finds("missing_output", "changed_output", "changed_output", "unreadable", "unrecorded_output")
	_, err := os.Stat(spool.Markers(untidy.Attempt, untidy.Description.Outputs)[0].Path) // its next attempt needs it
	s.must(err)
}

func TestAServiceThatCannotBeAskedIsAFailure(t *testing.T) {
	s := newSite(t)
	s.finish("sound", false)
	s.must(os.RemoveAll(filepath.Join(s.dir, "farm")))
	s.write(string(s.Spool), "not a folder")
	clear(s.stores)
	s.finds("!farm", "!spool", "!outputs")
}
