package check

import (
	"context"
	"errors"

	"crs/internal/storage"
	"crs/jobfile"
	"crs/schema"
)

// Unchanged fails if a file is there with another size or checksum than the ledger's.
func (s *Stores) Unchanged(ctx context.Context, w schema.Written) error {
	info, err := s.stat(ctx, w.File)
	if err == nil && info.Sum.Adler32 == "" && info.Sum.Size == w.Sum.Size {
		info.Sum, err = s.sum(ctx, w.File)
	}
	switch difference := mismatch(info.Sum, w.Sum); {
	case errors.Is(err, storage.ErrMissing):
		return nil
	case err == nil && difference != "":
		return errors.New("it has changed since it was written: it " + difference)
	}
	return err
}

// Delete succeeds only once the store says that the file is not there.
func (s *Stores) Delete(ctx context.Context, f jobfile.File) error {
	removal := s.remove(ctx, f)
	_, err := s.stat(ctx, f)
	switch {
	case errors.Is(err, storage.ErrMissing):
		return nil
	case removal != nil:
		return removal
	case err != nil:
		return err
	}
	return errors.New("the store reported success, but the file is still there")
}

// Has reports whether a store says that a file is there.
func (s *Stores) Has(ctx context.Context, f jobfile.File) bool {
	_, err := s.stat(ctx, f)
	return err == nil
}
