package storage

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"crs/internal/job"
	"crs/internal/storage/tool"
)

// commands is a store reached through a site's own commands.
type commands struct {
	config Config
	patterns
}

// operands are the values of a command's placeholders. All are full paths, so none can pass for an option.
type operands struct{ path, local, to string }

// strip takes the operands out of a text.
func (o operands) strip(text string) string {
	for _, operand := range []string{o.local, o.path, o.to} {
		text = strings.ReplaceAll(text, operand, "")
	}
	return text
}

var adler32Word = regexp.MustCompile(`(?i)\b[0-9a-f]{8}\b`)

func newCommands(c Config) Store {
	p, _ := c.Patterns.compile() // Open has validated them
	return commands{c, p}
}

func (s commands) Stat(ctx context.Context, name string) (Info, error) {
	size, err := s.sizeOf(ctx, name)
	if err != nil || s.config.Checksum == nil {
		return Info{Sum: job.Sum{Size: size}}, err
	}
	output, err := s.run(ctx, s.config.Checksum, operands{path: name})
	if err != nil {
		return Info{}, err
	}
	words := adler32Word.FindAllString(output, 2)
	if len(words) != 1 {
		return Info{}, fmt.Errorf("the checksum command said %.200q of %s: have it print one Adler-32 as 8 hex digits", output, name)
	}
	return Info{Sum: job.Sum{Size: size, Adler32: strings.ToLower(words[0])}}, nil
}

func (s commands) sizeOf(ctx context.Context, name string) (int64, error) {
	output, err := s.run(ctx, s.config.Stat, operands{path: name})
	if err != nil {
		return 0, err
	}
	if matches(s.folder, output) {
		return 0, folderError(name)
	}
	m := s.size.FindStringSubmatch(output)
	if m == nil {
		return 0, fmt.Errorf("the stat command said %.200q of %s: set patterns.size to find the size in that", output, name)
	}
	return strconv.ParseInt(m[1], 10, 64)
}

func (s commands) Get(ctx context.Context, name, local string) (job.Sum, error) {
	return receive(ctx, local, func(dir string) error {
		_, err := s.run(ctx, s.config.Get, operands{path: name, local: filepath.Join(dir, tool.File)})
		return err
	})
}

func (s commands) Put(ctx context.Context, local, name string) (job.Sum, error) {
	local, err := filepath.Abs(local)
	if err != nil {
		return job.Sum{}, err
	}
	sum, err := sumFile(ctx, local)
	if err == nil && s.config.Mkdir != nil {
		_, err = s.run(ctx, s.config.Mkdir, operands{path: path.Dir(name)})
	}
	if err == nil {
		_, err = s.run(ctx, s.config.Put, operands{path: name, local: local})
	}
	return sum, err
}

func (s commands) Rename(ctx context.Context, from, to string, replace bool) error {
	if err := checkTarget(ctx, s, to, replace); err != nil {
		return err
	}
	_, err := s.run(ctx, s.config.Rename, operands{path: from, to: to})
	return err
}

func (s commands) Remove(ctx context.Context, name string) error {
	_, err := s.run(ctx, s.config.Remove, operands{path: name})
	return err
}

func (commands) Close() error { return nil }

// run returns a command's output. Tools repeat the paths that they are given,
// so those are taken out of whatever a pattern will see.
func (s commands) run(ctx context.Context, template []string, o operands) (string, error) {
	if err := s.checkPath(o.path); err != nil {
		return "", classified{err, ErrPermanent}
	}
	fill := strings.NewReplacer("{path}", o.path, "{local}", o.local, "{to}", o.to)
	args := make([]string, len(template))
	for i, arg := range template {
		args[i] = fill.Replace(arg)
	}

	output, err := toolCommand(s.config.Env, args...).Run(ctx)
	if failure, ok := errors.AsType[*tool.Failure](err); ok {
		err = fmt.Errorf("%s: %w", o.path, err)
		switch text := fmt.Sprint(failure.Status, ": ", o.strip(failure.Said)); {
		case matches(s.permanent, text):
			err = classified{err, ErrPermanent}
		case matches(s.missing, text):
			err = classified{err, ErrMissing}
		}
	}
	return o.strip(output), err
}
