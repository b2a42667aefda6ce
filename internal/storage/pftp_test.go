package storage

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
)

func TestPFTPConforms(t *testing.T) {
	conform(t, Config{Kind: KindHPSS, PFTP: testbed.FTP(t), PlainFTP: true}, t.TempDir(), refusedByHPSS...)
}

func TestPFTPOnARealServer(t *testing.T) {
	ctx, dir, local := t.Context(), t.TempDir(), localFile(t, "abc")
	config := Config{PFTP: testbed.FTP(t), PlainFTP: true}
	must(t, os.Mkdir(dir+"/closed", 0o500))
	must(t, os.WriteFile(dir+"/secret", nil, 0))
	_, err := newPFTP(config).Put(ctx, local, dir+"/closed/a")
	wantError(t, "Put in a closed folder", err, ErrPermanent)
	_, err = newPFTP(config).Get(ctx, dir+"/secret", local+".copy")
	wantError(t, "Get of an unreadable file", err, ErrPermanent)

	config.COS = 7
	_, err = newPFTP(config).Put(ctx, local, dir+"/a")
	wantText(t, err, "check this store's cos")
}

func TestHSITellsPFTPWhatIsCached(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{}, "/raw/a")
	info, err := newHPSS(Config{HSI: sim.HSI, PFTP: []string{"false"}}).Stat(t.Context(), "/raw/a")
	if err != nil || !info.OnTape {
		t.Errorf("Stat = %+v, %v", info, err)
	}
}

// scriptedPFTP is a pftp that has a file of 3 bytes, runs a script for pget and pput, and always exits with 0.
func scriptedPFTP(transfer string) pftp {
	return newPFTP(Config{COS: 7, PFTP: []string{"sh", "-c", fmt.Sprintf(`
		echo 215 at login
		while read -r line; do
			printf 'ftp> '
			case $line in
			'quote SYST') printf '215 UNIX\r\n' ;;
			binary) echo 200 Type set to I. ;;
			'quote site setcos 7') cos=7; echo 200 COS set. ;;
			'quote SIZE /a') echo 213 3 ;;
			'pget /a file' | 'pput file /a') %s ;;
			*) echo 550 No. ;;
			esac
		done`, transfer)}})
}

func TestPFTPBelievesOnlyThe226AndTheSize(t *testing.T) {
	const done = "echo '226 Transfer Complete.(moved = 3).'"
	passing := errors.New("passing")
	for script, want := range map[string]error{
		"printf abc >file; " + done: nil,
		"printf ab >file; " + done:  passing,
		done:                        passing,
		"printf abc >file":          passing,
		"printf abc >file; echo 150 Opening; echo 426 Broken": passing,
		"echo 530 Too many; echo 421 Closing; exit":           passing,
		"echo '559 Could not stat file, HPSS Error: -5'":      passing,
		"echo '559 Could not stat file'":                      ErrMissing,
		"echo '559 Open failed, HPSS Error: -13'":             ErrPermanent,
	} {
		_, err := scriptedPFTP(script).Get(t.Context(), "/a", filepath.Join(t.TempDir(), "a"))
		if err != nil && !slices.ContainsFunc([]error{ErrMissing, ErrPermanent}, func(class error) bool { return errors.Is(err, class) }) {
			err = passing
		}
		wantError(t, script, err, want)
	}

	store := scriptedPFTP(`[ "$cos" ] && ` + done)
	_, err := store.Put(t.Context(), localFile(t, "abc"), "/a")
	must(t, err)
	_, err = store.Put(t.Context(), localFile(t, "abcd"), "/a")
	wantText(t, err, `sent 4 bytes to /a, but HPSS then said "213 3"`)
}

func TestOrdinaryClientNeedsPlainFTP(t *testing.T) {
	config := Config{Kind: KindHPSS, PFTP: testbed.FTP(t)}
	wantText(t, config.Check(t.Context()), "set plain_ftp = true")
	_, err := newPFTP(config).Put(t.Context(), localFile(t, "abc"), t.TempDir()+"/a")
	wantText(t, err, "set plain_ftp = true")
	wantError(t, "Put", err, ErrPermanent)
	must(t, checkPGet(t.Context(), Config{PFTP: scriptedPFTP("true").client.Args}))
}
