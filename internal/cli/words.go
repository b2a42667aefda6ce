package cli

import (
	"fmt"
	"strings"

	"crs/jobfile"
)

// Counted gives "1 job" or "2 jobs".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// UnknownWord refuses a word, and names the one that was likely meant or else all choices.
func UnknownWord[W ~string](kind string, word W, known []W) error {
	words := make([]string, len(known))
	for i, k := range known {
		words[i] = string(k)
	}
	return Usagef("there is no %s %q; %s", kind, word, jobfile.Advice(string(word), words))
}

// lowering returns a replacer that puts each of words in lower case.
func lowering[W ~string](words ...W) *strings.Replacer {
	var pairs []string
	for _, w := range words {
		pairs = append(pairs, string(w), strings.ToLower(string(w)))
	}
	return strings.NewReplacer(pairs...)
}
