// Package logserver is the live view of the farm: the Client in each runner,
// the Server that hears them, and the Logs that it keeps.
//
// An attempt's log is a stream of bytes that only grows, and a job's log is its
// attempts' streams end to end. Every byte so has one position in the job's
// file, and writing it twice changes nothing. That is why either side may be
// restarted at any moment without a line being lost or doubled.
package logserver

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

const (
	// maxBody keeps TLS records small, and with them the buffer that each connection holds.
	maxBody = 4000
	// frameTime bounds a handshake, and the passage of one frame.
	frameTime = 20 * time.Second
)

// kind says what a frame holds. A runner sends hello, hears welcome or refusal,
// and then sends the rest in any order. After the welcome each side skips kinds
// that it does not know, because runners outlive an upgrade of the server.
type kind byte

const (
	kindPing     kind = iota + 1 // in place of hello, or later; answered in kind
	kindHello                    // a hello
	kindWelcome                  // a welcome
	kindRefusal                  // empty: the attempt is not open, and never will be
	kindLog                      // the next bytes of the attempt's log
	kindProgress                 // a job.Progress
	kindLease                    // a request for a turn at a store
	kindRelease                  // a request that ends a lease, or the wait for it
	kindIntents                  // a request to keep intents
	kindAnswer                   // the ID of a request: the lease is granted, or the intents are kept
	kindOrder                    // a spool.Order, for the runner
	kindNudge                    // an errand: pass on the attempt's orders
	kindDecline                  // an errand: an order is not carried out
	kindParcel                   // an errand: keep the chunks that follow
	kindFetch                    // an errand: send what a halt saved, in chunks
	kindChunk                    // the next bytes of a parcel, or none at its end
	kindOutcome                  // the end of an errand
)

type hello struct {
	Attempt job.Attempt `json:"attempt"`
	Token   string      `json:"token"`
}

type welcome struct {
	Have int64 `json:"have"` // how much of the attempt's log the server has
}

// request is what a runner asks of the server. Its ID is unique in the attempt.
type request struct {
	ID      uint64       `json:"id"`
	Store   string       `json:"store,omitempty"`
	InUse   bool         `json:"in_use,omitempty"` // the lease was granted by an earlier server, or taken while there was none
	Intents []job.Intent `json:"intents,omitempty"`
}

// message is a body that travels as JSON.
type message interface {
	hello | welcome | request | job.Progress | spool.Order | errand
}

// frame travels as its kind, two bytes of length, and its body.
type frame struct {
	kind kind
	body []byte
}

func writeFrame(conn net.Conn, f frame) error {
	if err := conn.SetWriteDeadline(time.Now().Add(frameTime)); err != nil {
		return err
	}
	head := binary.BigEndian.AppendUint16([]byte{byte(f.kind)}, uint16(len(f.body)))
	_, err := conn.Write(append(head, f.body...))
	return err
}

// readFrame waits for a frame to begin for as long as the connection's deadline
// allows, and leaves it without a deadline: a job may be silent for days.
func readFrame(conn net.Conn) (frame, error) {
	var head [3]byte
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return frame{}, err
	}
	size := binary.BigEndian.Uint16(head[1:])
	if size > maxBody {
		return frame{}, fmt.Errorf("a frame of %d bytes is over the limit of %d", size, maxBody)
	}
	if err := conn.SetReadDeadline(time.Now().Add(frameTime)); err != nil {
		return frame{}, err
	}
	f := frame{kind(head[0]), make([]byte, size)}
	if _, err := io.ReadFull(conn, f.body); err != nil {
		return frame{}, err
	}
	return f, conn.SetReadDeadline(time.Time{})
}

func writeMessage[M message](conn net.Conn, k kind, m M) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return writeFrame(conn, frame{k, body})
}

func decode[M message](f frame, want kind) (M, error) {
	var m M
	if f.kind != want {
		return m, fmt.Errorf("a frame of kind %d came in place of kind %d", f.kind, want)
	}
	err := json.Unmarshal(f.body, &m)
	return m, err
}
