package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// PrintJSON prints one value, indented.
func PrintJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// List streams items, as text or as one JSON array with an item on each line.
// After a failed write it drops all else, and Add and Close return that error.
type List[T any] struct {
	out    *bufio.Writer
	asJSON bool
	text   func(*bufio.Writer, T)
	begun  bool
}

// NewList starts a list, whose items are printed by text unless asJSON is set.
func NewList[T any](w io.Writer, asJSON bool, text func(*bufio.Writer, T)) *List[T] {
	return &List[T]{out: bufio.NewWriterSize(w, 64<<10), asJSON: asJSON, text: text}
}

// Add prints items at once.
func (l *List[T]) Add(items ...T) error {
	for _, item := range items {
		if !l.asJSON {
			l.text(l.out, item)
			continue
		}
		data, err := json.Marshal(item)
		if err != nil {
			return err
		}
		separator := "[\n"
		if l.begun {
			separator = ",\n"
		}
		l.begun = true
		_, _ = l.out.WriteString(separator) // Flush reports a failure
		_, _ = l.out.Write(data)
	}
	return l.out.Flush()
}

// Close ends the list. One that is not closed is not valid JSON, and so can't pass for complete.
func (l *List[T]) Close() error {
	switch {
	case l.begun:
		_, _ = l.out.WriteString("\n]\n")
	case l.asJSON:
		_, _ = l.out.WriteString("[]\n")
	}
	return l.out.Flush()
}

// format is how a command was asked to print.
type format struct{ json, verbose bool }

func (f *format) registerJSON(cmd *cobra.Command) {
	cmd.PersistentFlags().BoolVar(&f.json, "json", false, "print JSON")
}

func (f *format) register(cmd *cobra.Command) {
	f.registerJSON(cmd)
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v", false, "print more")
}

// WantsJSON reports whether -json was given to a command that has that option.
func WantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

// PrintResult prints a result as JSON if that was asked for, and otherwise its text, which it makes safe and ends with a newline.
func PrintResult[T any](cmd *cobra.Command, result T, text string) error {
	if WantsJSON(cmd) {
		return PrintJSON(cmd.OutOrStdout(), result)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), SafeText(strings.TrimSuffix(text, "\n")))
	return err
}
