package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"crs/jobfile"
	"crs/schema"
)

// batch is the job files of one insert.
type batch struct {
	// entries has one for each file, in order. That of a file which can't be used has only File and Faults.
	entries []*schema.Entry
	folders []string // those that held job files
}

// listNames replaces - among args with the names on standard input.
func listNames(cmd *cobra.Command, args []string) (names []string, _ error) {
	for _, arg := range args {
		if arg != "-" {
			names = append(names, arg)
			continue
		}
		list, err := readList(cmd)
		if err != nil {
			return nil, err
		}
		names = append(names, list...)
	}
	if len(names) == 0 {
		return nil, errors.New("standard input names no job files")
	}
	return names, nil
}

// gather finds the job files that names stand for, without reading them.
func gather(ctx context.Context, names []string) (*batch, error) {
	b := &batch{}
	for _, name := range names {
		if err := b.add(ctx, name); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *batch) add(ctx context.Context, path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return b.addFile(ctx, path) // reading it tells what is wrong
	}
	before := len(b.entries)
	if err := b.addFolder(ctx, path); err != nil {
		return err
	}
	if len(b.entries) == before {
		b.refuse(path, "this folder has no job files; hidden files and editors' backups don't count")
	} else {
		b.folders = append(b.folders, path)
	}
	return nil
}

func (b *batch) addFolder(ctx context.Context, folder string) error {
	children, err := os.ReadDir(folder)
	if err != nil {
		b.refuse(folder, "cannot be read: "+errors.Unwrap(err).Error())
		return nil
	}
	for _, child := range children {
		if isClutter(child.Name()) {
			continue
		}
		add := b.addFile
		if child.IsDir() {
			add = b.addFolder
		}
		// Join would drop "link/..", which is not the same folder.
		if err := add(ctx, strings.TrimSuffix(folder, "/")+"/"+child.Name()); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) addFile(ctx context.Context, path string) error {
	if b.entries = append(b.entries, &schema.Entry{File: path}); len(b.entries) > maxList {
		return errTooMany
	}
	return ctx.Err()
}

func (b *batch) refuse(path, why string) {
	b.entries = append(b.entries, &schema.Entry{File: path, Faults: jobfile.Faults{{File: path, Text: why}}})
}

// isClutter tells hidden files, and the copies that editors leave behind.
func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") ||
		strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") ||
		slices.Contains([]string{".bak", ".orig", ".swp"}, filepath.Ext(name))
}

// read parses the files in parallel.
func (b *batch) read(ctx context.Context, site jobfile.Site) error {
	if len(b.entries) > 10*insertPage {
		debug.SetGCPercent(40) // the whole batch stays in memory, and by default as much again would be garbage
	}
	bar := NewProgress("reading", len(b.entries))
	defer bar.Clear()
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(max(runtime.GOMAXPROCS(0), 8)) // job files are often on NFS, which is slow to answer
	for few := range slices.Chunk(b.entries, 64) {
		readers.Go(func() error {
			defer bar.Add(len(few))
			for _, e := range few {
				if err := readEntry(ctx, site, e); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return readers.Wait()
}

// readEntry fills in an entry from its file, or gives it that file's faults.
func readEntry(ctx context.Context, site jobfile.Site, e *schema.Entry) error {
	if isBad(e) || ctx.Err() != nil {
		return ctx.Err()
	}
	j, err := site.Read(e.File)
	if errors.As(err, &e.Faults) {
		return nil
	}
	packed, err := schema.NewEntry(e.File, j)
	if err == nil {
		*e = *packed
	}
	return err
}

func isBad(e *schema.Entry) bool { return len(e.Faults) > 0 }
