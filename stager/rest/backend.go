// Package rest stages files through the WLCG Tape REST API, which dCache, CTA and StoRM serve.
package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"crs/stager"
)

// Backend is a stager.Backend. A handle is the server's request id, which the files of a batch share.
type Backend struct {
	client                 *client
	storePrefix, apiPrefix string
	lifetime               string
	batch                  int // lowered when the server finds a list too long
}

// pathList is the body of most calls.
type pathList struct {
	Paths []string `json:"paths"`
}

// New returns a back end for settings that Validate has passed.
func New(c stager.Config) (*Backend, error) {
	client, err := newClient(c)
	if err != nil {
		return nil, err
	}
	lifetime, err := lifetime(c)
	return &Backend{
		client: client, lifetime: lifetime, batch: cmp.Or(c.Batch, defaultBatch),
		storePrefix: strings.TrimSuffix(clean(c.StorePrefix), "/") + "/", apiPrefix: clean(c.APIPrefix),
	}, err
}

// Request implements stager.Backend.
func (b *Backend) Request(ctx context.Context, paths []string) ([]stager.Request, error) {
	type file struct {
		Path     string `json:"path"`
		Lifetime string `json:"diskLifetime"`
	}
	ids := map[string]string{}
	err := b.inBatches(b.spellAll(paths), func(batch []string) error {
		files := make([]file, len(batch))
		for i, name := range batch {
			files[i] = file{name, b.lifetime}
		}
		var made struct{ RequestID string }
		if err := b.client.call(ctx, http.MethodPost, "stage", map[string][]file{"files": files}, &made); err != nil {
			return err
		}
		if made.RequestID == "" {
			return errors.New("the server took a stage request, but gave no requestId")
		}
		for _, name := range batch {
			ids[name] = made.RequestID
		}
		return nil
	})
	requests := make([]stager.Request, len(paths))
	for i, p := range paths {
		// Poll reports the files that have no name in the API.
		if name, unfit := b.spell(p); unfit != nil || ids[name] != "" {
			requests[i] = stager.Request{Path: p, Handle: ids[name]}
		}
	}
	return requests, err
}

// Cancel implements stager.Backend. It also releases, as a file that has arrived unseen is pinned.
func (b *Backend) Cancel(ctx context.Context, requests []stager.Request) error {
	return errors.Join(b.letGo(ctx, "stage/%s/cancel", requests), b.Release(ctx, requests))
}

// Release implements stager.Backend.
func (b *Backend) Release(ctx context.Context, requests []stager.Request) error {
	return b.letGo(ctx, "release/%s", requests)
}

// Close implements stager.Backend. The requests live on.
func (b *Backend) Close() error {
	b.client.http.CloseIdleConnections()
	return nil
}

// letGo posts each request's paths to its resource. One that fails does not hold back the others.
func (b *Backend) letGo(ctx context.Context, resource string, requests []stager.Request) (first error) {
	for id, paths := range byHandle(requests) {
		err := b.inBatches(b.spellAll(paths), func(batch []string) error {
			return b.client.call(ctx, http.MethodPost, fmt.Sprintf(resource, url.PathEscape(id)), pathList{batch}, nil)
		})
		switch {
		case err == nil || statusOf(err) == http.StatusNotFound:
		case aboutOneRequest(err):
			first = cmp.Or(first, err)
		default:
			return err
		}
	}
	return first
}

// aboutOneRequest reports whether other requests may fare better than the one that met this error.
func aboutOneRequest(err error) bool {
	status := statusOf(err)
	return status == http.StatusBadRequest || status == http.StatusForbidden || status == http.StatusInternalServerError
}

// byHandle groups the paths of the requests that the server knows of.
func byHandle(requests []stager.Request) map[string][]string {
	groups := map[string][]string{}
	for _, r := range requests {
		if r.Handle != "" {
			groups[r.Handle] = append(groups[r.Handle], r.Path)
		}
	}
	return groups
}

// inBatches passes names to send in lists that the server takes.
func (b *Backend) inBatches(names []string, send func([]string) error) error {
	for len(names) > 0 {
		n := min(b.batch, len(names))
		switch err := send(names[:n]); {
		case err == nil:
			names = names[n:]
		case statusOf(err) == http.StatusRequestEntityTooLarge && n > 1:
			b.batch = (n + 1) / 2
		default:
			return err
		}
	}
	return nil
}

// spell returns the API's name for a path of the store. Every call uses it,
// since a server may ignore a release that is spelt unlike its request.
func (b *Backend) spell(p string) (string, error) {
	below, inside := strings.CutPrefix(clean(p), b.storePrefix)
	if !inside {
		return "", errors.New("it lies outside the store's staging.store_prefix")
	}
	if !utf8.ValidString(p) {
		return "", errors.New("its name is not UTF-8, which the Tape REST API cannot carry")
	}
	return path.Join(b.apiPrefix, below), nil
}

// spellAll returns the distinct names of the paths that have one, in order.
func (b *Backend) spellAll(paths []string) (names []string) {
	seen := map[string]bool{}
	for _, p := range paths {
		if name, err := b.spell(p); err == nil && !seen[name] {
			names, seen[name] = append(names, name), true
		}
	}
	return names
}

func clean(p string) string { return path.Join("/", p) }
