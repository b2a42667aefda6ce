package crsprod

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/cli"
	"crs/internal/production"
)

// printResult prints a result as JSON if that was asked for, and otherwise its text.
func printResult[T any](cmd *cobra.Command, result T, text string) error {
	if wantsJSON(cmd) {
		return cli.PrintJSON(cmd.OutOrStdout(), result)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), cli.SafeText(text))
	return err
}

// byState gives counts such as "3 DONE, 1 ERROR".
func byState(counts production.Counts) string {
	var parts []string
	for _, state := range rowStates {
		if n := counts[state]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", state))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no rows")
}

func limitText(limit int) string {
	if limit == 0 {
		return "none"
	}
	return strconv.Itoa(limit)
}
