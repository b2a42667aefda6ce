package submitd

import (
	"context"
	"math/bits"
	"slices"
	"strings"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/jobfile"
	"crs/schema"
)

// disks is the disk pools, and the jobs that write to them or wait to.
type disks struct {
	pools  map[string]*diskPool
	gates  map[diskNeed]*gate // by needs that are alike to within a factor of two
	placed map[job.ID][]diskPart
}

// diskPart is an attempt's part of a disk.
type diskPart struct {
	*disk
	bytes int64
}

func (k *disks) place(id job.ID, d *disk, bytes int64) {
	k.placed[id] = append(k.placed[id], diskPart{d, bytes})
	d.writers++
	d.promised += bytes
}

// vacate gives back a job's parts of disks. What it may have written counts until the disk is measured again.
func (k *disks) vacate(id job.ID) {
	for _, p := range k.placed[id] {
		p.writers--
		p.promised -= p.bytes
		p.spent += p.bytes
	}
	delete(k.placed, id)
}

// of returns the disk that a job's attempt writes to in a store, or "" if the store is no pool.
func (k *disks) of(id job.ID, store string) string {
	for _, p := range k.placed[id] {
		if p.pool.name == store {
			return p.path
		}
	}
	return ""
}

func (k *disks) inPools(files []jobfile.File) []jobfile.File {
	return slices.DeleteFunc(slices.Clone(files), func(f jobfile.File) bool { return k.pools[f.Store] == nil })
}

// diskNeeds finds what new jobs will write to the pools.
func (s *scheduler) diskNeeds(ctx context.Context, ids []job.ID) (map[job.ID][]diskNeed, error) {
	if len(s.disks.pools) == 0 {
		return nil, nil
	}
	descriptions, err := s.db.Descriptions(ctx, ids)
	if err != nil {
		return nil, err
	}
	var files []jobfile.File
	for _, d := range descriptions {
		d.Outputs = s.disks.inPools(d.Outputs)
		files = append(files, d.Outputs...)
	}
	written, err := s.db.RealPaths(ctx, files)
	needs := map[job.ID][]diskNeed{}
	for id, d := range descriptions {
		for _, f := range d.Outputs {
			pool := s.disks.pools[f.Store]
			i := slices.IndexFunc(needs[id], func(n diskNeed) bool { return n.pool == pool })
			if i < 0 {
				i, needs[id] = len(needs[id]), append(needs[id], diskNeed{pool: pool, bytes: d.Resources.Disk})
			}
			if n := &needs[id][i]; n.home == nil {
				n.home = pool.disk(strings.TrimSuffix(written[f.Key()], f.Path))
			}
		}
	}
	return needs, err
}

// diskGate returns the gate of a job that some pool has no room for.
func (s *scheduler) diskGate(t *tracked) *gate {
	for _, n := range t.writes {
		if n.room(s.now) == 0 {
			n.bytes = int64(bits.Len64(uint64(n.bytes)))
			if s.disks.gates[n] == nil {
				s.disks.gates[n] = &gate{}
			}
			return s.disks.gates[n]
		}
	}
	return nil
}

func (s *scheduler) saveDisks(ctx context.Context, ids []job.ID) error {
	var choices []schema.DiskChoice
	for _, id := range ids {
		for _, p := range s.disks.placed[id] {
			choices = append(choices, schema.DiskChoice{Job: id, Store: p.pool.name, Disk: p.path})
		}
	}
	return s.db.ChooseDisks(ctx, choices)
}

// loadDisks follows loadAttempts.
func (s *scheduler) loadDisks(ctx context.Context) error {
	choices, err := s.db.DiskChoices(ctx)
	for _, c := range choices {
		if pool, a := s.disks.pools[c.Store], s.pool.attempts[c.Job]; pool != nil && a != nil {
			d := pool.disk(c.Disk)
			if d == nil { // it takes no new jobs, but this one's files are there
				d = &disk{pool: pool, path: c.Disk}
			}
			s.disks.place(c.Job, d, a.Description.Resources.Disk)
		}
	}
	return err
}

// addRealPaths tells specs which disks to write to, and where the ledger has their inputs.
func (s *scheduler) addRealPaths(ctx context.Context, specs []spool.Spec) error {
	var files []jobfile.File
	for _, spec := range specs {
		files = append(files, s.disks.inPools(spec.Job.Inputs)...)
	}
	written, err := s.db.RealPaths(ctx, files)
	for _, spec := range specs {
		for name, store := range spec.Stores {
			store.Disk = s.disks.of(spec.Attempt.Job, name)
			for _, f := range spec.Job.Inputs {
				if f.Store == name && s.disks.pools[name] != nil {
					if store.RealPaths == nil {
						store.RealPaths = map[string]string{}
					}
					store.RealPaths[f.Path] = written[f.Key()]
				}
			}
			spec.Stores[name] = store
		}
	}
	return err
}

// noteDisks tells outcomes which disks have their outputs.
func (k *disks) noteDisks(outcomes []schema.Outcome) {
	for _, o := range outcomes {
		for n, f := range o.Description.Outputs {
			if n < len(o.Outputs) {
				o.Outputs[n].Disk = k.of(o.Job, f.Store)
			}
		}
	}
}
