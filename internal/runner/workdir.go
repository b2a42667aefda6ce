package runner

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crs/internal/job"
	"crs/jobfile"
)

// layOut gives each input and output its store and its place on this machine.
func (a *attempt) layOut() error {
	a.inputs = a.newFiles("input", a.spec.Job.Inputs, a.result.Inputs)
	a.outputs = a.newFiles("output", a.spec.Job.Outputs, a.result.Outputs)
	for n, out := range a.outputs {
		out.own = a.spec.Own[n]
	}
	// Outputs choose first: many programs write to the current folder without a look at OUTPUTn.
	all := slices.Concat(a.outputs, a.inputs)
	place(all, a.workDir)
	for _, f := range all {
		if f.store == nil {
			return f.fail(job.CodeIO, reason("the spec lacks its store"))
		}
	}
	return nil
}

func (a *attempt) newFiles(side string, described []jobfile.File, results []job.FileResult) []*file {
	files := make([]*file, len(described))
	for n, f := range described {
		files[n] = &file{File: f, n: n, label: fmt.Sprint(side, " ", n), store: a.stores[f.Store], result: &results[n]}
	}
	return files
}

// place sets each file's local path. A copied file lies in workDir under its
// own name or, if an earlier file has that, under the same name in a subfolder.
func place(files []*file, workDir string) {
	taken := map[string]bool{}
	for _, f := range files {
		switch {
		case f.InWorkDir():
			f.local, taken[f.Name()] = filepath.Join(workDir, f.Path), true
		case f.inPlace():
			f.local = f.Path
		}
	}
	for _, f := range files {
		if f.local == "" && !taken[f.Name()] {
			f.local, taken[f.Name()] = filepath.Join(workDir, f.Name()), true
		}
	}
	for _, f := range files {
		if f.local == "" {
			folder := strings.ReplaceAll(f.label, " ", "-")
			for taken[folder] {
				folder += "_"
			}
			f.local = filepath.Join(workDir, folder, f.Name())
		}
	}
}

// removeTree removes dir, also when a program has left read-only folders in it.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Whatever this can't open up, RemoveAll reports.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
