package submitd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"crs/internal/control"
	"crs/internal/storage"
)

// A disk's free space is measured every measureEvery, and believed for measureLasts.
const measureEvery, measureLasts = time.Second, time.Minute

// diskPool is a store of kind pool.
type diskPool struct {
	name    string
	reserve int64
	writers int // the most on one disk, or 0 for any number
	disks   []*disk
}

type disk struct {
	pool *diskPool
	path string
	lane lane

	free       int64
	measuredAt time.Time // zero if that failed
	writers    int
	promised   int64 // to the open attempts
	spent      int64 // by attempts that have ended since the measurement began
}

func newDiskPools(stores map[string]storage.Config) map[string]*diskPool {
	pools := map[string]*diskPool{}
	for name, c := range stores {
		if c.Kind != storage.KindPool {
			continue
		}
		p := &diskPool{name: name, writers: c.Writers}
		p.reserve, _ = c.ReserveBytes() // checked when crs.toml was read
		for _, path := range c.Disks {
			p.disks = append(p.disks, &disk{pool: p, path: path, lane: lane{what: "use the disk " + path + " of " + name}})
		}
		pools[name] = p
	}
	return pools
}

// disk returns nil for one that crs.toml no longer has.
func (p *diskPool) disk(path string) *disk {
	if i := slices.IndexFunc(p.disks, func(d *disk) bool { return d.path == path }); i >= 0 {
		return p.disks[i]
	}
	return nil
}

func (d *disk) spare() int64 { return d.free - d.pool.reserve - d.promised - d.spent }

func (d *disk) usable(now time.Time) bool { return now.Sub(d.measuredAt) < measureLasts }

func (d *disk) full(bytes int64) bool { return d.spare() < max(bytes, 1) }

// room is how many more jobs could each write so many bytes to it.
func (d *disk) room(bytes int64, now time.Time) int {
	if !d.usable(now) || d.full(bytes) {
		return 0
	}
	return max(min(int(min(d.spare()/max(bytes, 1), maxSubmit)), cmp.Or(d.pool.writers, math.MaxInt)-d.writers), 0)
}

// diskNeed is a job's need of one disk of a pool.
type diskNeed struct {
	pool  *diskPool
	home  *disk // that has its earlier files, if any does
	bytes int64
}

func (n diskNeed) candidates() []*disk {
	if n.home != nil {
		return []*disk{n.home}
	}
	return n.pool.disks
}

func (n diskNeed) room(now time.Time) (jobs int) {
	for _, d := range n.candidates() {
		jobs += d.room(n.bytes, now)
	}
	return jobs
}

// pick chooses, of the disks with room, the one with the fewest writers and then the most space.
func (n diskNeed) pick(now time.Time) *disk {
	open := slices.DeleteFunc(slices.Clone(n.candidates()), func(d *disk) bool { return d.room(n.bytes, now) == 0 })
	return slices.MinFunc(open, func(a, b *disk) int { return cmp.Or(a.writers-b.writers, cmp.Compare(b.spare(), a.spare())) })
}

// tendDisks measures the disks, each in its own lane, and calls the jobs that they have room for.
func (s *scheduler) tendDisks(context.Context) error {
	for _, p := range s.disks.pools {
		for _, d := range p.disks {
			if d.lane.free(s.now) && s.now.Sub(d.measuredAt) >= measureEvery {
				s.measure(d)
			}
		}
	}
	// Large jobs are called last, and so stand first.
	for _, class := range slices.SortedFunc(maps.Keys(s.disks.gates), func(a, b diskNeed) int { return cmp.Compare(a.bytes, b.bytes) }) {
		s.call(s.disks.gates[class], func(t *tracked) int {
			return diskNeed{class.pool, class.home, t.writes[0].bytes}.room(s.now)
		})
	}
	return nil
}

func (s *scheduler) measure(d *disk) {
	var free int64
	began, spent := s.now, d.spent
	s.launch(&d.lane, func(ctx context.Context) (err error) {
		free, err = storage.FreeSpace(ctx, d.path)
		return err
	}, func(err error) error {
		if d.free, d.spent, d.measuredAt = free, d.spent-spent, began; err != nil {
			d.measuredAt = time.Time{}
		}
		return nil
	})
}

func (s *scheduler) whyNoDisk(t *tracked) *control.Reason {
	for _, n := range t.writes {
		if t.inLine == nil && t.gate == nil || n.room(s.now) > 0 {
			continue
		}
		var full, busy, away int
		for _, d := range n.candidates() {
			switch {
			case !d.usable(s.now):
				away++
			case d.full(n.bytes):
				full++
			default:
				busy++
			}
		}
		code, which := "disks_full", "a disk of "+n.pool.name
		if busy > 0 {
			code = "disks_busy"
		}
		if n.home != nil {
			which = fmt.Sprintf("%s of %s, which has its earlier files,", n.home.path, n.pool.name)
		}
		return because(code, "it waits for %s to have room for %s above a reserve of %s: %d full, %d at the limit of writers, %d out of reach",
			which, humanize.IBytes(uint64(n.bytes)), humanize.IBytes(uint64(n.pool.reserve)), full, busy, away)
	}
	return nil
}
