package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"crs/internal/job"
	"crs/internal/storage/tool"
)

// The steps that the back ends which run a tool have in common.

// toolCommand is a run of a store's tool.
func toolCommand(env map[string]string, args ...string) tool.Command {
	return tool.Command{Args: args, Env: env, Progressed: Progressed}
}

// receive is tool.Receive, followed by the sum of what arrived.
func receive(ctx context.Context, local string, get func(dir string) error) (job.Sum, error) {
	if err := tool.Receive(local, get); err != nil {
		return job.Sum{}, err
	}
	return sumFile(ctx, local)
}

// checkTarget looks before a rename, because tools overwrite without being
// asked to, and move a file into a folder that has the new name.
func checkTarget(ctx context.Context, store Store, to string, replace bool) error {
	switch _, err := store.Stat(ctx, to); {
	case err == nil && !replace:
		return fmt.Errorf("rename to %s: %w", to, ErrExists)
	case errors.Is(err, ErrMissing):
		return nil
	default:
		return err
	}
}

func folderError(path string) error {
	return fmt.Errorf("%w: %s is a folder, not a file", ErrPermanent, path)
}

// validateProgram refuses a program, the value of key, whose meaning depends on the working folder.
func validateProgram(key, program string) error {
	if strings.Contains(program, "/") && !strings.HasPrefix(program, "/") {
		return fmt.Errorf("%s is %q: give its full path", key, program)
	}
	return nil
}

// validateArgs is validateProgram for an argument list.
func validateArgs(key string, args []string) error {
	if len(args) == 0 || args[0] == "" {
		return fmt.Errorf("%s names no program: set it to a list of the program and its arguments", key)
	}
	if !strings.HasPrefix(args[0], "/") && strings.Contains(args[0], " ") {
		return fmt.Errorf("%s begins with several words in one string: make each argument an item of the list", key)
	}
	return validateProgram(key, args[0])
}

// findTool checks that program, the value of key, can be run.
func findTool(key, program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%w: install %s, or set %s to its full path in this store's table in crs.toml", err, filepath.Base(program), key)
	}
	return nil
}

// FindTools checks that the programs which an export to the store will run are on this machine. It runs none.
func (c Config) FindTools() error {
	switch {
	case c.Kind == KindDCache:
		return findTool("dccp", cmp.Or(c.DCCP, "dccp"))
	case len(c.PFTP) > 0:
		return findTool("pftp", c.PFTP[0])
	case c.Kind == KindHPSS:
		return findTool("hsi", cmp.Or(c.HSI, "hsi"))
	case c.Kind == KindCommand:
		for _, t := range c.templates() {
			if err := findTool(t.key, t.args[0]); err != nil {
				return err
			}
		}
	}
	return nil
}

const probePath = "/crs-doctor"

// probe asks about a file that need not exist: either answer shows that the tool logs in.
func probe(ctx context.Context, store Store, program string) error {
	if _, err := store.Stat(ctx, probePath); err != nil && !errors.Is(err, ErrMissing) {
		return fmt.Errorf("%w: check that %s logs in without a prompt, and that the store is up", err, program)
	}
	return nil
}
