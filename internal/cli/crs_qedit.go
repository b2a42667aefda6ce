package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/schema"
)

// QeditCommand is crs_qedit.
func QeditCommand() *cobra.Command {
	var f format
	cmd := &cobra.Command{
		Use:   "crs_qedit",
		Short: "List and edit queues",
		Long: `List the queues with their priorities and shares of the farm, or edit one.

A queue's weight is e^(0.14 × priority), and its share is its part of all the
weights. Slots that a queue can't use go to the others, highest priority first.`,
		Example: `  crs_qedit
  crs_qedit add highest 4
  crs_qedit set low -3
  crs_qedit pause low`,
		Args: cobra.NoArgs,
		RunE: WithInstallation(f.queues),
	}
	f.registerJSON(cmd)
	pausing := func(paused bool) queueEdit {
		return func(ctx context.Context, db *schema.DB, name string, _ float64) error {
			return db.EditQueue(ctx, name, func(q *schema.Queue) { q.Paused = paused })
		}
	}
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the queues", Args: cobra.NoArgs, RunE: cmd.RunE},
		f.queueCommand("add NAME PRIORITY", "Add a queue", addQueue),
		f.queueCommand("set QUEUE PRIORITY", "Change a queue's priority", setPriority),
		f.queueCommand("remove QUEUE", "Remove a queue whose jobs are all DONE", removeQueue),
		f.queueCommand("pause QUEUE", "Start no more of a queue's jobs; those in the farm carry on", pausing(true)),
		f.queueCommand("resume QUEUE", "End a pause", pausing(false)),
	)
	return cmd
}

type queueEdit func(ctx context.Context, db *schema.DB, name string, priority float64) error

func addQueue(ctx context.Context, db *schema.DB, name string, priority float64) error {
	return db.AddQueue(ctx, name, priority)
}

func setPriority(ctx context.Context, db *schema.DB, name string, priority float64) error {
	return db.EditQueue(ctx, name, func(q *schema.Queue) { q.Priority = priority })
}

func removeQueue(ctx context.Context, db *schema.DB, name string, _ float64) error {
	return db.RemoveQueue(ctx, name)
}

// queueCommand makes a verb that takes the operands in use, and lists the queues after its edit.
func (f *format) queueCommand(use, short string, edit queueEdit) *cobra.Command {
	var priority float64
	return &cobra.Command{
		Use: use, Short: short,
		Example: "  crs_qedit " + strings.NewReplacer("NAME", "slow", "QUEUE", "slow", "PRIORITY", "-3").Replace(use),
		Args: func(_ *cobra.Command, args []string) (err error) {
			if len(args) != strings.Count(use, " ") {
				return Usagef("write crs_qedit %s", use)
			}
			if len(args) == 2 {
				if priority, err = strconv.ParseFloat(args[1], 64); err != nil {
					return Usagef("%q is not a priority; write a number such as -2 or 1.5", args[1])
				}
			}
			return nil
		},
		RunE: WithInstallation(func(cmd *cobra.Command, in *Installation, args []string) error {
			if err := edit(cmd.Context(), in.DB, strings.ToLower(args[0]), priority); err != nil {
				return err
			}
			in.Wake(cmd)
			return f.queues(cmd, in, nil)
		}),
	}
}

func (f *format) queues(cmd *cobra.Command, in *Installation, _ []string) error {
	queues, err := in.DB.Queues(cmd.Context())
	if err != nil {
		return err
	}
	return printQueues(cmd.OutOrStdout(), queues, f.json)
}

type queueShare struct {
	schema.Queue
	Share float64 `json:"share"` // in per cent
}

func printQueues(w io.Writer, queues []schema.Queue, asJSON bool) error {
	weights, width := 0.0, len("Name")
	for _, q := range queues {
		weights, width = weights+job.Weight(q.Priority), max(width, len(q.Name))
	}
	if !asJSON {
		fmt.Fprintf(w, "%-*s  Priority    Share\n", width, "Name")
	}
	out := NewList(w, asJSON, func(w *bufio.Writer, q queueShare) {
		fmt.Fprintf(w, "%-*s  %8g  %6.2f%%", width, q.Name, q.Priority, q.Share)
		if q.Paused {
			fmt.Fprint(w, "  paused")
		}
		fmt.Fprintln(w)
	})
	for _, q := range queues {
		if err := out.Add(queueShare{q, 100 * job.Weight(q.Priority) / weights}); err != nil {
			return err
		}
	}
	return out.Close()
}
