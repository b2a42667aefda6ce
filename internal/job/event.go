package job

// Event is something that people can get mail about.
type Event string

// The events.
const (
	EventDone    Event = "done"
	EventFailed  Event = "failed"  // a job has become ERROR or HELD
	EventStalled Event = "stalled" // a running job is silent, or nothing starts
	EventRequest Event = "request" // a look, a halt or an archive has finished
)

// Events lists them all.
var Events = []Event{EventDone, EventFailed, EventStalled, EventRequest}
