package hsi

import (
	"context"
	"errors"
	"path"
)

var errUnanswered = errors.New("hsi did not list the file")

// Stat returns the size of one file, and whether it is cached.
func (c Client) Stat(ctx context.Context, name string) (File, error) {
	if err := refuseUnsafe(name); err != nil {
		return File{}, err
	}
	r, err := c.run(ctx, "", "ls -U "+path.Clean(name))
	files, err := r.files([]string{name}, err)
	if err != nil {
		return File{}, err
	}
	return files[0], files[0].Err
}

// List is Stat for each path, in order. An error means that HPSS could not be asked.
func (c Client) List(ctx context.Context, paths []string) ([]File, error) {
	return c.list(ctx, paths, commands("ls -U", paths))
}

// Locate is List with each file's place on tape.
func (c Client) Locate(ctx context.Context, paths []string) ([]File, error) {
	return c.list(ctx, paths, append(commands("ls -P", paths), commands("ls -U", paths)...))
}

func (c Client) list(ctx context.Context, paths, script []string) ([]File, error) {
	if len(script) == 0 {
		return report{}.files(paths, nil)
	}
	r, err := c.runScript(ctx, script)
	return r.files(paths, err)
}

// commands spreads the safe paths over as few commands as hsi's limit allows.
func commands(verb string, paths []string) []string {
	var lines []string
	line := []byte(verb)
	for _, p := range paths {
		if CheckPath(p) != nil {
			continue
		}
		if len(line)+1+len(p) >= maxCommand {
			lines = append(lines, string(line))
			line = line[:len(verb)]
		}
		line = append(append(line, ' '), path.Clean(p)...)
	}
	if len(line) > len(verb) {
		lines = append(lines, string(line))
	}
	return lines
}

// files judges each path. It returns the session's failure only if that left
// a path unanswered, or if nothing was learnt of any.
func (r report) files(paths []string, failure error) ([]File, error) {
	namesakes := map[string]int{}
	for _, p := range paths {
		namesakes[path.Base(p)]++
	}
	files := make([]File, len(paths))
	learnt := false
	for i, p := range paths {
		f := r.file(p, namesakes[path.Base(p)] == 1)
		if failure != nil && errors.Is(f.Err, errUnanswered) {
			return nil, failure
		}
		learnt = learnt || f.Err == nil || Lasting(f.Err)
		files[i] = f
	}
	if failure != nil && !learnt {
		return nil, failure
	}
	return files, nil
}

// file judges one path. A name listed without its folder counts only if no other path ends in it.
func (r report) file(name string, unique bool) File {
	if err := refuseUnsafe(name); err != nil {
		return File{Err: err}
	}
	name = path.Clean(name)
	if err := r.faults[name]; err != nil {
		return File{Err: err}
	}
	if r.folders[name] {
		return File{Err: errFolder}
	}
	cached, ok := r.cached[name]
	if !ok && unique {
		cached, ok = r.cached[path.Base(name)]
	}
	if !ok {
		return File{Err: errUnanswered}
	}
	f := r.placed[name]
	f.Size, f.OnTape = cached.Size, cached.OnTape
	return f
}
