package command

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnswers(t *testing.T) {
	for output, want := range map[string]string{
		"\uFEFF/a\tDisk\r\n\r\n": "<nil>",
		"":                       `no answer for "/a"`,
		"/a disk":                "a tab",
		"/b\tdisk":               "not asked about",
		"/a\tdisk\n/a\tdisk":     "line 2",
		"/a\tpending":            "must be one of cached, disk",
		"/a\ttape\tsize=4GB":     "size must be a whole number",
	} {
		if _, err := readAnswers(output, unnamed([]string{"/a"}), locateWords.parse); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", output, err, want)
		}
	}
}
