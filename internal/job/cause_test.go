package job

import "testing"

func TestCauseOf(t *testing.T) {
	for text, want := range map[string]string{
		"exec-1 exited with status 134 (SIGABRT)":                    "exec-1 exited with status 134 (SIGABRT)",
		"output 3: dccp: exit status 255: on node7":                  "output N: dccp: exit status 255: on <machine>",
		`output 0: rename "/reco/.crs-12.3-9f2c.part": file exists`:  `output N: rename "<temporary>": file exists`,
		"attempt 4 left /var/execute/dir_991/core after 1h2m3.5s":    "attempt N left <path> after <time>",
		"input 12 has 1234 bytes and adler32 0a1b2c3d, not 12345678": "input N has N bytes and adler32 N, not N",
		"dial tcp 10.1.2.3:22: error 111":                            "dial tcp N: error 111",
	} {
		if got := CauseOf(text, "node7"); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}
