package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"crs/internal/hsi"
)

// The client does not echo its input, so a harmless command with a reply code
// of its own goes between the others, to show which replies belong to which.
const (
	ftpDivider     = "quote SYST"
	ftpDividerCode = "215"
)

var (
	ftpReply   = regexp.MustCompile(`(?m)^(?:p?ftp> *)*([1-5]\d\d[ -].*)$`)
	hpssNumber = regexp.MustCompile(`HPSS Error: *(-\d+)`)
	ftpMissing = regexp.MustCompile(`(?im)^55\d.*(no such file|could not stat|could not get file size|file not found)`)
	ftpRefused = regexp.MustCompile(`(?im)^(50[0-4]|553|55\d.*(permission denied|not a directory|failed to open))`)
)

var errPlainFTP = errors.New("the FTP client knows no pget or pput: set plain_ftp = true in this store's table in crs.toml")

// answer is the server's replies to one command.
type answer struct {
	command string
	replies []string
}

// session runs commands about the file name in binary mode, and returns an
// answer to each. The client's exit status says nothing about them.
func (s pftp) session(ctx context.Context, dir, name string, commands ...string) ([]answer, error) {
	if err := hsi.CheckPath(name); err != nil {
		return nil, classified{err, ErrPermanent}
	}
	commands = append([]string{"binary"}, commands...)
	client := s.client
	client.Dir, client.Merge = dir, true
	for _, command := range append(commands, "quit") {
		client.Input += ftpDivider + "\n" + command + "\n"
	}
	output, err := client.Run(ctx)
	if ctx.Err() != nil {
		return nil, err
	}

	if s.get == "pget" && strings.Contains(output, "?Invalid command") {
		return nil, classified{errPlainFTP, ErrPermanent}
	}

	answers := make([]answer, 1)
	for _, m := range ftpReply.FindAllStringSubmatch(strings.ReplaceAll(output, "\r", "\n"), -1) {
		if last := &answers[len(answers)-1]; strings.HasPrefix(m[1], ftpDividerCode+" ") {
			answers = append(answers, answer{})
		} else {
			last.replies = append(last.replies, m[1])
		}
	}
	// Around those that we want stand the login's and the farewell.
	if len(answers) < len(commands)+2 {
		said := fmt.Errorf("%q", strings.TrimSpace(output[max(0, len(output)-300):]))
		return nil, fmt.Errorf("pftp did not log in, lost its connection or lacks -v: %w", cmp.Or(err, said))
	}
	answers = answers[len(answers)-1-len(commands) : len(answers)-1]
	for i, command := range commands {
		answers[i].command = command
	}
	return answers[1:], answers[0].require("200")
}

// last returns the reply that settled the command.
func (a answer) last() string {
	if len(a.replies) == 0 {
		return ""
	}
	return a.replies[len(a.replies)-1]
}

// require returns an error of the right class unless the command ended with the given code.
func (a answer) require(code string) error {
	if strings.HasPrefix(a.last(), code) {
		return nil
	}
	text := strings.Join(a.replies, "\n")
	err := fmt.Errorf("pftp: %s: %q", a.command, cmp.Or(text, "no reply"))
	if m := hpssNumber.FindStringSubmatch(text); m != nil {
		return classifyHPSS(err, hsi.Kind(m[1]))
	}
	switch {
	case ftpMissing.MatchString(text):
		return classified{err, ErrMissing}
	case ftpRefused.MatchString(a.last()):
		return classified{err, ErrPermanent}
	}
	return err
}

// classifyHPSS gives err the class that corresponds to one of package hsi.
func classifyHPSS(err, kind error) error {
	switch {
	case errors.Is(kind, hsi.ErrMissing):
		return classified{err, ErrMissing}
	case errors.Is(kind, hsi.ErrRefused):
		return classified{err, ErrPermanent}
	}
	return err
}
