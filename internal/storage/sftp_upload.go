package storage

import (
	"cmp"
	"io"
	"os"
	"time"

	"github.com/pkg/sftp"
)

// syncAheadSize is the size from which a file's sync takes longer than opening another channel.
const syncAheadSize = 32 << 20

// upload fills a remote file, and sees it onto the server's disk if the server can do that.
func upload(c sftpClient, to *sftp.File, from io.Reader, size int64) error {
	_, canSync := c.HasExtension("fsync@openssh.com")
	sent, synced := make(chan struct{}), make(chan error, 1)
	if canSync && size >= syncAheadSize {
		go func() { synced <- syncAhead(c, to.Name(), sent) }()
	} else {
		synced <- nil
	}
	_, err := to.ReadFromWithConcurrency(from, 0)
	close(sent)
	if err = cmp.Or(err, <-synced); err != nil || !canSync {
		return err
	}
	return to.Sync()
}

// syncAhead keeps the server's disk at work until a file is sent, so that the
// last sync has little to do. It takes a channel of its own, as OpenSSH serves
// each channel's requests in turn. Only a failed sync is an error.
func syncAhead(c sftpClient, path string, sent <-chan struct{}) error {
	second, err := sftp.NewClient(c.carrier)
	if err != nil {
		return nil // the server may allow only one
	}
	defer second.Close()
	f, err := second.OpenFile(path, os.O_WRONLY)
	if err != nil {
		return nil
	}
	defer f.Close()
	for {
		select {
		case <-sent:
			return nil
		case <-time.After(100 * time.Millisecond):
			if err := f.Sync(); err != nil {
				return err
			}
		}
	}
}
