package runner

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/logserver"
)

// attempt is one run of a job, from its spec to its result.
type attempt struct {
	spec    spool.Spec
	result  spool.Result
	log     *jobLog
	client  *logserver.Client
	stores  map[string]*storage.Guarded
	workDir string
	inputs  []*file
	outputs []*file

	program   int  // the one that runs, or is next
	restarted bool // that one has run before

	retryFor  time.Duration // in this step, for a store that does not say
	declared  []job.Intent  // before the renames
	leftovers []*file       // of unfinished attempts, to remove after the export
}

var (
	errMiss      = errors.New("an input has left the cache")
	errTimeLimit = errors.New("time limit")
)

func newAttempt(spec spool.Spec, client *logserver.Client) *attempt {
	machine, err := os.Hostname()
	if err != nil {
		machine = "unknown"
	}
	untouched := []job.FileResult{{State: job.FileNull}}
	a := &attempt{
		spec:   spec,
		log:    &jobLog{out: client},
		client: client,
		stores: map[string]*storage.Guarded{},
		result: spool.Result{
			Attempt:  spec.Attempt,
			Machine:  machine,
			Inputs:   slices.Repeat(untouched, len(spec.Job.Inputs)),
			Outputs:  slices.Repeat(untouched, len(spec.Job.Outputs)),
			Partials: map[int]job.Sum{},
		},
	}
	a.log.printf("attempt %s of %q on %s", spec.Attempt, spec.Name, machine)
	return a
}

// run takes the attempt through its steps, in a new folder under dir.
func (a *attempt) run(ctx context.Context, dir string) (err error) {
	// The time limit spares the export, which would throw finished work away.
	limited := ctx
	if limit := a.spec.Job.Resources.TimeLimit; limit > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, limit, errTimeLimit)
		defer cancel()
	}

	a.step(job.Importing)
	a.retryFor = storage.RetryImportFor
	defer a.cleanUp()
	if err := a.setUp(limited, dir); err != nil {
		return err
	}
	if err := a.importInputs(limited); err != nil {
		return a.orTimeLimit(limited, "the import", err)
	}
	a.noteImported()
	if a.spec.Resume {
		if err := a.restore(limited); err != nil {
			return a.orTimeLimit(limited, "the import", err)
		}
	}

	a.step(job.Running)
	defer func() { a.keepIfFailed(ctx, err) }()
	defer a.accountInPlace(context.WithoutCancel(ctx))
	if err := a.runPrograms(ctx, limited); err != nil {
		return err
	}

	a.step(job.Exporting)
	a.retryFor = storage.RetryExportFor
	return a.exportOutputs(ctx)
}

func (a *attempt) step(state job.State) {
	progress := job.Progress{Attempt: a.spec.Attempt, State: state, Machine: a.result.Machine, At: time.Now()}
	a.result.Steps = append(a.result.Steps, progress)
	a.log.printf("%s", state)
	a.client.Report(progress)
}

func (a *attempt) setUp(ctx context.Context, dir string) (err error) {
	if a.workDir, err = os.MkdirTemp(dir, "work"); err != nil {
		return failure{job.Failf(job.CodeIO, "the working directory could not be made").Of(job.KindWorker), err}
	}
	return a.furnish(ctx)
}

// furnish readies the environment, the stores and the files' places.
func (a *attempt) furnish(ctx context.Context) error {
	a.log.printf("working directory %q", a.workDir)
	if err := completeEnvironment(ctx, a.workDir); err != nil {
		return fail(job.CodeIO, "the environment could not be set", err)
	}
	for name, config := range a.spec.Stores {
		store, err := storage.Open(config)
		if err != nil {
			return fail(job.CodeIO, "store "+name+" could not be opened", err)
		}
		a.stores[name] = storage.Guard(store, config, a.leaseOf(name))
	}
	return a.layOut()
}

// longWait is when a wait for a lease is worth a line in the log.
const longWait = time.Minute

func (a *attempt) leaseOf(store string) storage.Lease {
	return func(ctx context.Context) (func(), error) {
		notice := time.AfterFunc(longWait, func() { a.log.printf("waiting for a turn at %s, which is at its limit of transfers", store) })
		defer notice.Stop()
		return a.client.Lease(ctx, store)
	}
}

func (a *attempt) closeStores() {
	for name, store := range a.stores {
		if err := store.Close(); err != nil {
			a.log.printf("closing store %s: %v", name, err)
		}
	}
}

func (a *attempt) cleanUp() {
	a.closeStores()
	if err := removeTree(a.workDir); err != nil {
		a.log.printf("removing the working directory: %v", err)
	}
}

// orTimeLimit returns err, unless it came of the time limit ending ctx.
func (a *attempt) orTimeLimit(ctx context.Context, what string, err error) error {
	if errors.Is(context.Cause(ctx), errTimeLimit) {
		return failf(job.CodeExecution, job.KindTime, "%s was stopped at the time limit of %s", what, a.spec.Job.Resources.TimeLimit)
	}
	return err
}

// end turns what run returned into the result's state.
func (a *attempt) end(ctx context.Context, err error) {
	switch state, ordered := errors.AsType[obeyed](err); {
	case ordered:
		a.result.State = job.State(state)
		a.log.printf("%s", state)
	case err == nil:
		a.result.State = job.Done
		a.log.printf("DONE")
	case ctx.Err() != nil:
		a.result.State = job.Killed
		a.log.printf("KILLED: %v", context.Cause(ctx))
	case errors.Is(err, errMiss):
		a.result.State = job.Retry
		a.log.printf("RETRY: %v", err)
	default:
		a.result.State = job.Error
		a.result.Failure = a.failureOf(err)
		a.log.printf("ERROR %d: %v", a.result.Failure.Code, err)
	}
}
