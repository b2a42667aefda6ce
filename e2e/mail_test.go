package e2e

import (
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"os"
	"strings"
	"testing"

	"crs/internal/testbed"
)

// mailbox returns a program that keeps each message, and refuses those for nobody@ while the file "refuse" exists.
func (in *installation) mailbox(settings ...string) string {
	in.configure(append(settings, "mail.from = 'crs@example.org'", "mail.domain = 'example.org'", "mail.first_interval = '200ms'", "mail.longest_interval = '400ms'")...)
	in.must(os.Mkdir(in.path("mail"), 0o700))
	return in.path(in.write("deliver", lines("#!/bin/sh", "cd "+in.dir, `cat >new.$$; echo "$@" >>arguments; echo 'only a warning' >&2`,
		"if [ -e refuse ] && grep -q '^To:.*nobody@' new.$$; then exit 67; fi", "mv new.$$ mail/")))
}

// mailTo returns the subjects and texts of the messages for an address.
func (in *installation) mailTo(address string) func() string {
	return func() (all string) {
		for _, name := range in.list("mail") {
			m, err := mail.ReadMessage(strings.NewReader(in.read("mail/" + name)))
			in.must(err)
			subject, err := new(mime.WordDecoder).DecodeHeader(m.Header.Get("Subject"))
			in.must(err)
			body, err := io.ReadAll(quotedprintable.NewReader(m.Body))
			in.must(err)
			if m.Header.Get("To") == "<"+address+">" {
				all += lines(subject, strings.ReplaceAll(string(body), "\r", ""))
			}
		}
		return all
	}
}

func (in *installation) troubles() string { return in.try("crsctl", "status").stdout }

func TestMailBySMTP(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		server := testbed.SMTP(in.T, "crs", "open sesame", in.mailbox())
		in.configure(fmt.Sprintf("mail.smtp = %q", server), "mail.tls = 'none'", "mail.user = 'crs'",
			fmt.Sprintf("mail.password_file = %q", in.path(in.write("password", "wrong\n"))), "mail.addresses.alice = 'a.smith@example.org'")
		in.shows(in.try("crsctl", "doctor").stdout, "^fail +mail ")
		in.write("refuse", "")
		in.start()
		alice := in.as("alice")
		alice.insert(in.job("good", "true", "[main]", "name = Zoë's run", "auto_remove = true"))
		in.await("ERROR", alice.insert(in.job("bad", "exit 7", "[main]", "notify = nobody, shift@example.org")))
		in.awaitLine("send mail", in.troubles)

		in.stop() // the notices outlast submitd, and their jobs
		alice.run("crs_job", "-destroy", "2")
		in.write("password", "open sesame\r\n")
		in.start()
		in.awaitLine(`^CRS: job 1 \(Zoë's run\) is done$`, in.mailTo("a.smith@example.org"))
		in.awaitLine("^1 with code 50: exec-0 exited with status 7$", in.mailTo("shift@example.org"))
		in.awaitLine("to nobody: ", in.troubles)
		in.must(os.Remove(in.path("refuse")))
		in.awaitLine("crs_job -log 2$", in.mailTo("nobody@example.org"))
		in.eventually("the trouble's end", func() (bool, string) { text := in.troubles(); return !strings.Contains(text, "send mail"), text })
		equal(in, "messages", len(in.list("mail")), 3)
		in.shows(in.try("crsctl", "doctor").stdout, "^ok +mail ")
	})
}

func TestMailOfStallsBySendmail(t *testing.T) {
	on(t, func(in *installation) {
		in.configure(fmt.Sprintf("mail.sendmail = [%q]", in.mailbox("mail.stall_after = '1s'", "mail.events = ['stalled']", "farm.slots = 1")))
		in.start()
		gate := in.gate("silent")
		in.await("RUNNING", in.as("alice").insert(in.job("silent", gate.wait)))
		in.as("bob").run("crs_insert", in.job("second", "true"), in.job("third", "true"))
		in.awaitLine("its log has not grown for 1s$", in.mailTo("alice@example.org"))
		in.awaitLine("nothing has started for 1s; it is the first of 2 that bob has waiting$", in.mailTo("bob@example.org"))
		gate.open()
		in.finish()
		in.lacks(in.mailTo("alice@example.org")(), "is done")
		equal(in, "arguments", len(grep(in.read("arguments"), "^-oi -t$")), len(grep(in.read("arguments"), ".")))
	}, embedded)
}

func TestMailServerThatHangsStallsNothing(t *testing.T) {
	on(t, func(in *installation) {
		server, err := net.Listen("tcp", "127.0.0.1:0")
		in.must(err)
		defer server.Close()
		called := make(chan net.Conn, 1)
		go func() {
			if conn, err := server.Accept(); err == nil {
				called <- conn
			}
		}()
		in.mailbox(fmt.Sprintf("mail.smtp = %q", server.Addr()), "mail.timeout = '1h'")
		in.start()
		in.insert(in.job("first", "true"))
		in.eventually("a call to the server", func() (bool, string) { return len(called) > 0, "none" })
		conn := <-called
		defer conn.Close()
		in.await("DONE", in.insert(in.job("second", "true")))
		in.stop()
	}, embedded)
}
