package schema

import (
	"cmp"
	"slices"

	"crs/internal/job"
)

// Selector chooses the jobs that match all of its fields. An empty field matches every job.
type Selector struct {
	IDs         []Range
	States      []job.State
	Queues      []string
	Productions []string
	Owners      []string
	Projects    []string
	Codes       []job.Code
	Stale       bool
	// Name and Machine are patterns, in which * is any text and ? any letter.
	Name    string
	Machine string
}

// Range is the ids from First to Last, inclusive.
type Range struct{ First, Last job.ID }

// Ranges covers ids with as few ranges as it can.
func Ranges(ids []job.ID) []Range {
	ranges := make([]Range, len(ids))
	for i, id := range ids {
		ranges[i] = Range{id, id}
	}
	return merge(ranges)
}

// merge sorts ranges and joins those that touch.
func merge(ranges []Range) []Range {
	var merged []Range
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.First, b.First) }) {
		if last := len(merged) - 1; last >= 0 && r.First-1 <= merged[last].Last {
			merged[last].Last = max(merged[last].Last, r.Last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}
