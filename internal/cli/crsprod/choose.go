package crsprod

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/job"
	"crs/internal/production"
	"crs/schema"
)

// chooser is the options that choose rows. Without any, a verb takes the whole production.
type chooser struct {
	table  string
	states []string
	stale  bool
	whose  *cli.Whose // for a verb that changes rows
}

// guard has the verb leave the rows of other owners alone, unless they are named or asked for.
func (o *chooser) guard(cmd *cobra.Command) {
	o.whose = &cli.Whose{}
	o.whose.Register(cmd)
}

func (o *chooser) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.table, "table", "", "take the rows that are in the table `FILE`")
	cmd.Flags().StringSliceVarP(&o.states, "state", "s", nil, "take only the rows in `STATE`; several go with commas")
	_ = cmd.RegisterFlagCompletionFunc("state", cli.CompleteWords(job.RowStates)) // it fails only for an unknown flag
	cmd.Flags().BoolVar(&o.stale, "stale", false, "take only the rows made from files that have since been deleted")
}

// choose adds the row ids of the command line. An unknown one there is an error. In a table,
// which another program may have written, it is passed over with a warning.
func (o *chooser) choose(cmd *cobra.Command, p *production.Production, ids []string) (production.Choice, error) {
	c := production.Choice{Named: len(ids) > 0 || cmd.Flags().Changed("table"), IDs: ids, Stale: o.stale}
	if cmd.Flags().Changed("table") && o.table == "" {
		return c, cli.Usagef("-table has an empty value; name a file of rows")
	}
	if cmd.Flags().Changed("state") && len(o.states) == 0 {
		return c, cli.Usagef("-s needs a state, such as ERROR")
	}
	for _, word := range o.states {
		state := job.State(strings.ToUpper(strings.TrimSpace(word)))
		if !state.In(job.RowStates) {
			return c, cli.UnknownWord("state", state, job.RowStates)
		}
		c.States = append(c.States, state)
	}
	if absent, err := p.Absent(cmd.Context(), ids); err != nil {
		return c, err
	} else if len(absent) > 0 {
		return c, fmt.Errorf("%s has no row %q; crs_prod status %[1]s -rows lists them", p.Name, absent[0])
	}
	if cmd.Flags().Changed("table") {
		listed, err := p.IDsIn(o.table)
		if err != nil {
			return c, err
		}
		absent, err := p.Absent(cmd.Context(), listed)
		if err != nil {
			return c, err
		}
		if len(absent) > 0 {
			cli.Warnf(cmd, "%s lacks %s of %s, such as %q", p.Name, rows(len(absent)), o.table, absent[0])
		}
		c.IDs = append(c.IDs, listed...)
	}
	if o.whose != nil && (!c.Named || cmd.Flags().Changed("owner")) {
		jobs := schema.Selector{Productions: []string{p.Name}, States: c.States, Stale: c.Stale}
		if err := o.whose.Confine(cmd, p.DB, &jobs); err != nil {
			return c, err
		}
		c.Owners = jobs.Owners
	}
	slices.Sort(c.IDs)
	c.IDs = slices.Compact(c.IDs)
	return c, nil
}
