package storage

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"crs/internal/job"
	"crs/internal/testbed"
)

func TestDCacheConformsWithNoSettings(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(testbed.DCCP(t)))
	conform(t, Config{Kind: KindDCache}, t.TempDir())
}

func TestDCacheTakesTheNamespacesChecksum(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/a", []byte("abc"), 0o600))
	must(t, os.WriteFile(dir+"/.(get)(a)(checksums)", []byte("MD5:900150983cd24fb0d6963f7d28e17f72, ADLER32:024D0127\n"), 0o600))
	if info, err := newDCache(Config{}).Stat(t.Context(), dir+"/a"); err != nil || info.Sum != (job.Sum{Size: 3, Adler32: "024d0127"}) {
		t.Errorf("Stat = %+v, %v", info, err)
	}
}

func TestDCacheErrors(t *testing.T) {
	ctx, dir, local := t.Context(), t.TempDir(), localFile(t, "abc")
	must(t, os.Mkdir(dir+"/closed", 0o500))
	_, err := newDCache(Config{DCCP: testbed.DCCP(t)}).Put(ctx, local, dir+"/closed/a")
	wantError(t, "Put in a closed folder", err, ErrPermanent)
	if _, err := newDCache(Config{DCCP: "true"}).Get(ctx, local, dir+"/a"); err == nil || errors.Is(err, ErrMissing) {
		t.Errorf("a dccp that delivers nothing: %v, want a passing error", err)
	}
}
