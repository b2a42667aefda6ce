package jobfile

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// closest returns the known word that word is likely a slip for, or "".
func closest(word string, known []string) string {
	best, limit := "", 1+min(len(word)/4, 2)
	for _, candidate := range known {
		if len(word) > len(candidate)+limit {
			continue
		}
		if d := levenshtein.ComputeDistance(word, candidate); d <= limit {
			best, limit = candidate, d-1
		}
	}
	return best
}

// Advice suggests the word that was likely meant, or else lists the choices.
func Advice(word string, known []string) string {
	if meant := closest(word, known); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "the known ones are " + strings.Join(known, ", ")
}
