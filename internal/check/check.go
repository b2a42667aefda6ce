// Package check compares what the database says with the farm, the spool and
// the stores. It changes nothing unless asked, and needs no daemon.
package check

import (
	"context"
	"slices"
	"time"

	"crs/internal/farm"
	"crs/internal/spool"
	"crs/logserver"
	"crs/schema"
)

// Check is what to compare, and how.
type Check struct {
	DB       *schema.DB
	OpenFarm func() (farm.Farm, error)
	Spool    spool.Spool
	Logs     logserver.Logs
	// Stores is nil unless the outputs are to be checked.
	Stores *Stores
	// Checksums has outputs read where their store gives no checksum.
	Checksums bool
	Repair    bool
	// Served says that submitd runs, and so has Patience to clear up what is found.
	Served   bool
	Patience time.Duration
	// Progress hears how many jobs and files the check of the outputs has got through.
	Progress func(n int)
}

// Report is what a check came to.
type Report struct {
	// Agrees says that everything was compared, and that no finding is left.
	Agrees   bool      `json:"agrees"`
	Findings []Finding `json:"findings"`
	// Notes tell of work that is under way or waits for submitd, which is no fault.
	Notes []Finding `json:"notes"`
	// Unchecked has the parts that could not be compared.
	Unchecked []Failure `json:"unchecked"`
}

// Finding is one disagreement.
type Finding struct {
	Kind     string `json:"kind"`
	Subject  string `json:"subject"`
	Text     string `json:"text"`
	Advice   string `json:"advice,omitempty"` // for a person, unless it is repaired
	Repaired bool   `json:"repaired"`

	note bool
	mend func(context.Context) error // nil unless that is safe
}

// Failure is a part that could not be compared.
type Failure struct {
	Part  string `json:"part"`
	Error string `json:"error"`
}

// look compares one part. What it finds beside an error is true, but not all.
type look func(context.Context) ([]Finding, error)

// Run compares every part, whatever becomes of the others.
func (c *Check) Run(ctx context.Context) Report {
	r := Report{Findings: []Finding{}, Notes: []Finding{}, Unchecked: []Failure{}}
	part := func(name string, l look) {
		found, err := c.confirm(ctx, l)
		if err != nil {
			r.Unchecked = append(r.Unchecked, Failure{name, c.DB.Explain(err).Error()})
		}
		for _, f := range found {
			if f.note {
				r.Notes = append(r.Notes, f)
			} else {
				r.Findings = append(r.Findings, c.repair(ctx, f))
			}
		}
	}
	part("database", c.database)
	part("farm", c.farm)
	part("spool", c.spool)
	part("logs", c.logs)
	if c.Stores != nil {
		part("outputs", newOutputs(c).look)
	}
	r.Agrees = len(r.Unchecked) == 0 && !slices.ContainsFunc(r.Findings, func(f Finding) bool { return !f.Repaired })
	return r
}

// confirm keeps only the findings that every look has made. It looks at least
// twice and, while submitd may be about to act, until its patience ends.
func (c *Check) confirm(ctx context.Context, l look) ([]Finding, error) {
	found, failure := l(ctx)
	var waited time.Duration
	for pause := 200 * time.Millisecond; slices.ContainsFunc(found, func(f Finding) bool { return !f.note }); pause *= 2 {
		if waited > 0 {
			if pause = min(pause, c.Patience-waited); !c.Served || pause <= 0 {
				break
			}
		}
		select {
		case <-time.After(pause):
			waited += pause
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		again, err := l(ctx)
		if err != nil {
			failure = err
		}
		still := map[[2]string]bool{}
		for _, f := range again {
			still[[2]string{f.Kind, f.Subject}] = !f.note
		}
		found = slices.DeleteFunc(found, func(f Finding) bool { return !f.note && !still[[2]string{f.Kind, f.Subject}] })
	}
	return found, failure
}

func (c *Check) repair(ctx context.Context, f Finding) Finding {
	switch {
	case f.mend == nil:
	case !c.Repair:
		f.Advice = "--repair mends it."
	default:
		err := f.mend(ctx)
		if f.Repaired = err == nil; !f.Repaired {
			f.Advice = "It could not be mended:  " + err.Error()
		}
	}
	return f
}
