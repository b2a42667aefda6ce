package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxList is how many job files, or ids, one call takes.
const maxList = 2_000_000

var errTooMany = fmt.Errorf("one call takes up to %d files or ids; split the list", maxList)

// readList returns the lines of standard input that are not blank, without the space around them.
func readList(cmd *cobra.Command) ([]string, error) {
	return interruptibly(cmd.Context(), func() (list []string, _ error) {
		lines := bufio.NewScanner(transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, 32<<20) // all the ids may be on one line
		for lines.Scan() {
			if line := strings.TrimSpace(lines.Text()); line != "" {
				list = append(list, line)
			}
			if len(list) > maxList {
				return nil, errTooMany
			}
		}
		if err := lines.Err(); err != nil {
			return nil, fmt.Errorf("standard input: %w", err)
		}
		return list, nil
	})
}

// canAsk reports whether a person could see a question and answer it.
func canAsk() bool { return IsTerminal(os.Stdin) && IsTerminal(os.Stderr) }

// confirm fails unless the answer to a question is yes.
func confirm(cmd *cobra.Command, question string) error {
	fmt.Fprintf(cmd.ErrOrStderr(), "%s [y/N] ", question)
	answer, _ := interruptibly(cmd.Context(), func() (string, error) { // no answer is a no
		return bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	})
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("nothing was changed")
	}
	return nil
}

// interruptibly abandons a read when ctx ends, as a read of standard input can't be cancelled.
func interruptibly[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// Consent fails unless a person answers yes. It is for what can't be undone, so silence is no.
func Consent(cmd *cobra.Command, question string) error {
	if !canAsk() {
		return Usagef("nothing was changed: without a terminal to ask on, %s needs -f", cmd.Name())
	}
	return confirm(cmd, question)
}
