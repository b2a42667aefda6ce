// Command tape compares the stage planner with other rules on a model of a tape library, in virtual time.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

type options struct {
	seed          uint64
	window        int
	json, more    bool
	only, svgFile string
}

// result is a line of -json.
type result struct {
	Workload string  `json:"workload"`
	Rule     string  `json:"rule"`
	Hours    float64 `json:"hours"`
	Mounts   int     `json:"mounts"`
}

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of the workloads")
	flag.IntVar(&o.window, "window", 1500, "the window, in files")
	flag.BoolVar(&o.json, "json", false, "print an object for each workload and rule")
	flag.BoolVar(&o.more, "more", false, "run the further workloads too")
	flag.StringVar(&o.only, "only", "", "run only these `workloads`, separated by commas")
	flag.StringVar(&o.svgFile, "svg", "", "draw a chart in this `file`")
	flag.Parse()
	if err := o.run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "bench-tape:", err)
		os.Exit(1)
	}
}

func (o options) run(ctx context.Context, out io.Writer) error {
	if o.window < 1 {
		return errors.New("-window must be at least 1")
	}
	chosen, err := o.workloads()
	if err != nil {
		return err
	}
	if !o.json {
		fmt.Fprintf(out, "Hours (mounts) in the model, with a window of %d files and seed %d\n\n%-12s", o.window, o.seed, "")
		for _, rule := range rules {
			fmt.Fprintf(out, "%16s", rule)
		}
		fmt.Fprintln(out)
	}
	var rows [][]result
	for _, w := range chosen {
		row, err := compare(ctx, w.name, w.build(newModel(o.seed, fullScale, o.window)))
		if err != nil {
			return err
		}
		if err := o.print(out, row); err != nil {
			return err
		}
		rows = append(rows, row)
	}
	if o.svgFile == "" {
		return nil
	}
	return os.WriteFile(o.svgFile, chart(rows, o.window), 0o644)
}

func (o options) workloads() (chosen []workload, err error) {
	all := slices.Concat(standard, further)
	switch {
	case o.only == "" && o.more:
		return all, nil
	case o.only == "":
		return standard, nil
	}
	for name := range strings.SplitSeq(o.only, ",") {
		i := slices.IndexFunc(all, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("-only: there is no workload %q; -more runs them all", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func (o options) print(out io.Writer, row []result) error {
	line := fmt.Sprintf("%-12s", row[0].Workload)
	for _, r := range row {
		line += fmt.Sprintf("%16s", fmt.Sprintf("%.1f (%d)", r.Hours, r.Mounts))
		if r.Hours = math.Round(r.Hours*100) / 100; o.json {
			if err := json.NewEncoder(out).Encode(r); err != nil {
				return err
			}
		}
	}
	if !o.json {
		fmt.Fprintln(out, line)
	}
	return nil
}
