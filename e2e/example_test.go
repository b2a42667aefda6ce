package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestUDSTExample(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.must(os.CopyFS(in.path("udst"), os.DirFS("../examples/udst")))
		// onDisk returns the text of each copy that the pool has of a file.
		onDisk := func(name string) (texts []string) {
			paths, err := filepath.Glob(in.path("disks/data[12]/" + name))
			in.must(err)
			for _, path := range paths {
				texts = append(texts, in.read(path))
			}
			return texts
		}
		in.sh("sh udst/run.sh disks")
		for n, want := range []string{"e 27.1\ne 12.6\n", "e 19.8\n", "e 22.5\n"} {
			equal(in, "nanoDST", onDisk(fmt.Sprintf("nano/07a1/fill.%d.nano", 101+n)), []string{want})
		}

		// New raw data reaches the nanoDST through a redo of each stage.
		in.write("udst/raw/fill.102", "e 20.0\nnoise 0.3\n")
		in.shows(in.run("crs_prod", "redo", "udst", "fill.102", "-f"), "^1 file deleted", "^Now stale.*: 1 job")
		in.run("crs_prod", "redo", "nano", "fill.102", "-f")
		in.run("crs_prod", "wait", "nano")
		equal(in, "redone nanoDST", onDisk("nano/07a1/fill.102.nano"), []string{"e 20.0\n"})

		in.run("crs_prod", "wipe", "nano", "-f")
		equal(in, "nanoDSTs", len(onDisk("nano/*/*")), 0)
		equal(in, "uDSTs", len(onDisk("udst/*/*")), 3)
		in.awaitEmptyFarm()
		in.run("crsctl", "check", "--checksums")
	})
}
