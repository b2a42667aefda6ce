package logserver

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

const (
	// flushTime is the longest that Close waits for a server that it is connected to.
	flushTime = 2 * time.Second
	// dialDelay spares both ends the connection of an attempt that is over before anyone could look at it.
	dialDelay = 500 * time.Millisecond
)

// cutNotice ends a log that has reached its limit.
const cutNotice = "\ncrs: the log is cut here, at its limit; set stdout and stderr to keep all of a program's output\n"

// Client is a runner's log. What is written goes to a local file, and from
// there to the server whenever that can be reached. Only Lease, Declare and
// Close wait for the network, and all methods may be called concurrently.
type Client struct {
	*requests
	file    *os.File
	attempt job.Attempt
	to      spool.Logserver

	wake    chan struct{} // there are lines to send
	hurry   chan struct{} // there is a step to report, or the client closes
	stopped chan struct{} // closed when streaming has ended
	stop    context.CancelFunc

	mu        sync.Mutex
	size      int64
	steps     []job.Progress
	connected bool
	closing   bool
}

// Open appends to the log at path, and streams it to a server unless to.Address is empty.
func Open(path string, attempt job.Attempt, to spool.Logserver) (*Client, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	ctx, stop := context.WithCancel(context.Background())
	patience := dialPatience
	if to.Address == "" {
		patience = 0
	}
	c := &Client{
		requests: newRequests(patience),
		file:     file, attempt: attempt, to: to,
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), stopped: make(chan struct{}), stop: stop,
		size: size,
	}
	go func() {
		defer close(c.stopped)
		select {
		case <-time.After(dialDelay):
		case <-c.asked:
		case <-ctx.Done():
		}
		if to.Address != "" && ctx.Err() == nil {
			c.stream(ctx)
		}
	}()
	return c, nil
}

// Write appends to the log. At its limit it says so in the log and discards the
// rest without an error, because a talkative program has not failed.
func (c *Client) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data := p
	switch room := logLimit(c.to.Offset) - int64(len(cutNotice)) - c.size; {
	case room < 0:
		return len(p), nil
	case room < int64(len(p)):
		data = slices.Concat(p[:room], []byte(cutNotice))
	}
	n, err := c.file.Write(data)
	c.size += int64(n)
	signal(c.wake)
	if err != nil {
		return min(n, len(p)), err
	}
	return len(p), nil
}

// Report tells the server, now and after every reconnection, that the attempt has reached a step.
func (c *Client) Report(p job.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p.Machine = machineName(p.Machine) // so that it fits a frame
	c.steps = append(c.steps, p)
	signal(c.hurry)
}

// Close gives a server that is there a moment to take the rest, and closes the
// file. What the server misses is no error: Logs.Finish takes it from the file.
func (c *Client) Close() error {
	c.mu.Lock()
	c.closing = true
	connected := c.connected
	c.mu.Unlock()
	if connected {
		signal(c.hurry)
		select {
		case <-c.stopped:
		case <-time.After(flushTime):
		}
	}
	c.stop()
	<-c.stopped
	return c.file.Close()
}
