package storage

import (
	"bytes"
	"fmt"
	"hash/adler32"
	"math/rand/v2"
	"os"
	"testing"

	"crs/internal/job"
)

func TestFilesCopiesAndSumsAcrossBlocks(t *testing.T) {
	for _, size := range []int{0, 1, 1<<20 - 1, 1 << 20, 9<<20 + 1} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		local := localFile(t, string(content))
		sum, err := files{}.Put(t.Context(), local, local+".copy")
		must(t, err)
		got, err := os.ReadFile(local + ".copy")
		must(t, err)
		want := job.Sum{Size: int64(size), Adler32: fmt.Sprintf("%08x", adler32.Checksum(content))}
		if sum != want || !bytes.Equal(got, content) {
			t.Errorf("copied %d bytes with the sum %v, want %v and the same content", len(got), sum, want)
		}
	}
}
