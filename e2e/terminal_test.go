package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestCompletion(t *testing.T) {
	on(t, func(in *installation) {
		in.run("crs_qedit", "add", "highest", "4")
		in.run("crs_prod", "create", "reco", in.write("template", "[exec-0]\nexec = /bin/true\n"), in.write("table", "run\n1\n"), "-hold")
		// complete asks as the shells' scripts do. The last word of the answer is 4 for no file names, and 0 for them.
		complete := func(line string) string {
			words := strings.Split(line, " ")
			return strings.Join(strings.Fields(in.run(words[0], append([]string{"__completeNoDesc"}, words[1:]...)...)), " ")
		}
		for line, want := range map[string]string{
			"crs_job -stat -s H":           "HELD HALTED :4",
			"crs_job -stat -s held,er":     "held,error :4",
			"crs_job -state=RU":            "RUNNING :4",
			"crs_job -s=RU":                "RUNNING :4",
			"crs_job -sta":                 "-stat -state -stale :4",
			"crs_job --prod":               "--production :4",
			"crs_job -stat -queue hi":      "high highest :4",
			"crs_job -stat -code 5":        "50 :4",
			"crs_job -stat -name ":         ":4",
			"crs_job -insert ":             ":0",
			"crs_summary -production ":     "reco :4",
			"crs_insert -wait a ":          ":0",
			"crs_qedit pause l":            "low :4",
			"crs_qedit set low ":           ":4",
			"crs_qedit add ":               ":4",
			"crs_prod go ":                 "reco :4",
			"crs_prod go reco ":            ":4",
			"crs_prod add reco ":           ":0",
			"crs_prod status reco -s REC":  "RECORDED :4",
			"crs_prod redo reco -f -every": "-everyone :4",
			"crsctl submitd rest":          "restart :4",
			"crsctl stop lo":               "logserver :4",
		} {
			equal(in, line, complete(line), want)
		}
		in.write("crs/crs.toml", "broken")
		equal(in, "without an installation", complete("crs_job -queue "), ":4")
	}, embedded)
}

// watch starts crs_summary -watch, and returns a function that interrupts it.
func (in *installation) watch(out *os.File, args ...string) (pid int, interrupt func()) {
	cmd := in.command(context.Background(), "crs_summary", append([]string{"-watch", "-interval", "100ms"}, args...)...)
	cmd.Stdout, cmd.Env = out, append(cmd.Env, "TERM=xterm")
	in.must(cmd.Start())
	in.must(out.Close())
	return cmd.Process.Pid, func() {
		in.must(cmd.Process.Signal(os.Interrupt))
		in.must(cmd.Wait())
	}
}

func TestWatchWithoutATerminal(t *testing.T) {
	on(t, func(in *installation) {
		id := in.create(in.job("a", "true"))
		var want []string
		for _, options := range [][]string{nil, {"-json"}} {
			out, err := os.Create(in.path(fmt.Sprint("out", len(options))))
			in.must(err)
			_, interrupt := in.watch(out, options...)
			defer interrupt()
			in.awaitLine("CREATED", func() string { return in.read(out.Name()) })
		}
		want = append(want, in.run("crs_summary"))
		in.run("crs_job", "-submit", id)
		want = append(want, in.run("crs_summary"))
		for file, text := range map[string]string{"out0": strings.Join(want, ""), "out1": lines(`{"CREATED":1}`, `{"QUEUED":1}`)} {
			in.awaitLine("QUEUED", func() string { return in.read(file) })
			in.holds(file, text)
		}
		equal(in, "-interval alone", in.fails("crs_summary", "-interval", "1s").status, 2)
	}, embedded)
}

func TestWatchOnATerminal(t *testing.T) {
	on(t, func(in *installation) {
		in.insert(in.job("a", "true"))
		screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
		in.must(err)
		defer screen.Close()
		fd := int(screen.Fd())
		in.must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
		n, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
		in.must(err)
		terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
		in.must(err)
		record, err := os.Create(in.path("screen"))
		in.must(err)
		defer record.Close()
		go func() { _, _ = io.Copy(record, screen) }() // it ends with an error when the program does
		drawn := func() string { return strings.NewReplacer("\r", "", "\x1b[2K", "").Replace(in.read("screen")) }

		pid, interrupt := in.watch(terminal)
		defer interrupt()
		for _, line := range []string{"0 of 1 DONE$", "^! submitd does not answer", "^QUEUED +1  #{60}$", "^default +1 +0$"} {
			in.awaitLine(line, drawn)
		}
		in.must(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 6, Col: 30}))
		in.must(syscall.Kill(pid, syscall.SIGWINCH))
		for _, line := range []string{"^! submitd does not answer on t$", "^QUEUED +1  #{10}$", `^\(5 more lines\)$`} {
			in.awaitLine(line, drawn)
		}
		in.start()
		in.awaitLine("1 of 1 DONE$", drawn)
	}, embedded)
}
