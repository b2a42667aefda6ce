package control

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"time"

	"crs/internal/job"
)

// Reason is what a job waits for.
type Reason struct {
	Code string `json:"reason"` // for scripts, so it never changes
	Text string `json:"text"`   // one sentence
}

// Explainer gives the reasons for those of the jobs that submitd has.
type Explainer func([]job.ID) (map[job.ID]Reason, error)

// ErrNotRunning means that nobody listens on the socket.
var ErrNotRunning = errors.New("submitd is not running on this machine")

const (
	conversationTime = 15 * time.Second
	maxQuestion      = 1 << 20 // bytes, which is many pages of ids
)

type answer struct {
	Reasons map[job.ID]Reason `json:"reasons"`
	Error   string            `json:"error"`
}

// Why asks the submitd whose socket is in dir about a page of jobs.
func Why(dir string, ids []job.ID) (map[job.ID]Reason, error) {
	conn, err := dial(dir)
	if err != nil {
		return nil, ErrNotRunning
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(conversationTime)); err != nil {
		return nil, err
	}
	if err := json.NewEncoder(conn).Encode(ids); err != nil {
		return nil, err
	}
	replies := json.NewDecoder(conn)
	if err := replies.Decode(&Health{}); err != nil {
		return nil, err
	}
	var a answer
	if err := replies.Decode(&a); err != nil {
		return nil, err
	}
	if a.Error != "" {
		return nil, errors.New(a.Error)
	}
	return a.Reasons, nil
}

// converse serves one connection. Most callers have hung up already, which is no fault.
func converse(conn net.Conn, health Health, explain Explainer) {
	defer conn.Close()
	replies := json.NewEncoder(conn)
	var ids []job.ID
	if conn.SetDeadline(time.Now().Add(conversationTime)) != nil || replies.Encode(health) != nil ||
		json.NewDecoder(io.LimitReader(conn, maxQuestion)).Decode(&ids) != nil {
		return
	}
	reasons, err := explain(ids)
	a := answer{Reasons: reasons}
	if err != nil {
		a.Error = err.Error()
	}
	_ = replies.Encode(a)
}
