package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
)

// failure is an error with a code. The log gets all of it, and the result an account that names no file of the job.
type failure struct {
	job.Failure
	cause error // nil if the text says it all
}

func (f failure) Error() string {
	if f.cause == nil {
		return f.Text
	}
	return fmt.Sprintf("%s: %v", f.Text, f.cause)
}

// failf makes a failure of our own words, which must name no file.
func failf(code job.Code, kind job.Kind, format string, args ...any) error {
	return failure{Failure: job.Failf(code, format, args...).Of(kind)}
}

// fail makes a failure of what went wrong and its cause.
func fail(code job.Code, what string, cause error) error {
	return failure{job.Failure{Code: code, Text: what, Kind: kindOf(code, cause)}, cause}
}

func (a *attempt) failureOf(err error) job.Failure {
	switch f, ok := errors.AsType[failure](err); {
	case !ok:
		return job.Failf(job.CodeIO, "%s", a.nameless(err)).Of(job.KindWorker)
	case f.cause != nil:
		label, _, _ := strings.Cut(f.Text, ": ") // a cause often begins with the same file
		return job.Failf(f.Code, "%s: %s", f.Text, strings.TrimPrefix(a.nameless(f.cause), label+": ")).Of(f.Kind)
	default:
		return f.Failure
	}
}

// reason is a cause in our own words, which name no file.
type reason string

func (r reason) Error() string { return string(r) }

// verdict is a reason that no retry will change.
type verdict string

func (v verdict) Error() string { return string(v) }

func (v verdict) Unwrap() []error { return []error{reason(v), storage.ErrPermanent} }

var unescape = strings.NewReplacer(`\\`, `\\`, `\n`, "\n", `\r`, "\r", `\t`, "\t")

// nameless gives an error's cause on one line, without the names of the job's files.
func (a *attempt) nameless(err error) string {
	if r, ok := errors.AsType[reason](err); ok {
		return string(r)
	}
	if call, ok := errors.AsType[*fs.PathError](err); ok && call.Op != "fork/exec" && strings.HasPrefix(err.Error()+"\n", call.Error()+"\n") {
		return call.Err.Error()
	}
	if errors.Is(err, storage.ErrMissing) {
		return "no such file"
	}
	// A tool's words are quoted, and the letter of an escape must not join the name that follows it.
	text := relabel(strings.ToValidUTF8(unescape.Replace(err.Error()), "?"), a.labels())
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// labels maps each way in which an error may name one of the job's files to the file's label.
func (a *attempt) labels() map[string]string {
	labels := map[string]string{}
	add := func(f *file, names ...string) {
		for _, name := range names {
			if _, taken := labels[name]; !taken || f.result.State == job.FileError {
				quoted := strconv.Quote(name)
				labels[name], labels[unescape.Replace(quoted[1:len(quoted)-1])] = f.label, f.label
			}
		}
	}
	for _, f := range slices.Concat(a.inputs, a.outputs) {
		add(f, f.Path, f.local, f.Name())
	}
	for _, out := range a.outputs {
		temp := spool.Temporary(a.spec.Attempt, a.spec.Job.Outputs, out.n)
		add(out, temp.Path, temp.Name())
	}
	return labels
}

// relabel replaces names by their labels, except within a longer word.
func relabel(text string, labels map[string]string) string {
	var patterns []string
	for name := range labels {
		if name != "" && strings.Contains(text, name) {
			patterns = append(patterns, wordEnd(name[0])+regexp.QuoteMeta(name)+wordEnd(name[len(name)-1]))
		}
	}
	if patterns == nil {
		return text
	}
	names := regexp.MustCompile(strings.Join(patterns, "|"))
	names.Longest()
	return names.ReplaceAllStringFunc(text, func(name string) string { return labels[name] })
}

// wordEnd is the pattern for the edge of a name that begins or ends with c.
func wordEnd(c byte) string {
	if c <= unicode.MaxASCII && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))) {
		return `\b`
	}
	return ""
}
