package tapesim

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
)

// Control steers the simulator that serves a folder, from any process.
type Control struct{ Root string }

// Stats returns the library's counters.
func (c Control) Stats(ctx context.Context) (Stats, error) {
	return ask[Stats](ctx, c.Root, "stats", struct{}{})
}

// Purge drops the files with these HPSS paths from the cache, or all files if none is given.
func (c Control) Purge(ctx context.Context, paths ...string) error {
	_, err := ask[struct{}](ctx, c.Root, "purge", paths)
	return err
}

// Pause stops simulated time. Requests are still taken, and cached files served.
func (c Control) Pause(ctx context.Context) error {
	_, err := ask[struct{}](ctx, c.Root, "pause", true)
	return err
}

// Resume starts simulated time again.
func (c Control) Resume(ctx context.Context) error {
	_, err := ask[struct{}](ctx, c.Root, "pause", false)
	return err
}

// Outage begins or ends a time in which every call fails. The library keeps its requests and works on.
func (c Control) Outage(ctx context.Context, down bool) error {
	_, err := ask[struct{}](ctx, c.Root, "outage", down)
	return err
}

// Inject gives a file a fault, in place of any that it has.
func (c Control) Inject(ctx context.Context, f Fault) error {
	_, err := ask[struct{}](ctx, c.Root, "fault", f)
	return err
}

// ask calls a function that the server offers through handle.
func ask[Out, In any](ctx context.Context, root, name string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://tapesim/"+name, bytes.NewReader(body))
	if err != nil {
		return out, err
	}
	transport := http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return atSocket(root, func(address string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", address) })
	}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return out, fmt.Errorf("no answer from a tapesim for %s (start one with tapesim serve): %w", root, err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err != nil {
		return out, err
	}
	if response.StatusCode != http.StatusOK {
		return out, errors.New(strings.TrimSpace(string(body)))
	}
	err = json.Unmarshal(body, &out)
	return out, err
}
