package crsctl

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/farm"
	"crs/schema"
	"crs/submitd"
)

// failureAge is how long a failure counts as recent.
const failureAge = 24 * time.Hour

// host is a row of crsctl host.
type host struct {
	Name     string    `json:"name"`
	Present  bool      `json:"present"` // in the farm, and not only in a rule
	Speed    float64   `json:"speed"`   // 0 where unknown
	Cores    int       `json:"cores"`
	Load     float64   `json:"load"`
	Running  int       `json:"running"`
	Failures int       `json:"failures"`
	Rule     farm.Rule `json:"rules"`
}

type hostList []host

func hostCommand() *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "host",
		Short: "List the farm's machines, or rank, limit, reserve or close one",
		Long: `List the farm's machines, the fastest first, with our running jobs, the attempts that failed
in the last 24 hours, and the rules. A rule takes effect at once, and stops no job that is running.`,
		Example: "  crsctl host\n  crsctl host limit node7.example.org 4\n  crsctl host clear node7.example.org limit",
	})
	cmd.RunE = cli.WithInstallation(func(cmd *cobra.Command, in *cli.Installation, _ []string) error {
		hosts, err := listHosts(cmd.Context(), in)
		if err != nil {
			return err
		}
		return show(cmd, hosts)
	})
	for _, v := range hostVerbs {
		cmd.AddCommand(v.command())
	}
	return withJSON(cmd)
}

func openFarm(ctx context.Context, in *cli.Installation) (farm.Farm, farm.Slots, error) {
	tag, err := in.DB.Tag(ctx)
	if err != nil {
		return nil, farm.Slots{}, err
	}
	f, err := submitd.OpenFarm(in.Config, tag)
	if err != nil {
		return nil, farm.Slots{}, err
	}
	slots, err := f.Slots(ctx)
	return f, slots, err
}

func listHosts(ctx context.Context, in *cli.Installation) (hostList, error) {
	rules, err := in.DB.HostRules(ctx)
	if err != nil {
		return nil, err
	}
	failures, err := in.DB.HostFailures(ctx, schema.Time{Time: time.Now().Add(-failureAge)})
	if err != nil {
		return nil, err
	}
	f, slots, err := openFarm(ctx, in)
	if err != nil {
		return nil, err
	}
	reports, err := f.List(ctx)
	if err != nil {
		return nil, err
	}
	running, failed := map[string]int{}, map[string]int{}
	for _, r := range reports {
		if r.Status == farm.Running {
			running[r.Machine]++
		}
	}
	for name, n := range failures {
		failed[strings.ToLower(name)] += n
	}

	hosts, absent := hostList{}, maps.Clone(rules)
	add := func(m farm.Machine, present bool) {
		n := failed[m.Name]
		if short := farm.ShortName(m.Name); short != m.Name { // a machine may leave out its own domain
			n += failed[short]
		}
		hosts = append(hosts, host{m.Name, present, rules.Speed(m), m.Cores, m.Load, running[m.Name], n, rules[m.Name]})
	}
	for _, m := range rules.FastestFirst(slots.Machines) {
		add(m, true)
		delete(absent, m.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		add(farm.Machine{Name: name}, false)
	}
	return hosts, nil
}

func (hosts hostList) print(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Machine\tSpeed\tCores\tLoad\tRunning\tFailed in 24h\tRules")
	for _, h := range hosts {
		speed, size, rule := "-", fmt.Sprintf("%d\t%.2f", h.Cores, h.Load), describeRule(h.Rule)
		if h.Speed > 0 {
			speed = decimal(h.Speed)
		}
		if !h.Present {
			size, rule = "-\t-", rule+"; not in the farm"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n", cli.Safe(h.Name), speed, size, h.Running, h.Failures, cmp.Or(rule, "-"))
	}
	_ = table.Flush() // into memory
}

func describeRule(r farm.Rule) string {
	var parts []string
	if r.Offline {
		parts = append(parts, strings.TrimSuffix("offline: "+r.Reason, ": "))
	}
	if r.Rank > 0 {
		parts = append(parts, "rank "+decimal(r.Rank))
	}
	if r.Limit > 0 {
		parts = append(parts, fmt.Sprint("limit ", r.Limit))
	}
	if r.Reserved != "" {
		parts = append(parts, fmt.Sprintf("reserved '%s'", r.Reserved))
	}
	return cli.Safe(strings.Join(parts, "; "))
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
