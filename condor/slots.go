package condor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crs/internal/farm"
	"crs/jobfile"
)

// Slots adds up the pool's cores. A partitionable slot speaks for all of its own. Those that it
// has handed out are not added from their slots, which the collector hears of at other moments.
func (f *Farm) Slots(ctx context.Context) (slots farm.Slots, _ error) {
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	out, err := call(ctx, "", "condor_status", "-constraint", "(Cpus > 0 || PartitionableSlot) && DynamicSlot =!= true && BackfillSlot =!= true",
		"-af", "int(TotalSlotCpus ?: Cpus)", `State =?= "Unclaimed" ? int(Cpus) : 0`, "int(TotalSlotMemory ?: Memory)",
		"real(KFlops ?: 0)", "real(TotalLoadAvg ?: 0)", "toLower(Machine)")
	if err != nil {
		return slots, err
	}
	machines := map[string]farm.Machine{}
	for line := range strings.Lines(string(out)) {
		var slot farm.Machine
		if _, err := fmt.Sscan(line, &slot.Cores, &slot.Free, &slot.Largest.Memory, &slot.KFlops, &slot.Load, &slot.Name); err != nil {
			return farm.Slots{}, fmt.Errorf("reading condor_status: %w", err)
		}
		slot.Largest.CPUs, slot.Largest.Memory = slot.Cores, slot.Largest.Memory<<20
		m := machines[slot.Name]
		machines[slot.Name] = farm.Machine{
			Name: slot.Name, Cores: m.Cores + slot.Cores, Free: m.Free + slot.Free,
			Largest: larger(m.Largest, slot.Largest), KFlops: max(m.KFlops, slot.KFlops), Load: max(m.Load, slot.Load),
		}
		slots.Total, slots.Free, slots.Largest = slots.Total+slot.Cores, slots.Free+slot.Free, larger(slots.Largest, slot.Largest)
	}
	for _, name := range slices.Sorted(maps.Keys(machines)) {
		slots.Machines = append(slots.Machines, machines[name])
	}
	return slots, nil
}

func larger(a, b jobfile.Resources) jobfile.Resources {
	return jobfile.Resources{CPUs: max(a.CPUs, b.CPUs), Memory: max(a.Memory, b.Memory)}
}
