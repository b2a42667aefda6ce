package daemon

import (
	"io"
	"os"
	"runtime/debug"

	"github.com/sirupsen/logrus"
	"gopkg.in/natefinch/lumberjack.v2"
)

// A log is rotated at logMegabytes, and oldLogs earlier ones are kept.
const (
	logMegabytes = 50
	oldLogs      = 5
)

func newLogger(path string, foreground bool) *logrus.Logger {
	log := logrus.New()
	log.Formatter = &logrus.TextFormatter{DisableColors: true}
	log.Out = &logFile{rotated: lumberjack.Logger{Filename: path, MaxSize: logMegabytes, MaxBackups: oldLogs}}
	if foreground {
		log.Out = io.MultiWriter(os.Stderr, log.Out)
	}
	return log
}

// logFile is a rotated log whose newest file also takes the runtime's report of a crash.
type logFile struct {
	rotated lumberjack.Logger
	crashes os.FileInfo // the file that a crash would go to
}

// Write relies on logrus to call it from one goroutine at a time.
func (l *logFile) Write(p []byte) (int, error) {
	n, err := l.rotated.Write(p)
	if err != nil {
		return n, err
	}
	newest, err := os.Stat(l.rotated.Filename)
	if err != nil || os.SameFile(newest, l.crashes) {
		return n, nil // the line is written, and the next one looks again
	}
	file, err := os.OpenFile(l.rotated.Filename, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return n, err
	}
	defer file.Close()
	l.crashes = newest
	return n, debug.SetCrashOutput(file, debug.CrashOptions{})
}
