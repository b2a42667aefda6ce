package cli

import (
	"fmt"
	"strings"

	"crs/jobfile"

	"crs/internal/job"
)

// counted gives "1 job" or "2 jobs".
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// byState gives counts such as "3 DONE, 1 ERROR".
func byState(counts map[job.State]int) string {
	var parts []string
	for _, state := range job.States {
		if n := counts[state]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	return strings.Join(parts, ", ")
}

func sum(counts map[job.State]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

// unknownWord refuses a word, and names the one that was likely meant or else all choices.
func unknownWord[W ~string](kind string, word W, known []W) error {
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
