package cli

import (
	"os"
	"sync"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// patience is how long work goes on before it gets a bar.
const patience = 500 * time.Millisecond

// Progress is a bar on standard error. It is drawn only on a terminal, and only
// once the work has lasted a moment. It is safe for concurrent use.
type Progress struct {
	label  string
	total  int
	due    time.Time
	hidden bool

	mu     sync.Mutex
	done   int
	screen *mpb.Progress // nil while nothing is drawn
	bar    *mpb.Bar
}

// NewProgress starts to time work of total steps.
func NewProgress(label string, total int) *Progress {
	return &Progress{label: label, total: total, due: time.Now().Add(patience), hidden: !IsTerminal(os.Stderr)}
}

// Add counts n more steps as done.
func (p *Progress) Add(n int) { p.update(func() { p.done += n }) }

// Set says how many steps are done.
func (p *Progress) Set(done int) { p.update(func() { p.done = done }) }

func (p *Progress) update(count func()) {
	if p.hidden {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	count()
	if p.screen == nil {
		if time.Now().Before(p.due) {
			return
		}
		p.screen = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
		// A bar that is given its total afterwards doesn't end by itself.
		p.bar = p.screen.AddBar(0,
			mpb.PrependDecorators(decor.Name(p.label)),
			mpb.AppendDecorators(decor.CountersNoUnit("%d of %d  "), decor.Elapsed(decor.ET_STYLE_GO)))
		p.bar.SetTotal(int64(p.total), false)
	}
	p.bar.SetCurrent(int64(p.done))
}

// Clear takes the bar off the screen: call it at the end, and before printing.
// A further Add or Set brings it back.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.screen != nil {
		p.bar.Abort(true)
		p.screen.Wait()
		p.screen = nil
	}
}

// newListProgress is NewProgress for work that may list its steps on standard
// output. Where those lines reach the terminal, they take the place of the bar.
func newListProgress(label string, total int, listed bool) *Progress {
	p := NewProgress(label, total)
	p.hidden = p.hidden || listed && IsTerminal(os.Stdout)
	return p
}
