package production

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"time"

	"crs/jobfile"
	"crs/schema"
)

// clockSlack allows for a file server whose clock is coarse, or a little off.
const clockSlack = 2 * time.Second

var errLogChanged = errors.New("it was last written while this row was not running")

// logFile is a stdout or stderr file. The ledger has none of these, so its time tells whose it is.
type logFile struct {
	jobfile.File
	size int64
	own  bool
}

// ownStreams gives, by row, the stdout and stderr paths that the template makes from the row's cells.
// A path without a field is left out, as every row writes it.
func (p *Production) ownStreams(ctx context.Context, ids []string) (map[string][]string, error) {
	template, err := p.template()
	if err != nil {
		return nil, err
	}
	var common []string
	for _, stream := range template.FixedStreams() {
		common = append(common, path.Join(p.Base, stream))
	}
	rows, err := p.DB.FindRows(ctx, p.Name, ids)
	own := map[string][]string{}
	for id, r := range rows {
		for _, program := range p.sketch(template, r).Programs {
			for _, stream := range []string{program.Stdout, program.Stderr} {
				if stream != "" && !slices.Contains(common, path.Clean(stream)) {
					own[id] = append(own[id], stream)
				}
			}
		}
	}
	return own, err
}

// logFiles lists the stdout and stderr files that exist, of a job that has run, if they are among streams.
func logFiles(d *schema.Detail, streams []string) (logs []logFile) {
	var paths []string
	for _, p := range d.Description.Programs {
		for _, stream := range []string{p.Stdout, p.Stderr} {
			if path := p.StreamPath(stream); len(d.Attempts) > 0 && slices.Contains(streams, stream) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		own := slices.ContainsFunc(d.Attempts, func(a schema.Attempt) bool {
			return info.ModTime().After(a.BeganAt.Add(-clockSlack)) && info.ModTime().Before(a.EndedAt.Add(clockSlack))
		})
		logs = append(logs, logFile{jobfile.File{Store: jobfile.Local, Path: path}, info.Size(), own})
	}
	return logs
}
