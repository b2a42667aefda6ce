package monitor

import (
	"context"
	"time"

	"crs/internal/job"
)

// groupsShown is how many causes and machines the page lists, the worst first.
const groupsShown = 25

// failures is what crs_job -errors reports.
type failures struct {
	Jobs     int            `json:"jobs"`
	Causes   []failureGroup `json:"causes"`
	Machines []failureGroup `json:"machines"`
	Omitted  int            `json:"-"`
}

type failureGroup struct {
	Code        job.Code       `json:"code"`
	Machine     string         `json:"machine"`
	Count       int            `json:"count"`
	Example     job.ID         `json:"example"`
	ExampleText string         `json:"example_text"`
	Machines    map[string]int `json:"machines"`
}

func failuresPage(v *visit) error {
	return render(v, "failures", "Failures", v.failures.read(v, "", 3*time.Second, func(ctx context.Context) (failures, error) {
		f, err := report[failures](v.server, "crs_job", "-errors", "-state="+group{States: job.Failed}.Filter())(ctx)
		f.Omitted = max(0, len(f.Causes)-groupsShown) + max(0, len(f.Machines)-groupsShown)
		f.Causes, f.Machines = f.Causes[:min(len(f.Causes), groupsShown)], f.Machines[:min(len(f.Machines), groupsShown)]
		return f, err
	}))
}
