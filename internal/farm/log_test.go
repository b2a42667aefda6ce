package farm

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func parseLines(data []byte) (events []Report, used int) {
	used = bytes.LastIndexByte(data, '\n') + 1
	for word := range strings.FieldsSeq(string(data[:used])) {
		events = append(events, Report{Ticket: Ticket(word)})
	}
	return events, used
}

func TestReadLogFollowsTheFile(t *testing.T) {
	path, cursor := filepath.Join(t.TempDir(), "log"), "-5:nonsense"
	for _, step := range []struct{ name, content, want string }{
		{"half an event", "a\nb", "a"},
		{"the rest of it", "a\nb\nc\n", "bc"},
		{"nothing new", "a\nb\nc\n", ""},
		{"truncated", "d\n", "d"},
		{"replaced by a longer file", "e\nf\ng\n", "efg"},
		{"more damage than a batch holds", "e\nf\ng\n" + strings.Repeat(" ", batchBytes+9) + "h\n", ""},
		{"past the damage", "e\nf\ng\n" + strings.Repeat(" ", batchBytes+9) + "h\n", "h"},
	} {
		if err := os.WriteFile(path, []byte(step.content), 0o600); err != nil {
			t.Fatal(err)
		}
		events, next, err := ReadLog(path, cursor, parseLines)
		got := ""
		for _, event := range events {
			got += string(event.Ticket)
		}
		if err != nil || got != step.want {
			t.Errorf("%s: got %q, %v; want %q", step.name, got, err, step.want)
		}
		cursor = next
	}
}
