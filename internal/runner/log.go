package runner

import (
	"fmt"
	"io"
	"sync"
	"time"

	"crs/internal/job"
)

const (
	// logLimit is how much of the programs' output an attempt's log takes.
	logLimit = 16 << 20
	// tailSize is how much it takes beyond that from the end of each program's output, where a crash is explained.
	tailSize = 64 << 10
)

// jobLog mixes the runner's lines with what the programs print. A job is worth
// more than its log, so a log that can't be written fails nothing.
type jobLog struct {
	mu      sync.Mutex
	out     io.Writer
	midLine bool
	taken   int    // bytes of the programs' output
	over    int64  // bytes that the current program has printed past the limit
	tail    []byte // the last of those
}

// printf adds a line of the runner's own.
func (l *jobLog) printf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.line(fmt.Sprintf(format, args...))
}

// Write adds output of a program.
func (l *jobLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	fits := min(len(p), logLimit-l.taken)
	l.taken += fits
	l.write(p[:fits])
	if rest := p[fits:]; len(rest) > 0 {
		if l.over == 0 {
			l.line(fmt.Sprintf("the log is full at %d MiB, and keeps only the end of the rest; to keep it all, set stdout and stderr", logLimit>>20))
		}
		l.over += int64(len(rest))
		l.tail = append(l.tail, rest...)
		l.tail = l.tail[max(0, len(l.tail)-tailSize):]
	}
	return len(p), nil
}

// flushTail adds the end of what a program printed past the limit.
func (l *jobLog) flushTail() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.over > 0 {
		l.line(fmt.Sprintf("%d bytes were left out before this", l.over-int64(len(l.tail))))
		l.write(l.tail)
		l.over, l.tail = 0, nil
	}
}

func (l *jobLog) line(text string) {
	if l.midLine {
		l.write([]byte("\n"))
	}
	l.write(fmt.Appendf(nil, "%s crs_run: %s\n", time.Now().Format(time.RFC3339), text))
}

func (l *jobLog) write(p []byte) {
	if len(p) > 0 {
		_, _ = l.out.Write(p)
		l.midLine = p[len(p)-1] != '\n'
	}
}

func describe(sum job.Sum) string {
	return fmt.Sprintf("%d bytes (adler32 %s)", sum.Size, sum.Adler32)
}

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Millisecond) }
