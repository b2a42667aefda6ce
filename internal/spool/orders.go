package spool

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"crs/internal/job"
)

// OrderKind is what a person wants of a running attempt.
type OrderKind string

// The kinds of order.
const (
	Look    OrderKind = "look"
	Halt    OrderKind = "halt"
	Archive OrderKind = "archive"
)

// Order stands for as long as its file is in the attempt's folder.
type Order struct {
	Kind OrderKind `json:"kind"`
	ID   string    `json:"id"`
}

// OrderFiles are the paths that belong to an order.
type OrderFiles struct {
	Order   string // empty
	Reply   string // the parcel that answers a look
	Refusal string // the runner's reason
}

// Files returns the paths of an order.
func (s Spool) Files(a job.Attempt, o Order) OrderFiles {
	path := func(role string) string { return filepath.Join(s.Dir(a), role+"."+string(o.Kind)+"."+o.ID) }
	return OrderFiles{path("order"), path("reply"), path("refusal")}
}

// Place gives an open attempt a new order.
func (s Spool) Place(a job.Attempt, kind OrderKind) (Order, error) {
	o := Order{kind, rand.Text()}
	return o, os.WriteFile(s.Files(a, o).Order, nil, 0o600)
}

// Orders lists an attempt's standing orders. A folder that can't be read has none.
func (s Spool) Orders(a job.Attempt) (orders []Order) {
	entries, _ := os.ReadDir(s.Dir(a))
	for _, entry := range entries {
		if parts := strings.Split(entry.Name(), "."); len(parts) == 3 && parts[0] == "order" {
			orders = append(orders, Order{OrderKind(parts[1]), parts[2]})
		}
	}
	return orders
}

// Archiving reports whether an attempt has an order to archive that was placed after a time.
func (s Spool) Archiving(a job.Attempt, after time.Time) bool {
	for _, o := range s.Orders(a) {
		if info, err := os.Stat(s.Files(a, o).Order); o.Kind == Archive && err == nil && info.ModTime().After(after) {
			return true
		}
	}
	return false
}
