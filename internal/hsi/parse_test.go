package hsi

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const listing = "*****\r\n*** NOTICE: authorised users only ***\r\n" +
	"A:/home/u-> FILE\t/d/big.tar\t70000000000\t70000000000\t31+9000000000000\tXY123400,XY123500\t12\t0\t1\t01/02/2020\t10:00:00\t01/02/2020\t10:00:00" +
	"A:/home/u-> *** ls: No such file or directory [-2: HPSS_ENOENT]\r\n    /d/gone\r\n" +
	"FILE\t/d/empty\t0\t0\t0\t        \t12\t0\t1\t01/02/2020\t10:00:00\t01/02/2020\t10:00:00\n" +
	"DIRECTORY\t/d/sub\n" +
	"*** ls: Permission denied [-13: HPSS_EACCES]\n    /private/a\n" +
	"*** ls: I/O error [-5: HPSS_EIO]\n    /d/locked\n" +
	"/d:\n-rw-r-----  1 u g  12  77 TAPE 70000000000 Jan  2  2020 big.tar" +
	"O:[/home/u]: -rw-r-----  1 u g  12  77       0 Jan  2 10:00 empty\n" +
	"-rw-r-----  1 u g  12  77 DISK 5 Jan  2 10:00 /e/12:00.daqA:/home/u-> "

func TestEachFileIsJudgedFromTheText(t *testing.T) {
	r := parse(listing)
	for path, want := range map[string]File{
		"/d//big.tar":  {Size: 7e10, OnTape: true, Tape: "XY1234", Position: 31, Offset: 9e12},
		"/d/empty":     {},
		"/e/12:00.daq": {Size: 5},
	} {
		if got := r.file(path, true); got != want {
			t.Errorf("%s = %+v, want %+v", path, got, want)
		}
	}
	for path, want := range map[string]error{
		"/d/gone": ErrMissing, "/private/a": ErrRefused, "/d/sub": ErrRefused, "/d/a b": ErrRefused, "/e/big.tar": errUnanswered,
	} {
		if got := r.file(path, true).Err; !errors.Is(got, want) {
			t.Errorf("%s: %v, want %v", path, got, want)
		}
	}
	if err := r.file("/d/locked", true).Err; err == nil || Lasting(err) {
		t.Errorf("an I/O error gave %v, want an error that may pass", err)
	}
}

func TestABareNameCountsOnlyIfUnambiguous(t *testing.T) {
	r := parse("-rw------- 1 u g 12 77 DISK 5 Jan 2 2020 a\n")
	if files, _ := r.files([]string{"/x/a"}, nil); files[0] != (File{Size: 5}) {
		t.Errorf("alone: %+v", files)
	}
	if files, _ := r.files([]string{"/x/a", "/y/a"}, nil); files[0].Err == nil || files[1].Err == nil {
		t.Errorf("with a namesake: %+v", files)
	}
}

func TestAFailedSessionSaysNothingOfItsFiles(t *testing.T) {
	failure := errors.New("exit status 64")
	for _, paths := range [][]string{{"/d/big.tar", "/d/never-reached"}, {"/d/locked"}} {
		if _, err := parse(listing).files(paths, failure); !errors.Is(err, failure) {
			t.Errorf("%v: %v, want the session's failure", paths, err)
		}
	}
}

func TestCommandsKeepToTheLimit(t *testing.T) {
	var paths, sent []string
	for i := range 1000 {
		paths = append(paths, fmt.Sprintf("/%0*d", i+1, i))
	}
	for _, line := range commands("ls -U", append(paths, "/a;delete /b")) {
		if len(line) > maxCommand {
			t.Errorf("a command has %d bytes", len(line))
		}
		sent = append(sent, strings.Fields(line)[2:]...)
	}
	if !slices.Equal(sent, paths) {
		t.Errorf("sent %d paths, want the %d safe ones", len(sent), len(paths))
	}
}

func TestCheckPath(t *testing.T) {
	if err := CheckPath("/raw/Au+Au_200/-run@1%/12:00.MuDst.root"); err != nil {
		t.Error(err)
	}
	bad := []string{"", "a", "-rf", "/" + strings.Repeat("a", maxPath)}
	for _, c := range " \t\r\n\x00;!*?^[]{}'\"\\$`|<>(),=#~é" {
		bad = append(bad, "/a"+string(c)+"b")
	}
	for _, p := range bad {
		if CheckPath(p) == nil {
			t.Errorf("%q was accepted", p)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(listing)
	f.Add("FILE\t\t\t\t+\t,\t\t\t\t\t\t\tx\n*** [-2: X]")
	f.Add("-rw------- 1 u g 1 1 TAPE 99999999999999999999 Jan 1 2020 a")
	f.Fuzz(func(t *testing.T, output string) {
		r := parse(output + "\n-rw------- 1 u g 1 1 TAPE 7 Jan 1 2020 /last\n")
		if got := r.cached["/last"]; got != (File{Size: 7, OnTape: true}) {
			t.Errorf("the noise changed the line after it: %+v", got)
		}
		for name, file := range r.placed {
			if len(file.Tape) > 6 {
				t.Errorf("%s is on tape %q", name, file.Tape)
			}
		}
	})
}
