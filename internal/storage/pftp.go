package storage

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"crs/internal/job"
	"crs/internal/storage/tool"
)

// pftp is HPSS through its FTP client, with one session for each call.
type pftp struct {
	client   tool.Command
	get, put string // the client's words for them
	cos      int
}

func newPFTP(c Config) pftp {
	s := pftp{client: toolCommand(c.Env, c.PFTP...), get: "pget", put: "pput", cos: c.COS}
	if c.PlainFTP {
		s.get, s.put = "get", "put"
	}
	return s
}

func (s pftp) Stat(ctx context.Context, name string) (Info, error) {
	size, _, err := s.withFile(ctx, "", name)
	return Info{Sum: job.Sum{Size: size}}, err
}

func (s pftp) Get(ctx context.Context, name, local string) (job.Sum, error) {
	var size int64
	sum, err := receive(ctx, local, func(dir string) (err error) {
		var answers []answer
		if size, answers, err = s.withFile(ctx, dir, name, s.get+" "+name+" "+tool.File); err != nil {
			return err
		}
		return answers[0].require("226")
	})
	if err == nil && sum.Size != size {
		return job.Sum{}, fmt.Errorf("pftp delivered %d of the %d bytes of %s", sum.Size, size, name)
	}
	return sum, err
}

func (s pftp) Put(ctx context.Context, local, name string) (job.Sum, error) {
	sum, err := sumFile(ctx, local)
	if err != nil {
		return job.Sum{}, err
	}
	var commands []string
	for folder := path.Dir(name); path.IsAbs(folder) && folder != "/"; folder = path.Dir(folder) {
		commands = slices.Insert(commands, 0, "mkdir "+folder) // fails if it is there
	}
	if s.cos != 0 {
		commands = append(commands, fmt.Sprint("quote site setcos ", s.cos))
	}
	commands = append(commands, s.put+" "+tool.File+" "+name, "quote SIZE "+name)
	return sum, tool.Send(local, func(dir string) error {
		answers, err := s.session(ctx, dir, name, commands...)
		if err != nil {
			return err
		}
		slices.Reverse(answers)
		if s.cos != 0 {
			if err := answers[2].require("2"); err != nil {
				return fmt.Errorf("%w: check this store's cos", err)
			}
		}
		if err := answers[1].require("226"); err != nil {
			return err
		}
		if size, err := answers[0].size(); err != nil || size != sum.Size {
			return fmt.Errorf("pftp sent %d bytes to %s, but HPSS then said %q", sum.Size, name, answers[0].last())
		}
		return nil
	})
}

func (s pftp) Rename(ctx context.Context, from, to string, replace bool) error {
	if err := checkTarget(ctx, s, to, replace); err != nil {
		return err
	}
	return s.change(ctx, from, "rename "+from+" "+to)
}

func (s pftp) Remove(ctx context.Context, name string) error {
	return s.change(ctx, name, "delete "+name)
}

func (pftp) Close() error { return nil }

func (s pftp) change(ctx context.Context, name, command string) error {
	_, answers, err := s.withFile(ctx, "", name, command)
	if err != nil {
		return err
	}
	return answers[0].require("250")
}

// withFile runs commands after asking for a file's size, the answer to which
// best tells a missing file from other faults.
func (s pftp) withFile(ctx context.Context, dir, name string, commands ...string) (int64, []answer, error) {
	answers, err := s.session(ctx, dir, name, append([]string{"quote CWD " + name, "quote SIZE " + name}, commands...)...)
	if err != nil {
		return 0, nil, err
	}
	if answers[0].require("250") == nil {
		return 0, nil, folderError(name)
	}
	size, err := answers[1].size()
	return size, answers[2:], err
}

// size reads the answer to SIZE.
func (a answer) size() (int64, error) {
	if err := a.require("213"); err != nil {
		return 0, err
	}
	return strconv.ParseInt(strings.TrimSpace(a.last()[3:]), 10, 64)
}
