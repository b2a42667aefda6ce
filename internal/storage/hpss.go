package storage

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"path/filepath"

	"crs/internal/hsi"
	"crs/internal/storage/tool"
)

// newHPSS returns HPSS through pftp if that is set, and otherwise through hsi.
func newHPSS(c Config) Store {
	if c.PFTP == nil {
		return newHSI(c)
	}
	if _, err := exec.LookPath("hsi"); err != nil && c.HSI == "" {
		return newPFTP(c)
	}
	return pftpWithHSI{newPFTP(c), newHSI(c)}
}

// pftpWithHSI leaves Stat to hsi, as pftp cannot tell whether a file is cached.
type pftpWithHSI struct {
	pftp
	hsi Store
}

func (s pftpWithHSI) Stat(ctx context.Context, path string) (Info, error) {
	return s.hsi.Stat(ctx, path)
}

func validateHPSS(c Config) error {
	err := validateProgram("hsi", c.HSI)
	switch {
	case c.PFTP != nil:
		return errors.Join(err, validateArgs("pftp", c.PFTP))
	case c.PlainFTP:
		return errors.Join(err, errors.New("plain_ftp is set without pftp: set pftp to the client's command line"))
	}
	return err
}

func checkHPSSPath(_ Config, path string) error { return hsi.CheckPath(path) }

func checkHPSS(ctx context.Context, c Config) error {
	check := func(key, program string, store Store) error {
		if err := findTool(key, program); err != nil {
			return err
		}
		return probe(ctx, store, program)
	}
	var err error
	if c.PFTP != nil {
		err = check("pftp", c.PFTP[0], newPFTP(c))
		if err == nil && !c.PlainFTP {
			err = checkPGet(ctx, c)
		}
	}
	if _, alone := newHPSS(c).(pftp); !alone {
		err = errors.Join(err, check("hsi", cmp.Or(c.HSI, "hsi"), newHSI(c)))
	}
	return err
}

// checkPGet fetches a file that need not exist, to see that the client knows the command.
func checkPGet(ctx context.Context, c Config) error {
	return tool.InScratch("", func(dir string) error {
		if _, err := newPFTP(c).Get(ctx, probePath, filepath.Join(dir, "copy")); errors.Is(err, errPlainFTP) {
			return err
		}
		return nil
	})
}
