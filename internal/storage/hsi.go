package storage

import (
	"context"
	"fmt"

	"crs/internal/hsi"
	"crs/internal/job"
)

// hsiStore is HPSS, through one hsi session for each call.
type hsiStore struct{ client hsi.Client }

func newHSI(c Config) Store {
	return hsiStore{hsi.Client{Program: c.HSI, Env: c.Env, COS: c.COS, Progressed: Progressed}}
}

func (s hsiStore) Stat(ctx context.Context, path string) (Info, error) {
	f, err := s.client.Stat(ctx, path)
	return Info{Sum: job.Sum{Size: f.Size}, OnTape: f.OnTape}, hsiError("list", path, err)
}

func (s hsiStore) Get(ctx context.Context, path, local string) (job.Sum, error) {
	if err := s.client.Get(ctx, path, local); err != nil {
		return job.Sum{}, hsiError("get", path, err)
	}
	return sumFile(ctx, local)
}

func (s hsiStore) Put(ctx context.Context, local, path string) (job.Sum, error) {
	sum, err := sumFile(ctx, local)
	if err != nil {
		return job.Sum{}, err
	}
	return sum, hsiError("put", path, s.client.Put(ctx, local, path))
}

func (s hsiStore) Rename(ctx context.Context, from, to string, replace bool) error {
	if err := checkTarget(ctx, s, to, replace); err != nil {
		return err
	}
	return hsiError("rename", from, s.client.Move(ctx, from, to))
}

func (s hsiStore) Remove(ctx context.Context, path string) error {
	return hsiError("delete", path, s.client.Delete(ctx, path))
}

func (hsiStore) Close() error { return nil }

func hsiError(operation, path string, err error) error {
	if err == nil {
		return nil
	}
	return classifyHPSS(fmt.Errorf("%s %s: %w", operation, path, err), err)
}
