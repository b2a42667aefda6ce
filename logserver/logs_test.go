package logserver

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"crs/internal/job"
	"crs/internal/spool"
)

func TestFinish(t *testing.T) {
	for name, c := range map[string]struct{ streamed, returned, note, want string }{
		"nothing":           {},
		"only a note":       {note: "lost", want: "lost\n"},
		"nothing streamed":  {returned: "a\nb\n", want: "a\nb\n"},
		"partly streamed":   {streamed: "a\nb", returned: "a\nbc\n", note: "done\n", want: "a\nbc\ndone\n"},
		"nothing returned":  {streamed: "a\nb", note: "evicted", want: "a\nb\nevicted\n"},
		"less came back":    {streamed: "a\nb\n", returned: "a", want: "a\nb\n"},
		"last line was cut": {returned: "a", want: "a\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			check(t, s.Logs.Note(first.Job, "earlier"))
			s.submit(first)
			check(t, os.WriteFile(s.Logs.Path(first.Job), []byte("earlier\n"+c.streamed), 0o600))
			if c.returned != "" {
				check(t, os.WriteFile(s.returnedLog(first), []byte(c.returned), 0o600))
			}
			for range 2 {
				check(t, s.Logs.Finish(s.Spool, first, c.note))
				s.wantLog("earlier\n" + c.want)
			}
		})
	}
}

func TestFinishAfterACrashAtAnyByte(t *testing.T) {
	const returned, want = "one\ntwo", "one\ntwo\nkilled\n"
	for n := range len(want) + 1 {
		s := newSite(t)
		s.submit(first)
		dir := s.Spool.Dir(first)
		check(t, os.WriteFile(s.returnedLog(first), []byte(returned), 0o600))
		check(t, s.Logs.edit(first.Job, func(log *logFile) error {
			if n > len(returned) {
				check(t, retire(log, dir, "killed"))
			} else { // the spec is still there, perhaps beside half an epilogue
				data, err := json.Marshal(epilogue{})
				check(t, err)
				check(t, os.WriteFile(filepath.Join(dir, epilogueFile), data[:n], 0o600))
			}
			return log.put(0, []byte(want[:n]))
		}))
		check(t, s.Logs.Finish(s.Spool, first, "killed"))
		s.wantLog(want)
	}
}

func TestFinishWithATornSpec(t *testing.T) {
	s := newSite(t)
	s.submit(first)
	check(t, os.Truncate(filepath.Join(s.Spool.Dir(first), spool.SpecFile), 10))
	check(t, s.Logs.Finish(s.Spool, first, "never ran"))
	s.wantLog("never ran\n")
}

func TestPathKeepsFoldersSmall(t *testing.T) {
	for id, want := range map[job.ID]string{7: "logs/000/000/7.log", 12345678: "logs/012/345/12345678.log"} {
		if got := Logs("logs").Path(id); got != want {
			t.Errorf("Path(%d) = %s, want %s", id, got, want)
		}
	}
}
