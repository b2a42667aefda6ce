package spool

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestUnpackStaysInItsFolder(t *testing.T) {
	outside := t.TempDir()
	source, link := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "link")
	if os.WriteFile(source, []byte("x"), 0o600) != nil || os.Symlink(outside, link) != nil {
		t.Fatal("no fixtures")
	}
	item := func(name, source, link string) Item {
		info, err := os.Lstat(source)
		if err != nil {
			t.Fatal(err)
		}
		return Item{name, source, link, info}
	}
	for name, fine := range map[string]bool{"a/b": true, "../escaped": false, outside + "/escaped": false, "link/escaped": false} {
		var archive bytes.Buffer
		if err := (Parcel{Items: []Item{item("link", link, outside), item(name, source, "")}, Program: 2}).Pack(&archive); err != nil {
			t.Fatal(err)
		}
		dir, err := os.MkdirTemp(outside, "")
		if err != nil {
			t.Fatal(err)
		}
		if program, err := Unpack(&archive, dir); (err == nil) != fine || fine && program != 2 {
			t.Errorf("%s: program %d, error %v", name, program, err)
		}
		if _, err := os.Stat(filepath.Join(outside, "escaped")); err == nil {
			t.Fatalf("%s left the folder", name)
		}
	}
}
