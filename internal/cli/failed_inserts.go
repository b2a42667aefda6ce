package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crs/internal/config"
)

// FailedInsert is an insert that stopped short for a cause other than its job files. It is kept
// because scripts ignore the exit status, and in a file because the cause may be the database.
type FailedInsert struct {
	At      time.Time `json:"at"`
	Cause   string    `json:"cause"`
	Dir     string    `json:"dir"`
	Command []string  `json:"command"` // with the names from standard input in place of -
}

func recordFailedInsert(cmd *cobra.Command, names []string, cause error) error {
	home, err := config.FindHome()
	if err != nil {
		return err
	}
	dir, _ := os.Getwd() // the rest is worth keeping without it
	f := FailedInsert{time.Now(), cause.Error(), dir, []string{cmd.Name()}}
	cmd.Flags().Visit(func(flag *pflag.Flag) { f.Command = append(f.Command, "--"+flag.Name+"="+flag.Value.String()) })
	f.Command = append(f.Command, names...)

	path := home.FailedInserts()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	line, err := json.Marshal(f)
	if err == nil {
		// The break comes first, to part this record from one that a full disk cut short.
		_, err = file.Write(append([]byte("\n"), line...))
	}
	return errors.Join(err, file.Close())
}

// FailedInserts returns those since a time, oldest first.
func FailedInserts(home config.Home, since time.Time) (recent []FailedInsert, _ error) {
	file, err := os.Open(home.FailedInserts())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		var f FailedInsert
		if json.Unmarshal(line, &f) == nil && !f.At.Before(since) {
			recent = append(recent, f)
		}
		if errors.Is(err, io.EOF) {
			return recent, nil
		} else if err != nil {
			return recent, err
		}
	}
}
