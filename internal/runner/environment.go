package runner

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crs/internal/storage"
	"crs/jobfile"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// completeEnvironment fills in what HTCondor leaves out, for the programs and for the stores' tools.
func completeEnvironment(ctx context.Context, workDir string) error {
	err := setDefault("PATH", defaultPath)
	name, home := os.Getenv("USER"), os.Getenv("HOME")
	if name == "" || home == "" {
		name, home = account(ctx, workDir)
	}
	return errors.Join(err, setDefault("USER", name), setDefault("LOGNAME", name), setDefault("HOME", home))
}

func setDefault(name, value string) error {
	if os.Getenv(name) != "" {
		return nil
	}
	return os.Setenv(name, value)
}

// account returns this user's name and home, or for a user without any, as in
// a container, the uid and workDir. It asks getent because a static binary can't see LDAP.
func account(ctx context.Context, workDir string) (name, home string) {
	uid := strconv.Itoa(os.Getuid())
	if u, err := user.LookupId(uid); err == nil {
		return u.Username, u.HomeDir
	}
	entry, err := exec.CommandContext(ctx, "getent", "passwd", uid).Output()
	if fields := strings.Split(string(entry), ":"); err == nil && len(fields) >= 7 {
		return fields[0], fields[5]
	}
	return uid, workDir
}

// variables returns what CRS tells a program.
func (a *attempt) variables(p jobfile.Program) map[string]string {
	vars := map[string]string{
		"CRS_JOB_ID":   strconv.FormatInt(int64(a.spec.Attempt.Job), 10),
		"CRS_JOB_NAME": a.spec.Name,
	}
	if a.restarted {
		vars["CRS_RESTART"] = "1"
	}
	addFiles := func(prefix string, files []*file, seen []int, actual func(storage.Config, string) string) {
		for i, n := range seen {
			name := prefix + strconv.Itoa(i)
			vars[name], vars["ACTUAL_"+name] = files[n].seenAs(), actual(a.spec.Stores[files[n].Store], files[n].Path)
		}
	}
	addFiles("INPUT", a.inputs, p.Inputs, storage.Config.ReadPath)
	addFiles("OUTPUT", a.outputs, p.Outputs, storage.Config.WritePath)
	if p.Stdout != "" {
		vars["STD_OUT"], vars["CRS_STDOUT_DIR"] = filepath.Base(p.Stdout), filepath.Dir(p.Stdout)
	}
	if p.Stderr != "" {
		vars["STD_ERR"], vars["CRS_STDERR_DIR"] = filepath.Base(p.Stderr), filepath.Dir(p.Stderr)
	}
	return vars
}

// reserved matches the variables that only some programs get, and that none may therefore inherit.
var reserved = regexp.MustCompile(`^((ACTUAL_)?(IN|OUT)PUT\d+|STD_(OUT|ERR)|CRS_STD(OUT|ERR)_DIR|CRS_RESTART)=`)

// command returns the command line and the whole environment of a program.
func (a *attempt) command(p jobfile.Program) (command, error) {
	vars := a.variables(p)
	args, own, err := p.Command(vars)
	env := append(slices.DeleteFunc(os.Environ(), reserved.MatchString), "PWD="+a.workDir)
	for name, value := range vars {
		env = append(env, name+"="+value)
	}
	return command{Path: p.Exec, Args: args, Env: append(env, own...), Dir: a.workDir}, err
}
