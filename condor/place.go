package condor

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crs/internal/farm"
	"crs/jobfile"
)

var _ farm.Steerer = (*Farm)(nil)

// inPlace is part of every job's requirements. The lists are attributes of their own, so that they can be edited.
const inPlace = `!stringListIMember(TARGET.Machine ?: "", MY.CrsAvoid, ":")` +
	` && (MY.CrsOnly == "*" || stringListIMember(TARGET.Machine ?: "", MY.CrsOnly, ":"))`

// Steer edits those of the jobs that are idle or parked.
func (f *Farm) Steer(ctx context.Context, tickets []farm.Ticket, place farm.Place) error {
	avoid, only, rank := placeAttributes(place)
	return f.act(ctx, "condor_qedit", fmt.Sprintf("(JobStatus == %d || JobStatus == %d)", statusIdle, statusHeld), tickets,
		"CrsAvoid", avoid, "CrsOnly", only, "CrsRank", rank)
}

// placeAttributes returns the values of CrsAvoid, CrsOnly and CrsRank. None has a space or a comma, so each can be a field of a queue statement.
func placeAttributes(place farm.Place) (avoid, only, rank string) {
	only = `"*"`
	if place.Confined {
		only = machineList(place.Only)
	}
	var speeds strings.Builder
	for _, r := range place.Ranks {
		if !oddName(r.Machine) {
			fmt.Fprintf(&speeds, "TARGET.Machine==%q?%f:", r.Machine, r.Speed)
		}
	}
	return machineList(place.Avoid), only, speeds.String() + "undefined"
}

// machineList joins host names into one string, and leaves out whatever else a machine may have called itself.
func machineList(machines []string) string {
	return strconv.Quote(strings.Join(slices.DeleteFunc(slices.Clone(machines), oddName), ":"))
}

func oddName(name string) bool {
	_, err := jobfile.MachineName(name)
	return err != nil
}
