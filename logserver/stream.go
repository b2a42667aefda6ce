package logserver

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Lines collect between sends, so that the server's work follows bytes and runners rather than lines:
// for gatherTime at least, and for steadyGatherTime once a runner has used up its promptSends.
const (
	gatherTime       = 20 * time.Millisecond
	steadyGatherTime = 2 * time.Second
	promptSends      = 5
)

// stream keeps the server up to date until the client closes or is refused.
func (c *Client) stream(ctx context.Context) {
	delay := newBackOff()
	for first := true; ; first = false {
		began := time.Now()
		err := c.converse(ctx)
		c.refused.Store(errors.Is(err, errNotOpen))
		c.detach(first)

		c.mu.Lock()
		// A server that welcomes and then drops us, for a full disk say, earns no quick return.
		if c.connected && time.Since(began) > delay.MaxInterval {
			delay.Reset()
		}
		c.connected = false
		closing := c.closing
		c.mu.Unlock()

		if closing || errors.Is(err, errNotOpen) || !pause(ctx, delay.NextBackOff()) {
			return
		}
	}
}

// converse lasts for one connection.
func (c *Client) converse(ctx context.Context) error {
	var listener sync.WaitGroup
	defer listener.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()

	conn, err := dial(ctx, c.to)
	if err != nil {
		return err
	}
	have, err := greet(conn, hello{c.attempt, c.to.Token})
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.connected = true
	c.mu.Unlock()

	l := &line{conn: conn}
	c.attach(l)
	// Reading is also how a silent runner learns that the server has gone.
	listener.Go(func() {
		defer hangUp()
		c.listen(l)
	})
	if err := c.send(ctx, conn, have); err != nil {
		return err
	}
	<-ctx.Done() // the server hangs up once it has taken everything
	return nil
}

// greet returns how much of the log the server has.
func greet(conn *tls.Conn, h hello) (int64, error) {
	if err := writeMessage(conn, kindHello, h); err != nil {
		return 0, err
	}
	answer, err := readFrame(conn)
	if err != nil {
		return 0, err
	}
	if answer.kind == kindRefusal {
		return 0, errNotOpen
	}
	w, err := decode[welcome](answer, kindWelcome)
	return w.Have, err
}

// send passes on every step, and the log from a position, until the client closes.
func (c *Client) send(ctx context.Context, conn *tls.Conn, position int64) error {
	buffer := make([]byte, maxBody)
	pace := newPace()
	for reported := 0; ctx.Err() == nil; {
		c.mu.Lock()
		size, steps, closing := c.size, c.steps, c.closing
		c.mu.Unlock()

		for ; reported < len(steps); reported++ {
			if err := writeMessage(conn, kindProgress, steps[reported]); err != nil {
				return err
			}
		}
		for position < size && len(c.hurry) == 0 {
			data := buffer[:min(size-position, maxBody)]
			if _, err := c.file.ReadAt(data, position); err != nil {
				return err
			}
			if err := writeFrame(conn, frame{kindLog, data}); err != nil {
				return err
			}
			position += int64(len(data))
		}
		if closing && position >= size {
			return conn.CloseWrite()
		}
		c.await(ctx, pace)
	}
	return ctx.Err()
}

func newPace() *rate.Limiter { return rate.NewLimiter(rate.Every(steadyGatherTime), promptSends) }

// await returns when there is a step to report, the client closes, or lines have collected.
func (c *Client) await(ctx context.Context, pace *rate.Limiter) {
	var gathered <-chan time.Time
	for wake := c.wake; ; wake = nil {
		select {
		case <-wake:
			gathered = time.After(max(gatherTime, pace.Reserve().Delay()))
			continue
		case <-gathered:
		case <-c.hurry:
		case <-ctx.Done():
		}
		return
	}
}
