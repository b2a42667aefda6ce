package farm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Rule is what operators have said of one machine.
type Rule struct {
	Rank     float64     `json:"rank,omitempty"`  // its speed, in place of the farm's figure
	Limit    int         `json:"limit,omitempty"` // on our attempts there
	Offline  bool        `json:"offline,omitempty"`
	Reason   string      `json:"reason,omitempty"` // for being offline
	Reserved Reservation `json:"reserved,omitempty"`
}

// Rules holds each machine's rule under its name.
type Rules map[string]Rule

// Reservation is words such as "D3D PBXM ~cpuhog". A job's owner or project must
// be one of the plain words, if there are any, and neither may be a word that has a ~.
type Reservation string

const maxReservation = 1000

var reservationWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^~?[^~/\pC]+$`) })

// ParseReservation takes words that are split by spaces or commas.
func ParseReservation(text string) (Reservation, error) {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	joined := strings.Join(words, " ")
	if joined == "" || len(joined) > maxReservation {
		return "", fmt.Errorf("a reservation is 1 to %d bytes of owners and projects, such as 'D3D PBXM ~cpuhog'", maxReservation)
	}
	for _, word := range words {
		if !reservationWord().MatchString(word) {
			return "", fmt.Errorf("%q is not NAME or ~NAME; put the reservation in quotes, or the shell turns ~NAME into a folder", word)
		}
		if slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(other, "~"+word) }) {
			return "", fmt.Errorf("%q is both admitted and shut out; remove one of the two", word)
		}
	}
	return Reservation(joined), nil
}

// Admits reports whether the jobs of an owner and a project may use the machine.
func (r Reservation) Admits(owner, project string) bool {
	exclusive, named := false, false
	for word := range strings.FieldsSeq(string(r)) {
		name, shutOut := strings.CutPrefix(word, "~")
		matches := strings.EqualFold(name, owner) || strings.EqualFold(name, project)
		if shutOut && matches {
			return false
		}
		exclusive, named = exclusive || !shutOut, named || matches
	}
	return named || !exclusive
}
