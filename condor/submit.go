package condor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"crs/internal/farm"
	"crs/internal/spool"
)

const (
	// neverStarted keeps a job from matching a second time. The schedd counts
	// shadows itself, whereas NumJobStarts is lost with a shadow that is killed.
	neverStarted = "(NumShadowStarts ?: 0) == 0"
	// evictedReason is the hold that such a job then gets, which puts it in the event log.
	evictedReason = "the attempt lost its machine"
	// timeLimitGrace lets crs_run, which can explain itself, enforce a time limit first, and then finish a long export.
	timeLimitGrace = 6 * time.Hour
)

// Submit queues the attempts on hold, as one cluster.
func (f *Farm) Submit(ctx context.Context, requests []farm.Request) ([]farm.Ticket, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	out, err := f.submit(ctx, requests, "-terse", "-")
	if err != nil {
		return nil, err
	}
	match := submitted.FindSubmatch(out)
	if match == nil || string(match[2]) != strconv.Itoa(len(requests)-1) {
		return nil, fmt.Errorf("condor_submit answered %.200q to %d jobs", out, len(requests))
	}
	tickets := make([]farm.Ticket, len(requests))
	for i := range tickets {
		tickets[i] = farm.Ticket(fmt.Sprintf("%s.%d", match[1], i))
	}
	return tickets, nil
}

// submit runs condor_submit with the submit file of some attempts on its standard input.
func (f *Farm) submit(ctx context.Context, requests []farm.Request, args ...string) ([]byte, error) {
	defaults, err := f.defaultAmounts(ctx)
	if err != nil {
		return nil, err
	}
	file, err := f.submitFile(requests, defaults)
	if err != nil {
		return nil, err
	}
	return call(ctx, file, "condor_submit", args...)
}

var submitted = regexp.MustCompile(`(?m)^(\d+)\.0 - \d+\.(\d+)$`)

func (f *Farm) submitFile(requests []farm.Request, defaults amounts) (string, error) {
	var file strings.Builder
	for _, line := range f.site.lines {
		fmt.Fprintln(&file, line)
	}
	site := func(key, otherwise string) string { return cmp.Or(f.site.merged[key], otherwise) }
	evicted := "JobStatus == 1 && !(" + neverStarted + ")"
	for _, setting := range [][2]string{
		{"MY.CrsInstallation", strconv.Quote(f.options.Installation)},
		{"MY.CrsAttempt", `"$(crs_attempt)"`},
		{"MY.CrsAvoid", "$(crs_avoid)"},
		{"MY.CrsOnly", "$(crs_only)"},
		{"MY.CrsRank", "$(crs_rank)"},
		{"hold", "true"},
		{"log", f.eventLog()},
		{"executable", f.options.Runner},
		{"transfer_executable", strconv.FormatBool(!f.options.SharedRunner)},
		{"initialdir", "$(crs_dir)"},
		{"should_transfer_files", "YES"},
		{"when_to_transfer_output", "ON_EXIT"},
		{"transfer_input_files", spool.SpecFile},
		{"transfer_output_files", spool.ResultFile + "," + spool.LogFile},
		{"error", farm.StderrFile},
		{"crs_default_cpus", defaults.cpus},
		{"request_cpus", "$(crs_cpus)"},
		{"crs_default_memory", defaults.memory},
		{"request_memory", "$(crs_memory)"},
		{"crs_default_disk", defaults.disk},
		{"request_disk", "$(crs_disk)"},
		// Not AllowedExecuteDuration, which HTCondor 23.9 does not always enforce.
		{"MY.AllowedJobDuration", "$(crs_seconds)"},
		{"job_max_vacate_time", seconds(farm.Grace)},
		{"requirements", fmt.Sprintf("%s && %s && (%s)", neverStarted, inPlace, site("requirements", "true"))},
		{"rank", fmt.Sprintf("MY.CrsRank ?: ((%s) ?: 0)", site("rank", "TARGET.KFlops"))},
		{"periodic_hold", fmt.Sprintf("%s || (%s)", evicted, site("periodichold", "false"))},
		{"periodic_hold_reason", fmt.Sprintf("ifThenElse(%s, %q, %s)", evicted, evictedReason, site("periodicholdreason", "undefined"))},
	} {
		fmt.Fprintf(&file, "%s = %s\n", setting[0], setting[1])
	}
	fmt.Fprintln(&file, "queue crs_attempt, crs_cpus, crs_memory, crs_disk, crs_seconds, crs_avoid, crs_only, crs_rank, crs_dir from (")
	for _, request := range requests {
		row, err := submitRow(request)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(&file, row)
	}
	fmt.Fprintln(&file, ")")
	return file.String(), nil
}

func submitRow(request farm.Request) (string, error) {
	dir, err := submitPath(request.Dir)
	asked, limit := request.Resources, "undefined"
	if asked.TimeLimit > 0 {
		limit = seconds(asked.TimeLimit) + "+" + seconds(timeLimitGrace)
	}
	avoid, only, rank := placeAttributes(request.Place)
	// The last field takes the rest of the line, so it alone may hold commas and spaces.
	return strings.Join([]string{
		request.Attempt.String(),
		cmp.Or(roundUp(int64(asked.CPUs), 1), "$(crs_default_cpus)"),
		cmp.Or(roundUp(asked.Memory, 1<<20), "$(crs_default_memory)"),
		cmp.Or(roundUp(asked.Disk, 1<<10), "$(crs_default_disk)"),
		limit,
		avoid, only, rank,
		dir,
	}, " "), err
}

// roundUp counts the units that hold n, and is empty for nothing.
func roundUp(n, unit int64) string {
	if n <= 0 {
		return ""
	}
	return strconv.FormatInt((n-1)/unit+1, 10)
}

func seconds(d time.Duration) string { return roundUp(int64(d), int64(time.Second)) }

// amounts holds the values of request_cpus, request_memory and request_disk.
type amounts struct{ cpus, memory, disk string }

// defaultAmounts returns what a job gets that asks for nothing. That has to be
// spelt out, or the job would get what the first job of its cluster asked for.
func (f *Farm) defaultAmounts(ctx context.Context) (amounts, error) {
	if known := f.defaults.Load(); known != nil {
		return *known, nil
	}
	var defaults amounts
	for key, value := range map[string]*string{
		"requestcpus": &defaults.cpus, "requestmemory": &defaults.memory, "requestdisk": &defaults.disk,
	} {
		out, err := call(ctx, "", "condor_config_val", "JOB_DEFAULT_"+strings.ToUpper(key))
		if err != nil && !strings.Contains(err.Error(), "Not defined") {
			return amounts{}, err
		}
		*value = cmp.Or(f.site.merged[key], strings.TrimSpace(string(out)), "undefined")
	}
	f.defaults.Store(&defaults)
	return defaults, nil
}

// unquotable matches what HTCondor would expand or cut off. It has no escape that covers these.
var unquotable = regexp.MustCompile(`\$\w*[(\[]|[[:cntrl:]]|[ \\]$`)

// submitPath returns a path as it can stand in a submit file.
func submitPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if bad := unquotable.FindString(path); bad != "" {
		return "", fmt.Errorf("HTCondor cannot use the path %q because of its %q: rename it, or use a symbolic link to it", path, bad)
	}
	return path, err
}
