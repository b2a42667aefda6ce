package schema

import (
	"bytes"
	"slices"

	"crs/internal/job"
)

// claimsOf returns the claims of entries that are to have the ids after last, in the order of the table's key.
func claimsOf(entries []*Entry, last job.ID) []row {
	type claim struct {
		key key
		id  job.ID
	}
	var claims []claim
	for i, e := range entries {
		for _, o := range e.outputs {
			claims = append(claims, claim{o.key, last + job.ID(i+1)})
		}
	}
	slices.SortFunc(claims, func(a, b claim) int { return bytes.Compare(a.key[:], b.key[:]) })
	rows := make([]row, len(claims))
	for i := range claims {
		rows[i] = row{claims[i].key[:], int64(claims[i].id)}
	}
	return rows
}

// claimUnclaimed claims the outputs of all the entries or, if any has been claimed before, of none.
// As a rule none has, and then the table's key has done the work of looking up each.
func (t *tx) claimUnclaimed(entries []*Entry) (claimed bool, _ error) {
	if err := t.exec(`SAVEPOINT unclaimed`); err != nil {
		return false, err
	}
	// A failure with another cause recurs when the claims are made the long way.
	if t.insert(`INSERT INTO claims (file_key, job_id)`, claimsOf(entries, t.lastJob)) != nil {
		return false, t.unclaim()
	}
	return true, nil
}

func (t *tx) unclaim() error { return t.exec(`ROLLBACK TO SAVEPOINT unclaimed`) }

// admit checks the entries, claims the outputs of the new ones, and returns those. They are to have the next ids.
func (t *tx) admit(entries []*Entry) ([]*Entry, error) {
	// The streams come first, as they are not to meet the entries' own claims.
	writers, err := streamWriters(t.ctx, t, entries)
	if err != nil {
		return nil, err
	}
	claimed, err := t.claimUnclaimed(entries)
	if err != nil {
		return nil, err
	}
	if err := checkNames(t.ctx, t, entries); err != nil {
		return nil, err
	}
	if !claimed {
		if err := checkOutputs(t.ctx, t, entries); err != nil {
			return nil, err
		}
	}
	refuseStreams(entries, writers)
	if err := t.joinChains(entries); err != nil {
		return nil, err
	}
	if err := t.checkQueues(entries); err != nil {
		return nil, err
	}
	fresh := newOnes(entries)
	if claimed && len(fresh) == len(entries) {
		return fresh, nil
	}
	if err := t.unclaim(); err != nil {
		return nil, err
	}
	return fresh, t.insert(`REPLACE INTO claims (file_key, job_id)`, claimsOf(fresh, t.lastJob))
}

func (t *tx) checkQueues(entries []*Entry) error {
	queues, err := listQueues(t.ctx, t)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if !slices.ContainsFunc(queues, func(q Queue) bool { return q.Name == e.Queue }) {
			e.faultf(0, "the queue %q has just been removed", e.Queue)
		}
	}
	return nil
}

func newOnes(entries []*Entry) []*Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !e.isNew() })
}
