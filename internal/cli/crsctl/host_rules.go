package crsctl

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/farm"
	"crs/jobfile"
)

// Bounds far from any site's figures.
const (
	minRank, maxRank = 0.001, 1e12
	maxHostLimit     = 100_000
	maxReason        = 500
)

type ruleEdit = func(*farm.Rule)

// hostVerb changes one machine's rule. Its parse gets the arguments that follow the name.
type hostVerb struct {
	use, short, example string
	args                cobra.PositionalArgs
	parse               func(args []string) (ruleEdit, error)
}

var hostVerbs = []hostVerb{
	{"rank NAME SPEED", "Give a machine a speed, in place of its KFlops", "rank node7 2500000", cobra.ExactArgs(2), parseRank},
	{"limit NAME N", "Run at most N of our jobs at once on a machine", "limit node7 4", cobra.ExactArgs(2), parseLimit},
	{"offline NAME [REASON]", "Start no more jobs on a machine", "offline node7 bad disk", cobra.MinimumNArgs(1), parseOffline},
	{"online NAME", "Use a machine again", "online node7", cobra.ExactArgs(1), func([]string) (ruleEdit, error) { return clearings["offline"], nil }},
	{"reserve NAME 'WHO... ~WHO...'", "Keep a machine for some owners or projects, or from them", "reserve node7 'D3D PBXM ~cpuhog'", cobra.MinimumNArgs(2), parseReserve},
	{"clear NAME [rank|limit|offline|reserve]...", "Remove some of a machine's rules, or all", "clear node7 limit", cobra.MinimumNArgs(1), parseClear},
}

func (v hostVerb) command() *cobra.Command {
	return &cobra.Command{
		Use: v.use, Short: v.short, Example: "  crsctl host " + v.example, Args: v.args,
		RunE: cli.WithInstallation(func(cmd *cobra.Command, in *cli.Installation, args []string) error {
			name, err := jobfile.MachineName(args[0])
			if err != nil {
				return cli.Usagef("%.80q %w", args[0], err)
			}
			edit, err := v.parse(args[1:])
			if err != nil {
				return cli.Usagef("%w", err)
			}
			before, after, err := in.DB.EditHost(cmd.Context(), name, edit)
			if err != nil {
				return err
			}
			in.Wake(cmd)
			if removed := before != after && after == (farm.Rule{}); !removed {
				warnOfUnknown(cmd, in, name)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", name, cmp.Or(describeRule(after), "no rules"))
			return err
		}),
	}
}

// warnOfUnknown only warns, since a machine that is down or yet to come may have rules too.
func warnOfUnknown(cmd *cobra.Command, in *cli.Installation, name string) {
	if _, slots, err := openFarm(cmd.Context(), in); err != nil {
		cli.Warnf(cmd, "warning: cannot check the name against the farm: %v", err)
	} else if !slices.ContainsFunc(slots.Machines, func(m farm.Machine) bool { return m.Name == name }) {
		cli.Warnf(cmd, "warning: %s\nits rules apply if it joins; crsctl host clear %s removes them", farm.Unknown(name, slots.Machines), name)
	}
}

func parseRank(args []string) (ruleEdit, error) {
	if speed, err := strconv.ParseFloat(args[0], 64); err == nil && minRank <= speed && speed <= maxRank {
		return func(r *farm.Rule) { r.Rank = speed }, nil
	}
	return nil, fmt.Errorf("the speed %q is not a number from %g to %g; crsctl host clear NAME rank removes a rank", args[0], minRank, maxRank)
}

func parseLimit(args []string) (ruleEdit, error) {
	n, err := strconv.Atoi(args[0])
	if err != nil || n < 1 || n > maxHostLimit {
		return nil, fmt.Errorf("the limit %q is not a whole number from 1 to %d; crsctl host offline NAME allows no jobs, and clear NAME limit any number",
			args[0], maxHostLimit)
	}
	return func(r *farm.Rule) { r.Limit = n }, nil
}

func parseOffline(args []string) (ruleEdit, error) {
	reason := strings.Join(strings.Fields(strings.Join(args, " ")), " ")
	if len(reason) > maxReason {
		return nil, fmt.Errorf("the reason is longer than the limit of %d bytes", maxReason)
	}
	return func(r *farm.Rule) { r.Offline, r.Reason = true, cmp.Or(reason, r.Reason) }, nil
}

func parseReserve(args []string) (ruleEdit, error) {
	reserved, err := farm.ParseReservation(strings.Join(args, " "))
	return func(r *farm.Rule) { r.Reserved = reserved }, err
}

var clearings = map[string]ruleEdit{
	"rank":    func(r *farm.Rule) { r.Rank = 0 },
	"limit":   func(r *farm.Rule) { r.Limit = 0 },
	"offline": func(r *farm.Rule) { r.Offline, r.Reason = false, "" },
	"reserve": func(r *farm.Rule) { r.Reserved = "" },
}

func parseClear(args []string) (ruleEdit, error) {
	known := slices.Sorted(maps.Keys(clearings))
	if len(args) == 0 {
		args = known
	}
	for _, word := range args {
		if clearings[strings.ToLower(word)] == nil {
			return nil, fmt.Errorf("there is no rule %q; %s", word, jobfile.Advice(word, known))
		}
	}
	return func(r *farm.Rule) {
		for _, word := range args {
			clearings[strings.ToLower(word)](r)
		}
	}, nil
}
