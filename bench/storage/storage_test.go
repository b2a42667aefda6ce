package storage

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/dustin/go-humanize"

	"crs/internal/storage"
	"crs/internal/testbed"
)

var (
	size     = flag.Int64("size", 2e9, "bytes in the large file")
	rounds   = flag.Int("rounds", 3, "runs of each contestant")
	scpCalls = flag.Int("scp", 10, "small files that scp copies in a round; its time is scaled to all of them")
)

const smallFiles, smallSize = 1000, 10_000

func TestMain(m *testing.M) { testbed.Main(m) }

// BenchmarkTransfers prints the table of docs/performance.md.
func BenchmarkTransfers(b *testing.B) {
	l := newLab(b)
	server := testbed.SSHD(b)
	files := storage.Config{Kind: storage.KindFiles}
	sftp := storage.Config{Kind: storage.KindSFTP, Host: server.Address, IdentityFile: server.IdentityFile, KnownHosts: server.KnownHosts}
	openssh := func(program string, args ...string) *exec.Cmd {
		return server.Command(program, append([]string{
			"-q", "-F", "/dev/null", "-S", server.Command("ssh").Path, "-i", server.IdentityFile,
			"-o", "BatchMode=yes", "-o", "UserKnownHostsFile=" + server.KnownHosts,
		}, args...)...)
	}
	remote := func(path string) string { return "scp://" + server.Address + "/" + path }

	large, small := []sample{l.sample("large", *size)}, make([]sample, smallFiles)
	for n := range small {
		small[n] = l.sample(strconv.Itoa(n), smallSize)
	}
	from, to := large[0].path, l.copyOf(large[0])
	cp := l.peer("`cp`, `sync`", large, func(sample) *exec.Cmd { return exec.Command("sh", "-c", `cp "$0" "$1" && sync "$1"`, from, to) })
	batch := func(name, command string) contestant {
		script := filepath.Join(b.TempDir(), "batch")
		l.must(os.WriteFile(script, fmt.Appendf(nil, "%s %q %q\n", command, from, to), 0o600))
		return l.peer(name, large, func(sample) *exec.Cmd { return openssh("sftp", "-b", script, "sftp://"+server.Address) })
	}
	scp := func(ends func(sample) (from, to string)) contestant {
		c := l.peer(fmt.Sprintf("`scp` for each, scaled from %d", *scpCalls), small[:*scpCalls], func(s sample) *exec.Cmd {
			from, to := ends(s)
			return openssh("scp", from, to)
		})
		c.scale = float64(smallFiles) / float64(*scpCalls)
		return c
	}
	one, many := humanize.Bytes(uint64(*size)), fmt.Sprintf("%s × %s", humanize.Comma(smallFiles), humanize.Bytes(smallSize))

	fmt.Printf("\n%s; medians of %d runs.\n\n%s", hardware(), *rounds, tableHead)
	l.race(1.25, cp, l.importing(one+", files, import", files, large), l.exporting(one+", files, export", files, large))
	l.race(1.25, batch("`sftp` get", "get"), l.importing(one+", SFTP, import", sftp, large))
	l.race(1.25, batch("`sftp` put", "put"), l.exporting(one+", SFTP, export", sftp, large))
	l.race(0.2, scp(func(s sample) (string, string) { return remote(s.path), l.copyOf(s) }), l.importing(many+", SFTP, import", sftp, small))
	l.race(0.2, scp(func(s sample) (string, string) { return s.path, remote(l.copyOf(s)) }), l.exporting(many+", SFTP, export", sftp, small))
	fmt.Println()
}
