package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"crs/internal/job"
	"crs/internal/storage/tool"
)

// dcache copies with dccp. That can do nothing else, so the rest goes through dCache's mounted namespace.
type dcache struct {
	files
	dccp string
	env  map[string]string
}

var dcacheAdler32 = regexp.MustCompile(`adler32:([0-9a-f]{8})\b`)

func newDCache(c Config) Store { return dcache{dccp: cmp.Or(c.DCCP, "dccp"), env: c.Env} }

func (d dcache) Stat(ctx context.Context, path string) (Info, error) {
	info, err := d.files.Stat(ctx, path)
	if err != nil {
		return Info{}, err
	}
	if m := dcacheAdler32.FindStringSubmatch(dotCommand(path, "checksums")); m != nil {
		info.Sum.Adler32 = m[1]
	}
	return info, nil
}

// dotCommand reads one of the made-up files in which the namespace describes a
// file. It returns the text in lower case, or nothing where the mount has no such files.
func dotCommand(path, property string) string {
	folder, name := filepath.Split(path)
	text, _ := os.ReadFile(folder + ".(get)(" + name + ")(" + property + ")")
	return strings.ToLower(string(text))
}

func (d dcache) Get(ctx context.Context, path, local string) (job.Sum, error) {
	// dccp has one exit status for every fault; the namespace can tell them apart.
	if err := unix.Access(path, unix.R_OK); err != nil {
		return job.Sum{}, classify(&os.PathError{Op: "read", Path: path, Err: err})
	}
	if _, err := d.files.Stat(ctx, path); err != nil {
		return job.Sum{}, err
	}
	return receive(ctx, local, func(dir string) error { return d.copy(ctx, path, filepath.Join(dir, tool.File)) })
}

func (d dcache) Put(ctx context.Context, local, path string) (job.Sum, error) {
	sum, err := sumFile(ctx, local)
	if err != nil {
		return job.Sum{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return job.Sum{}, classify(err)
	}
	// A file in dCache is written only once.
	if err := d.Remove(ctx, path); err != nil && !errors.Is(err, ErrMissing) {
		return job.Sum{}, err
	}
	err = d.copy(ctx, local, path)
	if err != nil && errors.Is(unix.Access(filepath.Dir(path), unix.W_OK), unix.EACCES) {
		err = classified{err, ErrPermanent}
	}
	return sum, err
}

// copy runs dccp. Both paths are absolute, so it takes neither for an option or a URL.
func (d dcache) copy(ctx context.Context, from, to string) error {
	dccp := toolCommand(d.env, d.dccp, from, to)
	dccp.Merge = true
	_, err := dccp.Run(ctx)
	return err
}

func validateDCache(c Config) error { return validateProgram("dccp", c.DCCP) }

// checkDCache has dccp copy a local file, which takes no server.
func checkDCache(ctx context.Context, c Config) error {
	program := cmp.Or(c.DCCP, "dccp")
	if err := findTool("dccp", program); err != nil {
		return err
	}
	return tool.InScratch("", func(dir string) error {
		file := filepath.Join(dir, "probe")
		if err := os.WriteFile(file, []byte("probe"), 0o600); err != nil {
			return err
		}
		if _, err := newDCache(c).Get(ctx, file, file+".copy"); err != nil {
			return fmt.Errorf("%s could not copy a local file: %w: check that it is dCache's dccp", program, err)
		}
		return nil
	})
}
