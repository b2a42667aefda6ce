package cli

import "github.com/spf13/cobra"

// Consent fails unless a person answers yes. It is for what can't be undone, so silence is no.
func Consent(cmd *cobra.Command, question string) error {
	if !canAsk() {
		return Usagef("nothing was changed: without a terminal to ask on, %s needs -f", cmd.Name())
	}
	return confirm(cmd, question)
}
