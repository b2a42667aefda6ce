package hsi

import (
	"context"
	"fmt"
	"path"

	"crs/internal/storage/tool"
)

// Stage waits until the files are cached. It returns the errors that hsi gave for
// single paths, or else the session's own. After either, other files may not have come.
func (c Client) Stage(ctx context.Context, paths []string) (map[string]error, error) {
	faults := map[string]error{}
	script := []string{"stage -w <<EOF"}
	for _, p := range paths {
		if err := refuseUnsafe(p); err != nil {
			faults[p] = err
		}
		script = append(script, path.Clean(p))
	}
	if len(faults) > 0 {
		return faults, nil
	}
	r, err := c.runScript(ctx, append(script, "EOF"))
	for _, p := range paths {
		if fault := r.faults[path.Clean(p)]; fault != nil {
			faults[p] = fault
		}
	}
	if len(faults) > 0 {
		return faults, nil
	}
	return nil, err
}

// Get copies a file from HPSS, waiting for its tape if need be. If it fails, local is left as it was.
func (c Client) Get(ctx context.Context, remote, local string) error {
	return tool.Receive(local, func(dir string) error {
		return c.change(ctx, dir, fmt.Sprintf("get %s : %s", tool.File, path.Clean(remote)), remote)
	})
}

// Put copies a file to HPSS, creating folders and replacing any file there.
func (c Client) Put(ctx context.Context, local, remote string) error {
	clean := path.Clean(remote)
	command := fmt.Sprintf("mkdir -p %s; put %s : %s", path.Dir(clean), tool.File, clean)
	if c.COS != 0 {
		command += fmt.Sprint(" cos=", c.COS)
	}
	return tool.Send(local, func(dir string) error { return c.change(ctx, dir, command, remote) })
}

// Move renames a file, replacing any file at to.
func (c Client) Move(ctx context.Context, from, to string) error {
	return c.change(ctx, "", fmt.Sprintf("mv -f %s %s", path.Clean(from), path.Clean(to)), from, to)
}

// Delete removes a file.
func (c Client) Delete(ctx context.Context, remote string) error {
	return c.change(ctx, "", "delete "+path.Clean(remote), remote)
}

// change runs a command on the given paths. Only an error about one of
// them, or about a folder above it, is taken to be lasting.
func (c Client) change(ctx context.Context, dir, command string, paths ...string) error {
	if err := refuseUnsafe(paths...); err != nil {
		return err
	}
	r, err := c.run(ctx, dir, command)
	for _, p := range paths {
		var highest error // a folder that could not be made explains the errors below it
		for p = path.Clean(p); p != "/"; p = path.Dir(p) {
			if fault := r.faults[p]; fault != nil {
				highest = fault
			}
		}
		if highest != nil {
			return highest
		}
	}
	return err
}
