package job

import (
	"fmt"
	"time"
)

// ID names a job. An id is never used twice.
type ID int64

// Attempt names one run of a job. A job's attempts count from 1, through resets too.
type Attempt struct {
	Job ID  `json:"job"`
	N   int `json:"n"`
}

func (a Attempt) String() string { return fmt.Sprintf("%d.%d", a.Job, a.N) }

// Progress is a runner's word that its attempt has reached IMPORTING, RUNNING or EXPORTING.
type Progress struct {
	Attempt Attempt   `json:"attempt"`
	State   State     `json:"state"`
	Machine string    `json:"machine"`
	At      time.Time `json:"at"`
}

// Usage is what an attempt's programs consumed.
type Usage struct {
	CPU    time.Duration `json:"cpu"`
	Memory int64         `json:"memory"` // the peak, in bytes
}

// Sum identifies a file's content.
type Sum struct {
	Size    int64  `json:"size"`
	Adler32 string `json:"adler32,omitempty"` // 8 hex digits in lower case; empty where unknown
}

// FileResult is what became of one input or output in an attempt.
type FileResult struct {
	State FileState `json:"state"`
	Sum   Sum       `json:"sum,omitzero"`
	Disk  string    `json:"disk,omitempty"` // of an output in a pool
}
