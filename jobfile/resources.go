package jobfile

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Set reads cpus, memory, disk or time_limit as job files write it, within the
// same bounds. Its error reads on from the name of the setting.
func (r *Resources) Set(key, text string) error {
	text = strings.TrimSpace(text)
	whole := func(m measure) (int64, error) {
		total, err := m.read(text)
		return int64(math.Round(total)), err
	}
	var err error
	switch key {
	case "cpus":
		var ok bool
		if r.CPUs, ok = index(text); !ok || r.CPUs < 1 || r.CPUs > maxCPUs {
			err = fmt.Errorf("must be a whole number from 1 to %d", maxCPUs)
		}
	case "memory":
		r.Memory, err = whole(sizes)
	case "disk":
		r.Disk, err = whole(sizes)
	case "time_limit":
		var n int64
		n, err = whole(seconds)
		r.TimeLimit = time.Duration(n) * time.Second
	default:
		err = fmt.Errorf("is not a resource: %q", key)
	}
	return err
}

// Settings lists those that are set, for a person to read.
func (r Resources) Settings() (asked []string) {
	if r.CPUs > 0 {
		asked = append(asked, fmt.Sprint("cpus ", r.CPUs))
	}
	if r.Memory > 0 {
		asked = append(asked, fmt.Sprintf("memory %d MiB", r.Memory>>20))
	}
	if r.Disk > 0 {
		asked = append(asked, fmt.Sprintf("disk %d MiB", r.Disk>>20))
	}
	if r.TimeLimit > 0 {
		asked = append(asked, fmt.Sprint("time limit ", r.TimeLimit))
	}
	return asked
}
