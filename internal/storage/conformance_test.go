package storage

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"crs/internal/job"
)

// awkwardNames are names that tools are known to mistake for something else.
var awkwardNames = []string{
	"a b", " edge ", "it's", `"quoted"`, "$HOME", "a;b", "-rf", "données", "a*", "a?x=1", "[a]", "{a,b}", "{path}",
	`a\b`, "#a", "%41", "a|b", "!a", "~a", "a&b", "a:b", "a\nb", "a\tb", "x.zip",
}

// conform is the suite that every back end passes. root is an empty folder of
// the store, and refused are those of awkwardNames that its tool cannot carry.
func conform(t *testing.T, config Config, root string, refused ...string) {
	conformUnder(t, config, "", root, refused...)
}

// conformUnder is conform for a store whose / is the folder mount of this machine.
func conformUnder(t *testing.T, config Config, mount, root string, refused ...string) {
	must(t, config.Check(t.Context()))
	store, err := Open(config)
	must(t, err)
	defer func() { must(t, store.Close()) }()

	t.Run("contract", func(t *testing.T) { testContract(t, store, root+"/new/folder/.a.part", root+"/new/folder/b") })
	t.Run("names", func(t *testing.T) {
		for _, name := range awkwardNames {
			path := root + "/names/" + name + "/" + name
			if err := config.CheckPath(path); (err != nil) != slices.Contains(refused, name) {
				t.Errorf("CheckPath of %q = %v", name, err)
			} else if err == nil {
				testRoundTrip(t, store, path, name)
				testExactName(t, store, mount, path)
			}
		}
	})
	t.Run("several at once", func(t *testing.T) {
		var wg sync.WaitGroup
		for _, name := range []string{"a", "b", "c", "d"} {
			// Line ends and high bytes show a transfer in text mode.
			wg.Go(func() {
				testRoundTrip(t, store, root+"/all/at/once/"+name, strings.Repeat(name+"\r\n\n\x00\xff", 200_000))
			})
		}
		wg.Wait()
	})
}

// testExactName looks behind the store, as a tool that always alters a name in the same way passes a round trip.
func testExactName(t *testing.T, store Store, mount, path string) {
	_, err := store.Put(t.Context(), localFile(t, "abc"), path)
	must(t, err)
	if got, err := os.ReadFile(mount + path); string(got) != "abc" {
		t.Errorf("%q holds %q, %v", path, got, err)
	}
}

// testRoundTrip takes a file the way of an output and then of an input.
func testRoundTrip(t *testing.T, store Store, path, content string) {
	var reports atomic.Int64
	ctx := WithProgress(t.Context(), func() { reports.Add(1) })
	local := localFile(t, content)
	sent, err := store.Put(ctx, local, path+".part")
	if err == nil {
		err = store.Rename(ctx, path+".part", path, false)
	}
	if err != nil || reports.Swap(0) == 0 {
		t.Errorf("sending %q: %v, or no progress was reported", path, err)
		return
	}
	received, err := store.Get(ctx, path, local+" copy")
	if err != nil || reports.Load() == 0 {
		t.Errorf("fetching %q: %v, or no progress was reported", path, err)
		return
	}
	if got, err := os.ReadFile(local + " copy"); string(got) != content || received != sent {
		t.Errorf("%q came back as %v, not %v: %v", path, received, sent, err)
	}
	info, err := store.Stat(ctx, path)
	if err != nil || info.Sum != sent && info.Sum != (job.Sum{Size: sent.Size}) {
		t.Errorf("Stat of %q = %v, %v; want %v", path, info, err, sent)
	}
	if err := store.Remove(ctx, path); err != nil {
		t.Errorf("removing %q: %v", path, err)
	}
}

func testContract(t *testing.T, store Store, a, b string) {
	ctx, scratch := t.Context(), t.TempDir()
	sums := map[string]job.Sum{"": {Adler32: "00000001"}, "abc": {Size: 3, Adler32: "024d0127"}, "Wikipedia": {Size: 9, Adler32: "11e60398"}}
	put := func(path, content string) {
		t.Helper()
		if sum, err := store.Put(ctx, localFile(t, content), path); err != nil || sum != sums[content] {
			t.Fatalf("Put of %q = %v, %v", content, sum, err)
		}
	}
	holds := func(path, content string) {
		t.Helper()
		local := filepath.Join(t.TempDir(), "got")
		sum, err := store.Get(ctx, path, local)
		must(t, err)
		got, err := os.ReadFile(local)
		must(t, err)
		stored, err := Sum(ctx, store, path, scratch)
		if err != nil || string(got) != content || sum != sums[content] || stored != sum {
			t.Errorf("%s holds %q with %v and %v (%v), want %q", path, got, sum, stored, err, content)
		}
	}

	put(a, "Wikipedia")
	put(a, "abc")
	must(t, store.Rename(ctx, a, b, false))
	holds(b, "abc")

	_, err := store.Stat(ctx, a)
	wantError(t, "Stat of the old name", err, ErrMissing)
	_, err = store.Get(ctx, a, filepath.Join(scratch, "none"))
	wantError(t, "Get of the old name", err, ErrMissing)
	wantError(t, "Remove of the old name", store.Remove(ctx, a), ErrMissing)
	_, err = store.Stat(ctx, filepath.Dir(a))
	wantError(t, "Stat of a folder", err, ErrPermanent)

	put(a, "")
	wantError(t, "Rename onto a file", store.Rename(ctx, a, b, false), ErrExists)
	holds(b, "abc")
	must(t, store.Rename(ctx, a, b, true))
	holds(b, "")

	ended, cancel := context.WithCancel(ctx)
	cancel()
	_, err = store.Put(ended, localFile(t, "abc"), a)
	wantError(t, "Put after its context has ended", err, context.Canceled)

	must(t, store.Remove(ctx, b))
	_, err = store.Stat(ctx, b)
	wantError(t, "Stat after Remove", err, ErrMissing)
}
