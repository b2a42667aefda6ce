package storage

import (
	"strings"
	"testing"
)

func wantText(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestValidate(t *testing.T) {
	must(t, Config{Kind: KindHPSS, HSI: "/opt/hsi", Connections: 3}.Validate())
	for want, config := range map[string]Config{
		`kind is "tape": set it to one of command, dcache, files, hpss`: {Kind: "tape"},
		`kind "files" takes no hsi`:                                     {Kind: KindFiles, HSI: "hsi"},
		`kind "dcache" takes no connections`:                            {Kind: KindDCache, Connections: 2},
		`connections is -1`:                                             {Kind: KindHPSS, Connections: -1},
	} {
		_, err := Open(config)
		wantText(t, err, want)
	}
}

func TestCheckPath(t *testing.T) {
	files := Config{Kind: KindFiles}
	must(t, files.CheckPath("/a;b/"+strings.Repeat("x", maxName)))
	wantText(t, files.CheckPath("/"+strings.Repeat("é", 128)), "256 bytes")
	wantText(t, files.CheckPath(strings.Repeat("/x", 2048)), "4096 bytes")
	wantText(t, files.CheckPath("/a\x00"), "NUL")
	wantText(t, Config{Kind: KindHPSS}.CheckPath("/a;b"), ";")
}

func TestCheckSaysWhatToFix(t *testing.T) {
	for want, config := range map[string]Config{
		"install hsi, or set hsi":   {Kind: KindHPSS, HSI: "/nowhere/hsi"},
		"install dccp, or set dccp": {Kind: KindDCache, DCCP: "/nowhere/dccp"},
		"logs in without a prompt":  {Kind: KindHPSS, HSI: "false"},
		"could not copy":            {Kind: KindDCache, DCCP: "true"},
	} {
		wantText(t, config.Check(t.Context()), want)
	}
}
