package spool

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
)

// MaxParcel is the most bytes that a runner may send back at one time.
const MaxParcel = 20 << 30

// Parcel is files that travel between a worker and the submit machine, as a tar archive.
type Parcel struct {
	Items []Item
	// Program is the one that was running, if the files are a working directory.
	Program int
}

// Item is a folder, a symlink, or as much of a regular file as Info tells of.
type Item struct {
	Name   string // in the parcel
	Source string // on this machine
	Link   string // of a symlink
	Info   fs.FileInfo
}

// programRecord is an extended attribute of the archive's root, which tar passes over in silence.
const programRecord = "SCHILY.xattr.user.crs.program"

// Fits fails if the archive may be larger than limit.
func (p Parcel) Fits(limit int64) error {
	const headers = 4 * 512 // and padding
	size := int64(2 * headers)
	for _, item := range p.Items {
		size += headers + int64(len(item.Name)+len(item.Link))
		if item.Info.Mode().IsRegular() {
			size += item.Info.Size()
		}
	}
	if size > limit {
		return fmt.Errorf("the files take %d KiB, and the limit is %d KiB", size>>10, limit>>10)
	}
	return nil
}

// Pack writes the archive.
func (p Parcel) Pack(w io.Writer) error {
	archive := tar.NewWriter(w)
	root := &tar.Header{Typeflag: tar.TypeDir, Name: "./", Mode: 0o700, PAXRecords: map[string]string{programRecord: strconv.Itoa(p.Program)}}
	if err := archive.WriteHeader(root); err != nil {
		return err
	}
	for _, item := range p.Items {
		if err := item.pack(archive); err != nil {
			return fmt.Errorf("%s: %w", item.Name, err)
		}
	}
	return archive.Close()
}

func (item Item) pack(archive *tar.Writer) error {
	header, err := tar.FileInfoHeader(item.Info, item.Link)
	if err != nil {
		return err
	}
	header.Name, header.Format = item.Name, tar.FormatPAX // which keeps times exact
	if err := archive.WriteHeader(header); err != nil || header.Typeflag != tar.TypeReg {
		return err
	}
	source, err := os.Open(item.Source)
	if err != nil {
		return err
	}
	if _, err = io.CopyN(archive, source, header.Size); errors.Is(err, io.EOF) {
		err = errors.New("it shrank while it was read")
	}
	return errors.Join(err, source.Close())
}

// Unpack puts an archive's files into dir, and returns its Program. No name or symlink leads it out of dir.
func Unpack(r io.Reader, dir string) (program int, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	archive := tar.NewReader(r)
	header, err := archive.Next()
	if err == nil {
		program, err = strconv.Atoi(header.PAXRecords[programRecord])
	}
	for err == nil {
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			return program, nil
		} else if err == nil {
			err = unpackItem(root, header, archive)
		}
	}
	return 0, err
}

func unpackItem(root *os.Root, header *tar.Header, content io.Reader) error {
	name, mode := header.Name, header.FileInfo().Mode().Perm()
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(name, mode|0o700)
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close(), root.Chtimes(name, header.ModTime, header.ModTime))
}
