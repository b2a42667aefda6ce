package production

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"crs/jobfile"
)

// checkCycles reads the table once more, now that every output is known, and refuses a row of each cycle.
func (l *loader) checkCycles(ctx context.Context) error {
	sources := map[int32][]int32{} // the lines that each line reads from
	for page, err := range l.candidates(ctx, l.describe) {
		if err != nil {
			return err
		}
		for _, c := range page {
			line := int32(c.line)
			for _, k := range c.marks.inputs {
				if from := l.claims.outputs[k]; from != 0 && from != line && !l.refused[c.line] {
					sources[line] = append(sources[line], from)
				}
			}
		}
	}
	onTrail := map[int32]bool{}
	var search func(line int32)
	search = func(line int32) {
		upstream := sources[line]
		delete(sources, line)
		onTrail[line] = true
		for _, from := range upstream {
			if !onTrail[from] {
				search(from)
			} else if !l.refused[int(from)] {
				l.refused[int(from)] = true
				l.Note(jobfile.Fault{File: l.table.file.Name(), Line: int(from), Text: fmt.Sprintf(
					"its job would wait for itself: it needs line %d, which reads its output; change an input or an output", line)})
			}
		}
		delete(onTrail, line)
	}
	for _, line := range slices.Sorted(maps.Keys(sources)) {
		search(line)
	}
	return nil
}
