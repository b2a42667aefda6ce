package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"crs/internal/config"
	"crs/internal/job"
	"crs/schema"
)

// The tape page lists so many tapes, and so many of the files that have been awaited longest.
const tapesShown, awaitedShown = 25, 10

// window is the files that are requested from tape, or wait in its cache.
type window struct {
	tape
	Tapes   []*tape // those being read first
	Omitted int     // tapes beyond those
	Reading int     // tapes
	Awaited []schema.StageRequest
}

// tape is the part of the window that lies on one tape.
type tape struct {
	Name           string // empty where the tape system has not told
	Files, Arrived int
	Bytes          int64
	Since          time.Time // of the oldest request that is still open
}

// Open counts the files that have yet to arrive.
func (t tape) Open() int { return t.Files - t.Arrived }

func (t *tape) add(r schema.StageRequest, size int64) {
	t.Files, t.Bytes = t.Files+1, t.Bytes+size
	if r.State == job.FileReady {
		t.Arrived++
	} else if t.Since.IsZero() && r.State == job.FileStaging {
		t.Since = r.RequestedAt.Time
	}
}

// plan is what crsctl plan reports.
type plan struct {
	Jobs    int     `json:"jobs"`
	Files   int     `json:"files"`
	Tapes   int     `json:"tapes"`
	Mounts  int     `json:"mounts"`
	Bytes   int64   `json:"bytes"`
	Seconds float64 `json:"seconds"`
	Drives  struct {
		Value int `json:"value"`
	} `json:"drives"`
	Unplaced int `json:"files_without_position"`
}

// maxPlanned is the largest backlog that is forecast unasked. A million jobs take minutes of CPU.
const maxPlanned = 50_000

type tapeView struct {
	Settings  config.Staging
	Window    *window
	Plan      *plan
	Unplanned int // the backlog, if it is too large
}

func tapePage(v *visit) error {
	t := tapeView{Settings: v.cfg.Staging, Window: v.windows.read(v, "", time.Second, v.readWindow)}
	counts, err := v.db.Count(v.r.Context(), schema.Selector{States: job.Waiting})
	if err != nil {
		return err
	}
	if backlog := counts.Total(); backlog > maxPlanned && !v.r.URL.Query().Has("plan") {
		t.Unplanned = backlog
	} else {
		t.Plan = v.plans.read(v, "", 8*time.Second, report[plan](v.server, "crsctl", "plan"))
	}
	return render(v, "tape", "Tape", t)
}

func (s *server) readWindow(ctx context.Context) (w window, _ error) {
	requests, err := s.db.StageRequests(ctx)
	if err != nil {
		return w, err
	}
	places, err := s.locate(ctx)
	tapes := map[string]*tape{}
	for _, r := range requests {
		place := places[[2]string{r.Store, r.Path}]
		if tapes[place.Tape] == nil {
			tapes[place.Tape] = &tape{Name: place.Tape}
		}
		tapes[place.Tape].add(r, place.Size)
		if w.add(r, place.Size); r.State == job.FileStaging && len(w.Awaited) < awaitedShown {
			w.Awaited = append(w.Awaited, r)
		}
	}
	w.Tapes = slices.SortedFunc(maps.Values(tapes), func(a, b *tape) int {
		return cmp.Or(min(b.Open(), 1)-min(a.Open(), 1), min(b.Arrived, 1)-min(a.Arrived, 1), strings.Compare(a.Name, b.Name))
	})
	for _, t := range w.Tapes {
		if t.Name != "" && t.Open() > 0 {
			w.Reading++
		}
	}
	w.Omitted, w.Tapes = max(0, len(w.Tapes)-tapesShown), w.Tapes[:min(len(w.Tapes), tapesShown)]
	return w, err
}

// locate tells where the inputs lie of the jobs that may have files in the window, by store and path.
func (s *server) locate(ctx context.Context) (map[[2]string]schema.Location, error) {
	places := map[[2]string]schema.Location{}
	for page, err := range s.db.Jobs(ctx, schema.Selector{States: append([]job.State{job.Staging}, job.InFarm...)}) {
		if err != nil {
			return nil, err
		}
		inputs, err := s.db.Inputs(ctx, schema.IDsOf(page))
		if err != nil {
			return nil, err
		}
		for _, in := range slices.Concat(slices.Collect(maps.Values(inputs))...) {
			if in.Located() {
				places[[2]string{in.Store, in.Path}] = in.Location
			}
		}
	}
	return places, nil
}
