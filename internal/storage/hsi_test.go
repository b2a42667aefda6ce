package storage

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crs/internal/job"
	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestHSIRoundTripThroughAnAwkwardFolder(t *testing.T) {
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "a b; 'c' *é")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	sim := simtest.Start(t, tapesim.Options{})
	sim.Write("/raw/in", "abc")
	t.Setenv("TMPDIR", dir)
	store, local, want := newHSI(Config{HSI: sim.HSI}), filepath.Join(dir, "-x ;y"), job.Sum{Size: 3, Adler32: "024d0127"}

	if info, err := store.Stat(ctx, "/raw/in"); err != nil || info != (Info{Sum: job.Sum{Size: 3}, OnTape: true}) {
		t.Errorf("Stat = %+v, %v", info, err)
	}
	if sum, err := store.Get(ctx, "/raw/in", local); err != nil || sum != want {
		t.Errorf("Get = %+v, %v", sum, err)
	}
	if sum, err := store.Put(ctx, local, "/new/folder/tmp"); err != nil || sum != want {
		t.Errorf("Put = %+v, %v", sum, err)
	}
	if err := store.Rename(ctx, "/new/folder/tmp", "/new/folder/out", false); err != nil {
		t.Error(err)
	}
	if info, err := store.Stat(ctx, "/new/folder/out"); err != nil || info != (Info{Sum: job.Sum{Size: 3}}) {
		t.Errorf("Stat of the output = %+v, %v", info, err)
	}
	if content, err := os.ReadFile(filepath.Join(sim.Root, "new/folder/out")); string(content) != "abc" {
		t.Errorf("the output holds %q, %v", content, err)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v, want only the input", left)
	}
}

func TestHSIErrors(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{}, "/d/a", "/d/b", "/d/sub/c")
	ctx, store, local := t.Context(), newHSI(Config{HSI: sim.HSI}), filepath.Join(t.TempDir(), "local")
	failure := func(_ job.Sum, err error) error { return err }
	for _, c := range []struct {
		name      string
		got, want error
	}{
		{"get a missing file", failure(store.Get(ctx, "/d/nope", local)), ErrMissing},
		{"get a folder", failure(store.Get(ctx, "/d", local)), ErrPermanent},
		{"put under a file", failure(store.Put(ctx, sim.HSI, "/d/a/x/y")), ErrPermanent},
		{"remove an unsafe name", store.Remove(ctx, "/d/nope;delete /d/a"), ErrPermanent},
		{"rename onto a file", store.Rename(ctx, "/d/a", "/d/b", false), ErrExists},
		{"replace a folder", store.Rename(ctx, "/d/a", "/d/sub", true), ErrPermanent},
		{"replace a file", store.Rename(ctx, "/d/a", "/d/b", true), nil},
		{"rename it again", store.Rename(ctx, "/d/a", "/d/b", true), ErrMissing},
		{"remove", store.Remove(ctx, "/d/b"), nil},
		{"remove it again", store.Remove(ctx, "/d/b"), ErrMissing},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: %v, want %v", c.name, c.got, c.want)
		}
	}
}

var refusedByHPSS = slices.DeleteFunc(slices.Clone(awkwardNames), func(name string) bool {
	return slices.Contains([]string{"-rf", "%41", "a:b", "x.zip"}, name)
})

func TestHSIConforms(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{})
	conformUnder(t, Config{Kind: KindHPSS, HSI: sim.HSI, COS: 7}, sim.Root, "/data", refusedByHPSS...)
}

func TestHSIGetsTheClassOfServiceAndEnvironment(t *testing.T) {
	config := Config{HSI: localFile(t, "#!/bin/sh\necho \"$KRB5CCNAME $*\"; exit 1"), COS: 7, Env: map[string]string{"KRB5CCNAME": "/ticket"}}
	_, err := newHSI(config).Put(t.Context(), config.HSI, "/d/a")
	wantText(t, err, "/ticket -q -P mkdir -p /d; put file : /d/a cos=7")
}
