package crsctl

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crs/internal/cli"
)

// report is what a command has to say: to a person through print, and to a script as JSON.
type report interface{ print(w io.Writer) }

const jsonFlag = "json"

func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool(jsonFlag, false, "print JSON")
	return cmd
}

func show(cmd *cobra.Command, r report) error {
	if cli.WantsJSON(cmd) {
		return cli.PrintJSON(cmd.OutOrStdout(), r)
	}
	var text bytes.Buffer
	r.print(&text)
	_, err := text.WriteTo(cmd.OutOrStdout())
	return err
}

// conclude shows a report, and fails unless it is good news, whether or not anybody reads it.
func conclude(cmd *cobra.Command, r report, good bool) error {
	err := show(cmd, r)
	if !good {
		return cli.ErrReported
	}
	return err
}

// colour is an ANSI code.
type colour int

const red, green, yellow colour = 31, 32, 33

// paint colours text for standard output, if that is a terminal.
func (c colour) paint(text string) string {
	if !cli.IsTerminal(os.Stdout) || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", c, text)
}

// hang makes text safe to print, and indents all its lines but the first.
func hang(text string, indent int) string {
	return strings.ReplaceAll(cli.SafeText(strings.TrimSpace(text)), "\n", "\n"+strings.Repeat(" ", indent))
}
