package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// patience bounds every command and wait. It is there to end a hang, not to measure speed.
const patience = 90 * time.Second

type result struct {
	stdout, stderr string
	status         int
}

// try runs a command, ours or one on the installation's PATH, and returns whatever came of it.
func (in *installation) try(name string, args ...string) result {
	in.Helper()
	return in.tryFor(patience, name, args...)
}

func (in *installation) tryFor(limit time.Duration, name string, args ...string) result {
	in.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), limit) // the test's own ends before its clean-up
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := in.command(ctx, name, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, 10*time.Second
	err := cmd.Run()
	if _, exited := err.(*exec.ExitError); err != nil && !exited || ctx.Err() != nil { //nolint:errorlint // Run does not wrap it
		in.Fatalf("%s %q: %v, %v\n%s%s", name, args, err, ctx.Err(), &stdout, &stderr)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (in *installation) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	words := slices.Concat(in.enter, []string{"/bin/sh", "-c", `PATH="$0:$PATH"; exec "$@"`, in.bin, name}, args)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env = in.dir, slices.Concat(os.Environ(), in.env, []string{"CRS_HOME=" + in.home})
	return cmd
}

// background starts a command, which lasts until kill is called or the test ends.
func (in *installation) background(name string, args ...string) (pid int, kill func()) {
	in.Helper()
	cmd := in.command(context.Background(), name, args...)
	in.must(cmd.Start())
	kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // it may have ended by itself
	in.Cleanup(kill)
	return cmd.Process.Pid, kill
}

// run returns the output of a command that must succeed.
func (in *installation) run(name string, args ...string) string {
	in.Helper()
	r := in.try(name, args...)
	if r.status != 0 {
		in.Fatalf("%s %q exited with %d:\n%s%s", name, args, r.status, r.stdout, r.stderr)
	}
	return r.stdout
}

// fails runs a command that must fail.
func (in *installation) fails(name string, args ...string) result {
	in.Helper()
	r := in.try(name, args...)
	if r.status == 0 {
		in.Fatalf("%s %q succeeded:\n%s%s", name, args, r.stdout, r.stderr)
	}
	return r
}

// sh returns the output of a shell script, without its last line break.
func (in *installation) sh(script string) string {
	in.Helper()
	return strings.TrimSuffix(in.run("sh", "-ec", script), "\n")
}

// decode reads what a command has printed with --json.
func decode[T any](in *installation, text string) (value T) {
	in.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		in.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// grep returns the lines that match a regular expression.
func grep(text, pattern string) []string {
	re := regexp.MustCompile(pattern)
	return slices.DeleteFunc(strings.Split(strings.TrimSuffix(text, "\n"), "\n"), func(l string) bool { return !re.MatchString(l) })
}

// ids reads a list of jobs as BNL's scripts do: the first word, less one character.
func ids(listing string) (ids []string) {
	for line := range strings.Lines(listing) {
		word := strings.Fields(line)[0]
		ids = append(ids, word[:len(word)-1])
	}
	return ids
}

// insert submits one job file, and returns the job's id.
func (in *installation) insert(file string) string {
	in.Helper()
	return ids(in.run("crs_insert", file))[0]
}

// create is insert without the submit.
func (in *installation) create(file string) string {
	in.Helper()
	return ids(in.run("crs_job", "-create", file))[0]
}

func (in *installation) state(id string) string {
	in.Helper()
	return strings.Fields(in.run("crs_job", "-stat", id))[1]
}

func (in *installation) long(id string) string {
	in.Helper()
	return in.run("crs_job", "-long", id)
}

func (in *installation) log(id string) string {
	in.Helper()
	return in.run("crs_job", "-log", id)
}

// history returns every state that a job has been in, with spaces between them.
func (in *installation) history(id string) string {
	in.Helper()
	type described struct{ History []struct{ State string } }
	var states []string
	for _, change := range decode[[]described](in, in.run("crs_job", "-long", "--json", id))[0].History {
		states = append(states, change.State)
	}
	return strings.Join(states, " ")
}

// counts is a number of jobs for each state.
type counts map[string]int

// summary reads crs_summary as BNL's scripts do: words 2 and 4 of each line that is no rule or heading.
func (in *installation) summary(selector ...string) counts {
	in.Helper()
	found := counts{}
	for line := range strings.Lines(in.run("crs_summary", selector...)) {
		if !strings.Contains(line, "---") && !strings.Contains(line, "Status") {
			words := strings.Fields(line)
			n, err := strconv.Atoi(words[1])
			in.must(err)
			found[words[3]] = n
		}
	}
	return found
}

// await returns when each job is in a state. It gives up on one that has ended in another.
func (in *installation) await(state string, ids ...string) {
	in.Helper()
	for _, id := range ids {
		in.eventually(fmt.Sprintf("job %s to be %s", id, state), func() (bool, string) {
			in.Helper()
			now := in.state(id)
			if now != state && slices.Contains([]string{"DONE", "ERROR", "HELD", "KILLED"}, now) {
				in.Fatalf("job %s is %s, and will not be %s", id, now, state)
			}
			return now == state, now
		})
	}
}

// finish waits for all jobs, which must end as DONE.
func (in *installation) finish() {
	in.Helper()
	in.run("crs_job", "-wait")
}

// eventually returns when look says that what is awaited has come. Its text is for the failure.
func (in *installation) eventually(awaited string, look func() (come bool, seen string)) {
	in.Helper()
	for start := time.Now(); ; time.Sleep(min(20*time.Millisecond+time.Since(start)/5, 500*time.Millisecond)) {
		if come, seen := look(); come {
			return
		} else if time.Since(start) > patience {
			in.Fatalf("waited in vain for %s, and last saw: %s", awaited, seen)
		}
	}
}

// awaitLine returns when a line of the text that look returns matches a regular expression.
func (in *installation) awaitLine(pattern string, look func() string) {
	in.Helper()
	in.eventually("a line like "+pattern, func() (bool, string) {
		text := look()
		return len(grep(text, pattern)) > 0, text
	})
}
