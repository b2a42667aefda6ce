package spool

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
)

// intentsFile, in an attempt's folder, has a line for each list of intents that logserver has acknowledged.
const intentsFile = "intents.jsonl"

// AddIntents keeps intents on disk until their attempt is settled.
func (s Spool) AddIntents(a job.Attempt, intents []job.Intent) error {
	line, err := json.Marshal(intents)
	if err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(s.Dir(a), intentsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(append([]byte("\n"), line...)) // in front, in case the last write was cut short
	return errors.Join(err, f.Sync(), f.Close())
}

// Intents returns all that AddIntents has kept.
func (s Spool) Intents(a job.Attempt) ([]job.Intent, error) {
	data, err := os.ReadFile(filepath.Join(s.Dir(a), intentsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all []job.Intent
	for line := range bytes.Lines(data) {
		var intents []job.Intent
		if json.Unmarshal(line, &intents) == nil { // a torn line was never acknowledged
			all = append(all, intents...)
		}
	}
	return all, err
}

// Temporary is where an attempt sends output n before it gets its final name.
func Temporary(a job.Attempt, outputs []jobfile.File, n int) jobfile.File {
	return beside(outputs[n], a, fmt.Sprint("output ", n), "part")
}

// Markers are where an attempt leaves intents while logserver is away.
// A job whose outputs all die with it has none.
func Markers(a job.Attempt, outputs []jobfile.File) []jobfile.File {
	n := slices.IndexFunc(outputs, func(f jobfile.File) bool { return !f.InWorkDir() })
	if n < 0 {
		return nil
	}
	return []jobfile.File{BeforePrograms: beside(outputs[n], a, "programs", "intent"), BeforeRenames: beside(outputs[n], a, "renames", "intent")}
}

// The moments at which an attempt declares intents. Each has its own marker, so that none is ever rewritten.
const (
	BeforePrograms = iota
	BeforeRenames
)

// Temporaries lists every Temporary that an attempt may have left.
func Temporaries(a job.Attempt, outputs []jobfile.File) (files []jobfile.File) {
	for n, out := range outputs {
		if !out.InWorkDir() {
			files = append(files, Temporary(a, outputs, n))
		}
	}
	return files
}

// beside makes a name that every store takes, and that follows from the job so that a leftover can be found.
func beside(out jobfile.File, a job.Attempt, salt, extension string) jobfile.File {
	hash := sha256.Sum256([]byte(salt + out.Path))
	return jobfile.File{Store: out.Store, Path: path.Join(path.Dir(out.Path), fmt.Sprintf(".crs-%s-%x.%s", a, hash[:8], extension))}
}
