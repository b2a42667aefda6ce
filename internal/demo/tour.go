package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"crs/jobfile"
)

// leisurely leaves time to watch: a few jobs end each second.
var leisurely = pace{slots: 48, window: 300, tapeSpeed: 60}

// rowFile is the template of the tour's productions. Its script takes its time, and says so in the log.
const rowFile = `[main]
queue = {{.queue}}

[exec-0]
exec = /bin/sh
args = %[1]s %[2]s {{.seconds}} $INPUT0 $OUTPUT0

[input-0]
type = HPSS
path = /raw
file = {{.run}}.daq

[output-0]
type = LOCAL
path = %[3]s
file = {{.run}}.jpsi
`

const script = `for pass in 1 2 3 4; do
	echo "calibrating, pass $pass of 4"
	sleep "$2"
done
exec "$1" demo reconstruct "$3" "$4"
`

const misspeltFile = "[main]\nqueue = hihg\n\n[exec-0]\nexec = /bin/true\n"

// The tour's productions, each with its part of the runs in per cent.
var tourProductions = []struct {
	name, queue string
	part        int
}{{"express-calib", "high", 26}, {"jpsi-pass2", "default", 50}, {"cosmics", "low", 24}}

// Tour runs productions in which a few things go wrong, gives the monitor's
// address to arrived, and stays up until ctx ends. Like Run, it leaves nothing.
func Tour(ctx context.Context, bin string, jobs int, view View, arrived func(link, home string)) (err error) {
	s, err := newSite(bin)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.remove(context.WithoutCancel(ctx))) }()

	view.Step(fmt.Sprintf("Writing %d raw files to simulated tape, a few of them damaged or lost, in %s", jobs, s.dir))
	tables, err := s.writeTour(jobs)
	if err != nil {
		return err
	}
	view.Step("Starting the daemons (crsctl start)")
	if err := s.start(ctx, leisurely); err != nil {
		return err
	}
	view.Step("Making a production from each table of runs (crs_prod create)")
	for _, table := range tables {
		if _, err := s.command(ctx, "crs_prod", "create", filepath.Base(table), filepath.Join(s.jobFiles(), "row.job"), table); err != nil {
			return err
		}
	}
	if _, err := s.command(ctx, "crs_insert", filepath.Join(s.jobFiles(), "misspelt.job")); err == nil {
		return errors.New("crs_insert took a job file with a misspelt queue")
	}
	view.Step("Starting the monitor (crsctl monitor start)")
	out, err := s.command(ctx, "crsctl", "monitor", "start", "--json")
	if err != nil {
		return err
	}
	var started struct{ Monitor string }
	if err := json.Unmarshal([]byte(out), &started); err != nil {
		return err
	}
	arrived(started.Monitor, string(s.home()))
	<-ctx.Done()
	return nil
}

// writeTour writes the raw files and the job files, and returns a table for each production.
func (s *site) writeTour(runs int) (tables []string, err error) {
	write := func(dir, name string, text []byte) {
		err = errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	write(s.jobFiles(), "reco.sh", []byte(script))
	write(s.jobFiles(), "row.job", fmt.Appendf(nil, rowFile, jobfile.Quote(filepath.Join(s.jobFiles(), "reco.sh")), jobfile.Quote(filepath.Join(s.bin, "crsctl")), s.outputs()))
	write(s.jobFiles(), "misspelt.job", []byte(misspeltFile))
	run, parts := 0, 0
	for _, p := range tourProductions {
		table, first := []byte("run,queue,seconds\n"), run
		for parts += p.part; run < runs*parts/100 && err == nil; run++ {
			table = fmt.Appendf(table, "%s,%s,%.1f\n", runName(run), p.queue, 1+3*rand.Float64())
			raw, _ := simulate(run)
			if run%67 == 17 {
				raw = append(raw, "cut short\n"...)
			}
			if run%499 != 40 {
				write(filepath.Join(s.tape(), "raw"), runName(run)+".daq", raw)
			}
		}
		if run > first {
			write(s.jobFiles(), p.name, table)
			tables = append(tables, filepath.Join(s.jobFiles(), p.name))
		}
	}
	return tables, err
}
