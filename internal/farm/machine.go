package farm

import (
	"fmt"
	"slices"
	"strings"

	"crs/jobfile"
)

// Machine is one machine of a farm.
type Machine struct {
	Name        string // in lower case, here and in a Report
	Cores, Free int
	Largest     jobfile.Resources // that one attempt can get; zero where that is no obstacle
	KFlops      float64           // zero where unknown
	Load        float64
}

// Unknown says that a name is none of the machines', and which may have been meant.
func Unknown(name string, machines []Machine) string {
	text := fmt.Sprintf("the farm has no machine %q", name)
	names := make([]string, len(machines))
	for i, m := range machines {
		if names[i] = m.Name; ShortName(m.Name) == ShortName(name) {
			return fmt.Sprintf("%s; did you mean %q?", text, m.Name)
		}
	}
	const longestAdvice = 300 // a list of a large pool helps nobody
	if advice := jobfile.Advice(name, names); len(names) > 0 && len(advice) <= longestAdvice {
		return text + "; " + advice
	}
	return text
}

// ShortName is a machine's name without its domain.
func ShortName(name string) string {
	short, _, _ := strings.Cut(strings.ToLower(name), ".")
	return short
}

// Place is where an attempt may start. The zero Place is anywhere. Its lists are in order of name.
type Place struct {
	Avoid    []string
	Confined bool // to the machines in Only
	Only     []string
	Ranks    []Rank // the farm is to prefer fast machines, and take these speeds over its own
}

// Rank is the speed of a machine.
type Rank struct {
	Machine string
	Speed   float64
}

// Allows reports whether an attempt may start on a machine.
func (p Place) Allows(machine string) bool {
	_, avoided := slices.BinarySearch(p.Avoid, machine)
	_, listed := slices.BinarySearch(p.Only, machine)
	return !avoided && (listed || !p.Confined)
}

// Without returns the place less some machines.
func (p Place) Without(machines []string) Place {
	p.Avoid = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Avoid, machines))))
	return p
}

// Equal reports whether two places say the same.
func (p Place) Equal(q Place) bool {
	return p.Confined == q.Confined && slices.Equal(p.Avoid, q.Avoid) && slices.Equal(p.Only, q.Only) && slices.Equal(p.Ranks, q.Ranks)
}
