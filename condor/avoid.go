package condor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crs/internal/farm"
)

var _ farm.Steerer = (*Farm)(nil)

// notAvoided is part of every job's requirements. The list is an attribute of its own, so that it can be edited.
const notAvoided = `!stringListIMember(TARGET.Machine ?: "", MY.CrsAvoid, ":")`

// Avoid edits the jobs that are idle or parked.
func (f *Farm) Avoid(ctx context.Context, machines []string) error {
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	list := strconv.Quote(machineList(machines))
	constraint := fmt.Sprintf("%s && (JobStatus == %d || JobStatus == %d) && CrsAvoid =!= %s", f.ours(), statusIdle, statusHeld, list)
	return change(ctx, constraint, "condor_qedit", "CrsAvoid", list)
}

var hostName = regexp.MustCompile(`^[\w.-]+$`)

// machineList joins host names into one word, and leaves out whatever else a machine may have called itself.
func machineList(machines []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(machines), func(name string) bool { return !hostName.MatchString(name) }), ":")
}
