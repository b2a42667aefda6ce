package hsi

import "errors"

// The client's errors match one of these where asking again will not help. Any other error may pass.
var (
	ErrMissing = errors.New("no such file")
	ErrRefused = errors.New("refused") // a denied permission, a folder, a name that hsi cannot carry
)

// Lasting reports whether err will be the same when asked again.
func Lasting(err error) bool { return errors.Is(err, ErrMissing) || errors.Is(err, ErrRefused) }

// fault is an error about one file. Its text does not name the file.
type fault struct {
	text string
	kind error // ErrMissing, ErrRefused or nil
}

func (f fault) Error() string { return f.text }
func (f fault) Unwrap() error { return f.kind }

var errFolder = fault{"it is a folder, not a file", ErrRefused}

// kinds classifies HPSS's error numbers. Full (-28, -88), busy (-16), no connection (-50),
// timed out (-78) and I/O error (-5, also seen when HPSS is down) are absent because they pass.
var kinds = map[string]error{
	"-1":  ErrRefused, // not permitted
	"-2":  ErrMissing,
	"-13": ErrRefused, // denied
	"-20": ErrRefused, // a file stands where a folder should
	"-21": ErrRefused, // a folder stands where a file should
}

// Kind returns ErrMissing or ErrRefused for one of HPSS's error numbers, such as "-2", or nil if it may pass.
func Kind(number string) error { return kinds[number] }

// refuseUnsafe is CheckPath as an ErrRefused.
func refuseUnsafe(paths ...string) error {
	for _, p := range paths {
		if err := CheckPath(p); err != nil {
			return fault{err.Error(), ErrRefused}
		}
	}
	return nil
}
