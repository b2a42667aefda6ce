package submitd

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/jobfile"
	"crs/logserver"
	"crs/schema"
)

// maxSubmit is the most attempts in one call to the farm.
const maxSubmit = 1000

func (s *scheduler) submit(ctx context.Context) error {
	p := &s.pool
	unsent := p.unsent.unbarred()
	if len(unsent) == 0 || p.inDoubt || !p.counted() || !p.submit.free(s.now) {
		return nil
	}
	batch := p.withoutRivals(nextBatch(unsent))
	if len(batch) == 0 {
		return nil
	}
	specs, err := s.specs(ctx, batch)
	if err != nil {
		return err
	}
	places := make([]farm.Place, len(batch))
	for i, a := range batch {
		a.sending, a.told, a.toldAt, places[i] = true, []*farm.Place{a.want}, s.now, *a.want
	}
	var tickets []farm.Ticket
	s.launch(&p.submit, func(ctx context.Context) (err error) {
		tickets, err = s.send(ctx, specs, places)
		return err
	}, func(err error) error {
		if err != nil {
			s.refused(batch, err)
			return nil
		}
		return s.accepted(ctx, batch, tickets)
	})
	return nil
}

// nextBatch picks the attempts to submit together. A submit is all or nothing,
// so those that were refused go last, in ever smaller batches, until the one at fault is alone.
func nextBatch(unsent set) []*attempt {
	all := unsent.first(len(unsent))
	fewest := slices.MinFunc(all, func(a, b *attempt) int { return cmp.Compare(a.refusals, b.refusals) }).refusals
	all = slices.DeleteFunc(all, func(a *attempt) bool { return a.refusals > fewest })
	size := min(len(all), maxSubmit)
	if fewest > 1 {
		size = max(size>>(2*(fewest-1)), 1)
	}
	return all[:size]
}

// withoutRivals holds back a job that was inserted again while an attempt of the
// destroyed one is still open. Until that is settled, nobody knows what it wrote.
func (p *pool) withoutRivals(batch []*attempt) []*attempt {
	leaving := map[jobfile.Digest]job.ID{}
	for _, a := range p.attempts {
		if a.unwanted && a.Ticket != "" && len(a.Description.Outputs) > 0 {
			leaving[a.Description.Work()] = a.Job
		}
	}
	if len(leaving) == 0 {
		return batch
	}
	return slices.DeleteFunc(batch, func(a *attempt) bool {
		id, ok := leaving[a.Description.Work()]
		return ok && id != a.Job
	})
}

func (s *scheduler) specs(ctx context.Context, batch []*attempt) ([]spool.Spec, error) {
	open := make([]schema.OpenAttempt, len(batch))
	for i, a := range batch {
		open[i] = a.OpenAttempt
	}
	own, err := s.db.OwnOutputs(ctx, open)
	if err != nil {
		return nil, err
	}
	unfinished, err := s.db.Unfinished(ctx, open)
	if err != nil {
		return nil, err
	}
	specs := make([]spool.Spec, len(batch))
	for i, a := range batch {
		stores := map[string]storage.Config{}
		for _, f := range slices.Concat(a.Description.Inputs, a.Description.Outputs) {
			if store, ok := s.cfg.Stores[f.Store]; ok {
				stores[f.Store] = store
			}
		}
		specs[i] = spool.Spec{
			Attempt: a.Attempt, Name: a.Name, Job: *a.Description, Stores: stores, Own: own[a.Job], Unfinished: unfinished[a.Job],
		}
	}
	if err := s.addRealPaths(ctx, specs); err != nil {
		return nil, err
	}
	return specs, s.provideForOrders(ctx, open, specs)
}

// send puts specs in the spool and submits them.
func (s *site) send(ctx context.Context, specs []spool.Spec, places []farm.Place) ([]farm.Ticket, error) {
	endpoint, err := logserver.Endpoint(s.cfg.Home.Logserver())
	if err != nil {
		return nil, err
	}
	requests := make([]farm.Request, len(specs))
	faults := onDisk(len(specs), func(i int) (err error) {
		spec := specs[i]
		spec.Logserver = endpoint
		spec.Logserver.Token = rand.Text()
		if spec.Logserver.Offset, err = s.logs.Size(spec.Attempt.Job); err != nil {
			return err
		}
		requests[i] = farm.Request{Attempt: spec.Attempt, Dir: s.spool.Dir(spec.Attempt), Resources: spec.Job.Resources, Place: places[i]}
		return s.spool.Create(spec)
	})
	if err := cmp.Or(faults...); err != nil {
		return nil, err
	}
	return s.farm.Submit(ctx, requests)
}

func (s *scheduler) accepted(ctx context.Context, batch []*attempt, tickets []farm.Ticket) error {
	byJob := map[job.ID]string{}
	for i, a := range batch {
		byJob[a.Job] = string(tickets[i])
	}
	if err := s.db.SetTickets(ctx, byJob); err != nil {
		return err
	}
	p := &s.pool
	p.submitted++
	for i, a := range batch {
		a.Ticket, a.sending = byJob[a.Job], false
		delete(p.unsent, a.Job)
		p.byTicket[tickets[i]] = a
		p.unstick(a)
		if a.unwanted {
			p.toRemove[tickets[i]] = true
		} else {
			p.toRelease[a.Job] = a
		}
	}
	s.log.Infof("submitted %d jobs, from job %d as %s", len(batch), batch[0].Job, tickets[0])
	return nil
}

// refused keeps attempts for another try, unless the farm takes others and keeps refusing this one.
func (s *scheduler) refused(batch []*attempt, err error) {
	p := &s.pool
	p.inDoubt, p.nextCheck = true, s.now
	for _, a := range batch {
		atFault := len(batch) == 1 && a.refusals > 1 && a.refusedAt < p.submitted
		a.sending, a.refusals, a.refusedAt = false, a.refusals+1, p.submitted
		a.told, a.toldAt = nil, time.Time{} // whatever the farm has of it stays parked
		if a.unwanted || atFault {
			a.reason = err.Error()
			delete(p.unsent, a.Job)
			p.gone[a.Job] = a
		} else if a.refusals > 1 {
			p.stick(a)
		}
	}
}
