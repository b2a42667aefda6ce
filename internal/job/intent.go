package job

import "time"

// Intent is a runner's word, given beforehand, that a file is about to appear under an output's final name.
type Intent struct {
	Output int `json:"output"`
	// Sum is the file's content. It is unknown for a UNIX output until the programs have ended.
	Sum Sum `json:"sum,omitzero"`
	// Since is when the programs started, for an intent without a Sum.
	Since time.Time `json:"since,omitzero"`
}

// Unfinished is an attempt that may have left files which the ledger does not know.
type Unfinished struct {
	Attempt Attempt   `json:"attempt"`
	Intents []Intent  `json:"intents,omitempty"` // oldest first
	Ended   time.Time `json:"ended"`             // at the latest
}
