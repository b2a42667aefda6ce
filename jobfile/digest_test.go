package jobfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Databases hold these digests. If this test fails, mend the code and leave the test alone.
func TestStoredDigestsNeverChange(t *testing.T) {
	job := parse(t, everyKey)
	equal(t, fmt.Sprintf("%x", job.Work()), "df3fe9ab4b380e76a82e2a8dba56af0f")
	equal(t, fmt.Sprintf("%x", job.Inputs[0].Key()), "589eefa882cdb96a4fb37121811b9cb1")
}

func TestWhatEachDigestSees(t *testing.T) {
	const nothing, description, work = "nothing", "description", "work"
	before := parse(t, everyKey)
	for _, c := range []struct{ old, new, changes string }{
		{"-n 4", "'-n'    4", nothing},
		{"1.5GB", "1536M", nothing},
		{"name = 7.daq", "file = 7.daq", nothing},
		{"num_inputs = 2", "", nothing},
		{"calibrate", "other", description},
		{"High", "low", description},
		{"max_tries = 5", "", description},
		{"max_tries = 5", "max_tries = 5\nretries = 0", description},
		{">> done", "", description},
		{"oncall", "", description},
		{"auto_remove = yes", "", description},
		{"cpus = 8", "", description},
		{"1.5GB", "2GB", description},
		{"20 g", "21 g", description},
		{"1d12h", "1d", description},
		{"fit.out", "out", description},
		{"fit.err", "err", description},
		{"gzip_output = 1", "", description},
		{"overwrite = true", "", description},
		{"optional = TRUE", "", description},
		{"LOCAL", "NFS", description},
		{"bin/fit", "bin/fit2", work},
		{"-n 4", "'-n 4'", work},
		{`"$INPUT0"`, `'$INPUT0'`, work},
		{"A=1", "A=2", work},
		{"2, 0", "0, 2", work},
		{"inputs =\n", "", work},
		{"hpss", "dcache", work},
		{"7.daq", "8.daq", work},
		{"7.root", "8.root", work},
	} {
		if !strings.Contains(everyKey, c.old) {
			t.Fatalf("no %q to replace", c.old)
		}
		after := parse(t, strings.Replace(everyKey, c.old, c.new, 1))
		sameDigest, sameWork := after.Digest() == before.Digest(), after.Work() == before.Work()
		if sameDigest != (c.changes == nothing) || sameWork != (c.changes != work) {
			t.Errorf("%q to %q should change %s: same Digest %t, same Work %t", c.old, c.new, c.changes, sameDigest, sameWork)
		}
	}
}

func TestDigestIgnoresSectionOrderAndFileName(t *testing.T) {
	sections := strings.Split(everyKey, "\n\n")
	slices.Reverse(sections)
	job, err := site.Parse("/jobs/a/renamed", []byte(strings.Join(sections, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, job.Digest(), parse(t, everyKey).Digest())
}

func TestKey(t *testing.T) {
	local := File{Store: Local, Path: "/a"}.Key()
	for f, same := range map[File]bool{
		{Store: NFS, Path: "/a", Overwrite: true}: true,
		{Store: Unix, Path: "/a"}:                 true,
		{Store: HPSS, Path: "/a"}:                 false,
		{Store: Local, Path: "/A"}:                false,
	} {
		equal(t, f.Key() == local, same)
	}
}
