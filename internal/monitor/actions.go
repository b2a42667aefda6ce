package monitor

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"crs/jobfile"
)

const (
	maxActions = 100      // that are remembered; a new one is refused while the oldest of these goes on
	maxOutput  = 64 << 10 // bytes that are kept of one
	// actionPatience is how long the answer waits for an action to end. A halt can take minutes.
	actionPatience = time.Second
)

// action is the commands that one press of a button runs. It carries on if the browser leaves.
type action struct {
	*server
	user string
	done chan struct{}

	mu sync.Mutex
	outcome
}

// outcome is how far an action has come.
type outcome struct {
	Output        string // each command, and what it printed
	Ended, Failed bool
}

// actions has the latest ones by number.
type actions struct {
	mu     sync.Mutex
	last   int
	recent map[int]*action
}

func (all *actions) add(a *action) (n int, _ error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.recent == nil {
		all.recent = map[int]*action{}
	}
	if oldest := all.recent[all.last+1-maxActions]; oldest != nil && !oldest.soFar().Ended {
		return 0, refuse(http.StatusTooManyRequests, "Nothing was changed: too many actions are under way. Try again when they have ended.")
	}
	all.last++
	delete(all.recent, all.last-maxActions)
	all.recent[all.last] = a
	return all.last, nil
}

// act starts an action, and sends the browser to its outcome.
func (v *visit) act(do func(*action) error) error {
	a := &action{server: v.server, user: v.User, done: make(chan struct{})}
	n, err := v.actions.add(a)
	if err != nil {
		return err
	}
	v.work.Go(func() { a.end(do(a)) })
	select {
	case <-a.done:
	case <-time.After(actionPatience):
	}
	http.Redirect(v.w, v.r, fmt.Sprint(v.Base, "actions/", n), http.StatusSeeOther)
	return nil
}

// run starts an action of these commands.
func (v *visit) run(commands ...[]string) error {
	return v.act(func(a *action) (err error) {
		for _, words := range commands {
			err = errors.Join(err, a.run(words...))
		}
		return err
	})
}

func (a *action) run(words ...string) error {
	line := commandLine(words)
	a.log.WithField("user", a.user).Infof("running %q", line)
	fmt.Fprintln(a, "$", line)
	cmd := a.command(a.ctx, words...)
	if cmd.Stdout, cmd.Stderr = a, a; a.user != "" {
		cmd.Env = append(cmd.Env, "CRS_USER="+a.user)
	}
	return cmd.Run()
}

func (a *action) end(err error) {
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || !exit.Exited()) {
		fmt.Fprintln(a, err) // a command that exits has said why
	}
	a.actedAt.Store(time.Now().UnixNano())
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Ended, a.Failed = true, err != nil
	close(a.done)
}

func (a *action) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch room := maxOutput - len(a.Output); {
	case len(p) < room:
		a.Output += string(p)
	case room > 0:
		a.Output += string(p[:room]) + "\n… and more, which is not kept\n"
	}
	return len(p), nil
}

func (a *action) soFar() outcome {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.outcome
}

var plainWord = regexp.MustCompile(`^[\w./:,=+-]+$`)

// commandLine shows words as they would be typed into a shell.
func commandLine(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range quoted {
		if !plainWord.MatchString(word) {
			quoted[i] = jobfile.Quote(word)
		}
	}
	return strings.Join(quoted, " ")
}

func actionPage(v *visit) error {
	n, _ := strconv.Atoi(v.r.PathValue("n")) // there is no action 0
	v.actions.mu.Lock()
	a := v.actions.recent[n]
	v.actions.mu.Unlock()
	if a == nil {
		return refuse(http.StatusNotFound, "The monitor does not remember this action; logs/monitor.log lists them all.")
	}
	return render(v, "action", "Action", a.soFar())
}
