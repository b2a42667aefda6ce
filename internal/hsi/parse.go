package hsi

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

// File is what hsi says of one path.
type File struct {
	Err    error // if set, nothing else is
	Size   int64
	OnTape bool // not in the disk cache

	// The place, from Locate. An empty file has none.
	Tape     string
	Position int64
	Offset   int64
}

// report is the content of hsi's output, by path.
type report struct {
	cached  map[string]File // from ls -U
	placed  map[string]File // from ls -P
	folders map[string]bool
	faults  map[string]error
	first   error // the first HPSS error, whether or not it named a path
}

var (
	prompt    = regexp.MustCompile(`[A-Z]:(/[^\s:]*->|\[/[^\s\]]*\]:) ?`)
	errorLine = regexp.MustCompile(`^\*\*\* *(.*\[(-\d+): *\w+\])`)
	heading   = regexp.MustCompile(`^(/\S*):$`)
	longLine  = regexp.MustCompile(`^-[-rwxsStT]{9}.*?\s(?:(DISK|TAPE)\s+(\d+)|0)\s+[A-Z][a-z]{2}\s+\d+\s+[\d:]+\s+(\S+)$`)
)

// parse reads hsi's output, passing over banners and whatever else it does not know.
func parse(output string) report {
	r := report{cached: map[string]File{}, placed: map[string]File{}, folders: map[string]bool{}, faults: map[string]error{}}
	var (
		folder string // the heading under which ls -U gives bare names
		last   error  // the error on the line before
	)
	output = prompt.ReplaceAllString(output, "\n")
	for line := range strings.FieldsFuncSeq(output, func(c rune) bool { return c == '\n' || c == '\r' }) {
		text := strings.TrimSpace(line)
		before := last
		last = nil
		if before != nil && strings.HasPrefix(text, "/") && text[0] != line[0] {
			r.faults[path.Clean(text)] = before
		} else if fields := strings.Split(text, "\t"); len(fields) > 1 && (fields[0] == "FILE" || fields[0] == "DIRECTORY") {
			r.addPlace(fields)
		} else if m := errorLine.FindStringSubmatch(text); m != nil {
			last = fault{m[1], kinds[m[2]]}
			if r.first == nil {
				r.first = fault{text: m[1]} // of no kind, as it may be about anything
			}
		} else if m := heading.FindStringSubmatch(text); m != nil {
			folder = path.Clean(m[1])
			r.folders[folder] = true
		} else if m := longLine.FindStringSubmatch(text); m != nil {
			r.addCached(folder, m[3], m[2], m[1] == "TAPE")
		}
	}
	return r
}

func (r report) addCached(folder, name, size string, onTape bool) {
	n, err := strconv.ParseInt("0"+size, 10, 64)
	if err != nil {
		return
	}
	if path.IsAbs(name) {
		folder = ""
	}
	name = path.Join(folder, name)
	r.cached[name] = File{Size: n, OnTape: onTape && n > 0}
	r.folders[path.Dir(name)] = true
}

func (r report) addPlace(fields []string) {
	name := path.Clean(fields[1])
	if fields[0] == "DIRECTORY" {
		r.folders[name] = true
		return
	}
	if len(fields) < 13 {
		return
	}
	position, offset, _ := strings.Cut(fields[4], "+")
	volume, _, _ := strings.Cut(strings.TrimSpace(fields[5]), ",")
	f := File{Tape: volume[:min(6, len(volume))]}
	// A place is only a hint for planning, so an unreadable number is left unknown.
	f.Position, _ = strconv.ParseInt(position, 10, 64)
	f.Offset, _ = strconv.ParseInt(offset, 10, 64)
	r.placed[name] = f
}
