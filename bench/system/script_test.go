package system

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

// scriptVar names the socket of a Script. The test binary has it when it is called as one of the tools.
const scriptVar = "CRS_BENCH_SCRIPT"

var scriptedTools = []string{"condor_config_val", "condor_status", "condor_submit", "condor_release", "condor_q", "stage"}

// beTool passes this process's command line and input to the Script, and prints its answer.
func beTool(socket string) error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	client, err := rpc.Dial("unix", socket)
	if err != nil {
		return err
	}
	var answer string
	err = client.Call("Script.Answer", Call{filepath.Base(os.Args[0]), os.Args[len(os.Args)-1], string(input)}, &answer)
	fmt.Print(answer)
	return err
}

// Call is one run of a tool.
type Call struct{ Tool, LastArg, Input string }

// Script stands in for HTCondor and a tape system, behind their tools, and is never the slower side:
// a released attempt starts at once and runs until finish ends it, and a file is on disk at the first poll.
type Script struct {
	s      *site
	cores  int
	events *os.File

	mu       sync.Mutex
	clusters int
	parked   []scripted
	running  []scripted // the oldest first
	started  int
	submitAt time.Time // of the first submit since it was last cleared
}

type scripted struct {
	ClusterID, ProcID, JobStatus, HoldReasonCode int
	RemoteHost                                   string
	attempt                                      job.Attempt
}

// script gives a site a Script for its farm, and for the tapes of HPSS.
func (s *site) script(cores int) *Script {
	tools, socket := filepath.Join(s.dir, "tools"), filepath.Join(s.TempDir(), "s")
	self, err := os.Executable()
	s.must(err)
	s.must(os.Mkdir(tools, 0o700))
	for _, tool := range scriptedTools {
		s.must(os.Symlink(self, filepath.Join(tools, tool)))
	}
	s.env = append(s.env, scriptVar+"="+socket, "PATH="+tools+":"+os.Getenv("PATH"))
	settings, err := os.ReadFile(s.home().Config())
	s.must(err)
	s.write("crs/crs.toml", fmt.Sprintf("%s\nfarm.backend = 'condor'\nfarm.slots = %d\nstore.HPSS.hsi = '/bin/false'\n"+
		"store.HPSS.staging = {kind = 'command', command = [%q]}\n", settings, cores, filepath.Join(tools, "stage")))

	s.write("crs/farm/events.log", "")
	f := &Script{s: s, cores: cores}
	f.events, err = os.OpenFile(filepath.Join(s.home().Farm(), "events.log"), os.O_WRONLY|os.O_APPEND, 0)
	s.must(err)
	listener, err := net.Listen("unix", socket)
	s.must(err)
	server := rpc.NewServer()
	s.must(server.Register(f))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go server.ServeConn(conn)
		}
	}()
	s.Cleanup(func() { _, _ = listener.Close(), f.events.Close() })
	return f
}

const coresPerMachine = 50

func (f *Script) machines() int { return (f.cores + coresPerMachine - 1) / coresPerMachine }

// Answer does what a tool would.
func (f *Script) Answer(c Call, answer *string) (err error) {
	var out strings.Builder
	defer func() { *answer = out.String() }()
	if c.Tool == "stage" {
		return stage(&out, c.LastArg, c.Input)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch c.Tool {
	case "condor_status":
		for i := range f.machines() {
			fmt.Fprintf(&out, "%d 0 200000 1000000 0 node%d\n", coresPerMachine, i)
		}
	case "condor_q":
		return json.NewEncoder(&out).Encode(slices.Concat(f.running, f.parked))
	case "condor_submit":
		return f.submit(&out, c.Input)
	case "condor_release":
		return f.release(c.LastArg)
	}
	return nil
}

func (f *Script) submit(out io.Writer, file string) error {
	if f.clusters++; f.submitAt.IsZero() {
		f.submitAt = time.Now()
	}
	_, rows, _ := strings.Cut(strings.TrimSuffix(file, ")\n"), " from (\n")
	procs := 0
	for row := range strings.Lines(rows) {
		j := scripted{ClusterID: f.clusters, ProcID: procs, JobStatus: 5, HoldReasonCode: 15}
		if _, err := fmt.Sscanf(row, "%d.%d ", &j.attempt.Job, &j.attempt.N); err != nil {
			return err
		}
		f.parked, procs = append(f.parked, j), procs+1
	}
	_, err := fmt.Fprintf(out, "%d.0 - %[1]d.%d\n", f.clusters, procs-1)
	return err
}

// release starts the clusters that a constraint names.
func (f *Script) release(constraint string) error {
	var events []byte
	f.parked = slices.DeleteFunc(f.parked, func(j scripted) bool {
		if !strings.Contains(constraint, fmt.Sprintf("ClusterId == %d ", j.ClusterID)) {
			return false
		}
		j.JobStatus, j.HoldReasonCode, j.RemoteHost = 2, 0, fmt.Sprint("slot1@node", f.started%f.machines())
		f.running, f.started = append(f.running, j), f.started+1
		events = j.event(events, 1, "Job executing\n\tSlotName: "+j.RemoteHost)
		return true
	})
	_, err := f.events.Write(events)
	return err
}

func (j scripted) event(log []byte, code int, text string) []byte {
	return fmt.Appendf(log, "%03d (%03d.%03d.000) %s %s\n...\n", code, j.ClusterID, j.ProcID, time.Now().Format(time.DateTime), text)
}

// state returns the attempts that run, and when the first submit was since the last call.
func (f *Script) state() (running []scripted, submitAt time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	submitAt, f.submitAt = f.submitAt, time.Time{}
	return slices.Clip(f.running), submitAt
}

// steps is what an attempt's runner reports, up to its nth step.
func (j scripted) steps(n int) (steps []job.Progress) {
	_, machine, _ := strings.Cut(j.RemoteHost, "@")
	for i, state := range []job.State{job.Importing, job.Running, job.Exporting}[:n] {
		at := time.Now().Add(time.Duration(i-n) * time.Millisecond)
		steps = append(steps, job.Progress{Attempt: j.attempt, State: state, Machine: machine, At: at})
	}
	return steps
}

// finish ends up to n of the oldest attempts, with the result and the log of a success, and counts them.
func (f *Script) finish(n int) int {
	f.mu.Lock()
	ending := f.running[:min(n, len(f.running))]
	f.mu.Unlock()
	var events []byte
	for _, j := range ending {
		file := []job.FileResult{{State: job.FileDone, Sum: job.Sum{Size: 1 << 30, Adler32: "0a1b2c3d"}}}
		steps := j.steps(3)
		result, err := json.Marshal(spool.Result{
			Attempt: j.attempt, Machine: steps[0].Machine, State: job.Done, Steps: steps, Inputs: file, Outputs: slices.Repeat(file, 3),
		})
		f.s.must(err)
		dir := spool.Spool(f.s.home().Spool()).Dir(j.attempt)
		f.s.must(os.WriteFile(filepath.Join(dir, spool.ResultFile), result, 0o600))
		f.s.must(os.WriteFile(filepath.Join(dir, spool.LogFile), []byte(strings.Repeat(logLine, 20)), 0o600))
		events = j.event(events, 5, "Job terminated.\n\t(1) Normal termination (return value 0)")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running = f.running[len(ending):]
	_, err := f.events.Write(events)
	f.s.must(err)
	return len(ending)
}

// stage answers as a staging command. The number in a file's name is its place, with 3,000 on a tape.
func stage(out io.Writer, verb, input string) error {
	for line := range strings.Lines(input) {
		path, _, _ := strings.Cut(strings.TrimSpace(line), "\t")
		switch verb {
		case "locate":
			var n int
			if _, err := fmt.Sscanf(filepath.Base(path), "st_physics_%d.", &n); err != nil {
				return err
			}
			fmt.Fprintf(out, "%s\ttape\ttape=T%05d\tposition=%d\tsize=4000000000\n", path, n/3000, n%3000+1)
		case "request":
			fmt.Fprintf(out, "%s\th\n", path)
		case "poll":
			fmt.Fprintf(out, "%s\tdisk\n", path)
		}
	}
	return nil
}
