package job

import (
	"regexp"
	"strings"
)

var (
	// telling matches the words before a number that tells one cause from another.
	telling   = regexp.MustCompile(`(?i)^(status|code|subcode|signal|errno|error|exit|exited|returned)$`)
	checksum  = regexp.MustCompile(`^[0-9a-f]{8,}$`)
	number    = regexp.MustCompile(`[0-9]+([.:][0-9]+)*`)
	duration  = regexp.MustCompile(`^([0-9.]+(h|m|s|ms|µs))+$`)
	constants = regexp.MustCompile(`^(exec-[0-9]+|adler32|SIG[A-Z0-9]+)$`)
)

// CauseOf folds what differs between jobs that failed for one reason: paths, temporary names,
// the machine, checksums, times and numbers. Exit statuses, signals and the program's number stay.
func CauseOf(text, machine string) string {
	words := strings.Fields(text)
	before := ""
	for i, whole := range words {
		word := strings.Trim(whole, `"'()[],;:`)
		if folded := fold(word, before, machine); folded != word {
			words[i] = strings.Replace(whole, word, folded, 1)
		}
		if word != "with" {
			before = word
		}
	}
	return strings.Join(words, " ")
}

func fold(word, before, machine string) string {
	switch {
	case word == machine && word != "":
		return "<machine>"
	case strings.Contains(word, ".crs-"):
		return "<temporary>"
	case strings.HasPrefix(word, "/") || strings.HasPrefix(word, "./") || strings.Contains(word, "://"):
		return "<path>"
	case before == "adler32" && checksum.MatchString(word):
		return "N"
	case !strings.ContainsAny(word, "0123456789") || constants.MatchString(word):
		return word
	case len(word) <= 4 && telling.MatchString(before):
		return word
	case duration.MatchString(word):
		return "<time>"
	case checksum.MatchString(word): // or a long number, which can't be told from one
		return "N"
	}
	return number.ReplaceAllString(word, "N")
}
