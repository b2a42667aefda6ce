package tapesim

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	maxCommand = 3072
	banner     = "**************************************\r\n*** tapesim, a simulated HPSS ***\r\n**************************************\r\n"
	prompt     = "A:/home/tapesim-> "

	exitFailed  = 64
	exitMissing = 72
)

// call is one run of the hsi program, and answer is its outcome.
type (
	call struct {
		Args []string
		Dir  string
	}
	answer struct {
		Stdout, Stderr string
		Exit           int
	}
)

// session carries out one call.
type session struct {
	archive  *archive
	dir      string
	scripted bool // reading commands from a file
	out      []byte
	exit     int
}

func (a *archive) answer(ctx context.Context, c call) answer {
	var admitted, down bool
	a.locked(func() { admitted, down = !a.down && a.connect(), a.down })
	if down {
		return answer{Stderr: "*** hsi: The tape system is down [-50: HPSS_ECONN]\n", Exit: exitFailed}
	}
	if !admitted {
		return answer{Stderr: "*** hsi: Too many connections [-50: HPSS_ECONN]\n", Exit: exitFailed}
	}
	defer a.locked(func() { a.stats.Connections-- })

	s := session{archive: a, dir: c.Dir, out: []byte(banner)}
	args, toStdout := c.Args, false
	for ; len(args) > 0 && (args[0] == "-q" || args[0] == "-P"); args = args[1:] {
		toStdout = toStdout || args[0] == "-P"
	}
	s.run(ctx, []string{strings.Join(args, " ")})
	if toStdout {
		return answer{Stdout: string(s.out), Exit: s.exit}
	}
	return answer{Stderr: string(s.out), Exit: s.exit}
}

func (a *archive) connect() bool {
	if a.stats.Connections >= a.options.Connections {
		a.stats.Refused++
		return false
	}
	a.stats.Connections++
	a.stats.PeakConnections = max(a.stats.PeakConnections, a.stats.Connections)
	return true
}

// run carries out lines of commands, going on after errors.
func (s *session) run(ctx context.Context, lines []string) {
	for len(lines) > 0 && ctx.Err() == nil {
		line := lines[0]
		lines = lines[1:]
		if s.scripted { // the prompt is glued to the lines on both sides of it
			s.out = append(bytes.TrimSuffix(s.out, []byte("\r\n")), prompt...)
		}
		if len(line) > maxCommand {
			s.misuse("the command is longer than %d bytes", maxCommand)
			continue
		}
		if before, marker, ok := strings.Cut(line, "<<"); ok {
			end := slices.Index(lines, strings.TrimSpace(marker))
			if end < 0 {
				s.misuse("no line %q ends the list", marker)
				return
			}
			line, lines = before+" "+strings.Join(lines[:end], " "), lines[end+1:]
		}
		for command := range strings.SplitSeq(line, ";") {
			if words := strings.Fields(command); len(words) > 0 {
				s.execute(ctx, words[0], words[1:])
			}
		}
	}
}

func (s *session) execute(ctx context.Context, verb string, args []string) {
	var flags []string
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		flags = append(flags, args[0])
	}
	form := strings.Join(append([]string{verb}, flags...), " ")
	pair := len(args) >= 3 && args[1] == ":"
	switch {
	case form == "in" && len(args) == 1 && !s.scripted:
		s.script(ctx, args[0])
	case form == "ls -P":
		s.each(verb, args, func(p string) error { return s.list(p, s.placeLine) })
	case form == "ls -U":
		s.each(verb, args, func(p string) error { return s.list(p, s.longLine) })
	case form == "stage -w":
		s.stage(ctx, args)
	case form == "get" && pair && len(args) == 3:
		s.get(ctx, s.clientPath(args[0]), absolute(args[2]))
	case form == "put" && pair && (len(args) == 3 || len(args) == 4 && strings.HasPrefix(args[3], "cos=")):
		s.put(ctx, s.clientPath(args[0]), absolute(args[2]))
	case form == "mkdir -p":
		s.each(verb, args, s.mkdir)
	case (form == "mv" || form == "mv -f") && len(args) == 2:
		s.each(verb, args[:1], func(p string) error { return s.move(p, absolute(args[1])) })
	case form == "delete":
		s.each(verb, args, s.remove)
	default:
		s.misuse("tapesim does not know %q with these arguments", form)
	}
}

func (s *session) script(ctx context.Context, name string) {
	text, err := os.ReadFile(s.clientPath(name))
	if err != nil {
		s.fail("in", name, err)
		return
	}
	s.scripted = true
	s.run(ctx, strings.Split(string(text), "\n"))
	s.scripted = false
}

// each applies a command to each of its paths, with the archive locked.
func (s *session) each(verb string, paths []string, apply func(path string) error) {
	s.archive.locked(func() {
		for _, p := range paths {
			if err := apply(absolute(p)); err != nil {
				s.fail(verb, absolute(p), err)
			}
		}
	})
}

func (s *session) printf(format string, args ...any) { s.out = fmt.Appendf(s.out, format, args...) }

func (s *session) misuse(format string, args ...any) {
	s.printf("*** hsi: "+format+"\r\n", args...)
	s.exit = exitFailed
}

// hpssErrors words the errors of the real folder as HPSS would. Any other is an I/O error.
var hpssErrors = map[syscall.Errno]string{
	syscall.ENOENT:  "No such file or directory [-2: HPSS_ENOENT]",
	syscall.EACCES:  "Permission denied [-13: HPSS_EACCES]",
	syscall.ENOTDIR: "Not a directory [-20: HPSS_ENOTDIR]",
	syscall.EISDIR:  "Is a directory [-21: HPSS_EISDIR]",
	syscall.ENOSPC:  "No space left on device [-28: HPSS_ENOSPACE]",
}

func (s *session) fail(verb, path string, err error) {
	errno, _ := errors.AsType[syscall.Errno](err)
	s.printf("*** %s: %s\r\n    %s\r\n", verb, cmp.Or(hpssErrors[errno], "I/O error [-5: HPSS_EIO]"), path)
	s.exit = exitFailed
	if errno == syscall.ENOENT {
		s.exit = exitMissing
	}
}

// absolute cleans an HPSS path. The home folder is the root.
func absolute(name string) string { return path.Join("/", name) }

func (s *session) clientPath(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}
