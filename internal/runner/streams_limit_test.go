package runner

import (
	"os"
	"path/filepath"
	"testing"
)

func TestStreamIsCutAtItsLimit(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	s := &stream{file: file, written: maxStream - 4}
	for _, text := range []string{"ab", "cdef", "gh"} {
		if n, err := s.Write([]byte(text)); n != len(text) || err != nil {
			t.Fatalf("Write = %d, %v", n, err)
		}
	}
	const want = "abcd\ncrs_run: the rest is dropped, past the limit of 4 GiB\n"
	if got, err := os.ReadFile(file.Name()); string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}
