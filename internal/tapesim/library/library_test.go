package library

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func file(tape, n int) File {
	return File{ID: tape*3000 + n, Tape: tape, Start: int64(n) * 4e9, Size: 4e9}
}

func drain(l *Library) (ids []int) {
	for at, ok := l.Next(); ok; at, ok = l.Next() {
		for _, a := range l.Advance(at) {
			ids = append(ids, a.File.ID)
		}
	}
	return ids
}

func TestPositionTime(t *testing.T) {
	at := func(wrap float64) int64 { return int64(wrap * TapeBytes / wraps) }
	for name, c := range map[string]struct{ from, to, seconds float64 }{
		"next file":       {0.1, 0.1, 0},
		"onward":          {0.1, 0.2, 4.29 + 10.4},
		"backwards":       {0.2, 0.1, 4.29 + 10.4 + 11.32},
		"other wrap":      {0.1, 2.1, 4.29 + 6.69},
		"other direction": {0.1, 1.9, 4.29 + 6.69 + 5.22},
		"other band":      {0.1, 52.1, 4.29 + 6.69 + 3.2},
		"other half":      {0.4, 0.6, 4.29 + 20.8 - 6.04},
		"the least":       {0.499, 0.501, 1},
	} {
		if got := positionTime(at(c.from), at(c.to)); (got - seconds(c.seconds)).Abs() > time.Millisecond {
			t.Errorf("%s: %v, want %.2fs", name, got, c.seconds)
		}
	}
}

func TestOneFile(t *testing.T) {
	l := New(1)
	l.Request(File{Size: 3.6e9})
	if got := l.Advance(40 * time.Second); len(got) != 1 || got[0].At != (27+10)*time.Second {
		t.Errorf("arrivals = %v, want one at 37s", got)
	}
	drain(l)
	if want := seconds(37 + 5 + 104*0.0624 + 36); (l.Now() - want).Abs() > time.Millisecond {
		t.Errorf("idle at %v, want %v", l.Now(), want)
	}
}

func TestReadsTheBusiestTapeOnwardThenStartsOver(t *testing.T) {
	l := New(1)
	for _, f := range []File{file(1, 0), file(0, 9), file(0, 5)} {
		l.Request(f)
	}
	l.Advance(mountTime)
	if l.Request(file(0, 5)) || l.Cancel(file(0, 5)) {
		t.Error("the file being read could be requested or cancelled")
	}
	l.Request(file(0, 2))
	l.Request(file(0, 7))
	if got, want := drain(l), []int{5, 7, 9, 2, 3000}; !slices.Equal(got, want) || l.Mounts() != 2 {
		t.Errorf("read %v in %d mounts, want %v in 2", got, l.Mounts(), want)
	}
}

func TestEveryRequestArrivesOnceUnlessCancelled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := New(rapid.IntRange(1, 3).Draw(t, "drives"))
		wanted := map[int]bool{}
		draw := func(t *rapid.T) File {
			return file(rapid.IntRange(0, 4).Draw(t, "tape"), rapid.IntRange(0, 5).Draw(t, "file"))
		}
		t.Repeat(map[string]func(*rapid.T){
			"request": func(t *rapid.T) {
				f := draw(t)
				if l.Request(f) == wanted[f.ID] {
					t.Fatalf("Request is wrong about whether %v is new", f)
				}
				wanted[f.ID] = true
			},
			"cancel": func(t *rapid.T) {
				if f := draw(t); l.Cancel(f) {
					delete(wanted, f.ID)
				}
			},
			"advance": func(t *rapid.T) {
				for _, a := range l.Advance(l.Now() + seconds(rapid.Float64Range(0, 100).Draw(t, "seconds"))) {
					if !wanted[a.File.ID] {
						t.Fatalf("%v arrived unwanted", a)
					}
					delete(wanted, a.File.ID)
				}
			},
		})
		got, want := slices.Sorted(slices.Values(drain(l))), slices.Sorted(maps.Keys(wanted))
		if !slices.Equal(got, want) {
			t.Fatalf("arrived %v, want %v", got, want)
		}
	})
}

// BenchmarkScattered reads a quarter of 120 tapes in random order, through a window of 1,500.
func BenchmarkScattered(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var files []File
	for stretch := range 120 * 150 {
		if random.IntN(4) == 0 {
			for i := range 20 {
				files = append(files, file(stretch/150, stretch%150*20+i))
			}
		}
	}
	random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
	for b.Loop() {
		l, room := New(12), 1500
		for rest := files; len(rest) > 0; {
			for ; room > 0 && len(rest) > 0; room, rest = room-1, rest[1:] {
				l.Request(rest[0])
			}
			at, _ := l.Next()
			room += len(l.Advance(at))
		}
		drain(l)
		b.ReportMetric(l.Now().Hours(), "tape-hours")
	}
}
