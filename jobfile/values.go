package jobfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Each reader here takes an entry without text as one that was left out.

func (p *parser) boolean(e entry) bool {
	switch strings.ToLower(e.text) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0", "":
	default:
		p.reject(e, "must be true or false")
	}
	return false
}

// integer returns -1 for an entry that is left out or wrong.
func (p *parser) integer(e entry, least, most int) int {
	if e.text == "" {
		return -1
	}
	n, ok := index(e.text)
	if !ok || n < least || n > most {
		p.reject(e, "must be a whole number from %d to %d", least, most)
		return -1
	}
	return n
}

// positive returns 0 for an entry that is left out or wrong.
func (p *parser) positive(e entry, most int) int { return max(p.integer(e, 1, most), 0) }

// selection reads which of the job's files a program sees: all of them, unless the key is there.
func (p *parser) selection(e entry, k kind, files int) []int {
	var chosen []int
	if e.line == 0 {
		chosen = slices.Grow(chosen, files)
		for i := range files {
			chosen = append(chosen, i)
		}
		return chosen
	}
	seen := make(map[int]bool)
	for word := range strings.FieldsFuncSeq(e.text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		switch n, ok := index(word); {
		case !ok:
			p.reject(e, "must be a list of numbers, such as 0, 2")
			return nil
		case seen[n]:
			p.reject(e, "lists %d twice", n)
		case n >= files && !p.doubtful[k]:
			p.reject(e, "lists %d, but there is no %s", n, heading{k, n})
		default:
			seen[n], chosen = true, append(chosen, n)
		}
	}
	return chosen
}

// A measure is a kind of quantity that is written with a unit.
type measure struct {
	units       map[string]float64
	least, most float64
	example     string
	bounds      string
}

// Sizes count in 1024s however their unit is spelt, as in HTCondor.
var sizes = measure{
	units: map[string]float64{
		"k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10,
		"m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20,
		"g": 1 << 30, "gb": 1 << 30, "gib": 1 << 30,
		"t": 1 << 40, "tb": 1 << 40, "tib": 1 << 40,
	},
	least: 1 << 10, most: 1 << 50, example: "500MB or 4GB", bounds: "1KB to 1024TB",
}

const minute, hour, day = 60, 60 * 60, 24 * 60 * 60

var seconds = measure{
	units: map[string]float64{
		"ms": 0.001, "s": 1, "sec": 1, "second": 1, "seconds": 1,
		"m": minute, "min": minute, "minute": minute, "minutes": minute,
		"h": hour, "hr": hour, "hour": hour, "hours": hour,
		"d": day, "day": day, "days": day,
	},
	least: 1, most: 365 * day, example: "90m, 36h or 1d12h", bounds: "1s to 365d",
}

func (p *parser) size(e entry) int64 { return p.quantity(e, sizes) }

// ParseSize reads a number of bytes as job files write it, but up to the size of
// a site's disks. Its error reads on from the name of the setting.
func ParseSize(text string) (int64, error) {
	m := sizes
	m.most, m.example, m.bounds = 1<<60, "500GB or 20TB", "1KB to 1048576TB"
	total, err := m.read(text)
	return int64(math.Round(total)), err
}

func (p *parser) duration(e entry) time.Duration {
	return time.Duration(p.quantity(e, seconds)) * time.Second
}

// ParseDuration reads a time as job files write it, but from 0 and with fractions
// of a second. Its error reads on from the name of the setting.
func ParseDuration(text string) (time.Duration, error) {
	if text = strings.TrimSpace(text); text == "0" { // which is the same in any unit
		return 0, nil
	}
	m := seconds
	m.least, m.bounds = 0, "0s to 365d"
	total, err := m.read(text)
	return time.Duration(math.Round(total * float64(time.Second))), err
}

func (p *parser) quantity(e entry, m measure) int64 {
	if e.text == "" {
		return 0
	}
	total, err := m.read(e.text)
	if err != nil {
		p.reject(e, "%v", err)
	}
	return int64(math.Round(total))
}

func (m measure) read(text string) (float64, error) {
	total, ok := m.parse(text)
	switch {
	case strings.TrimFunc(text, isDecimal) == "":
		return 0, fmt.Errorf("is ambiguous without a unit; write it like %s", m.example)
	case !ok:
		return 0, fmt.Errorf("must be a number and a unit, like %s", m.example)
	case total < m.least || total > m.most:
		return 0, fmt.Errorf("must be from %s", m.bounds)
	}
	return total, nil
}

// parse adds up terms such as "1d 12h", each with a smaller unit than the one before.
func (m measure) parse(text string) (total float64, ok bool) {
	previous := math.Inf(1)
	for text = strings.ToLower(text); text != ""; {
		rest := strings.TrimLeftFunc(text, isDecimal)
		n, err := strconv.ParseFloat(text[:len(text)-len(rest)], 64)
		text = strings.TrimLeftFunc(rest, func(r rune) bool { return !isDecimal(r) })
		unit, known := m.units[strings.TrimSpace(rest[:len(rest)-len(text)])]
		if err != nil || !known || unit >= previous {
			return 0, false
		}
		total, previous = total+n*unit, unit
	}
	return total, true
}

func isDecimal(r rune) bool { return isDigit(r) || r == '.' }
