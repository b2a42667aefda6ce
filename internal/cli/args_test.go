package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestStandardArgs(t *testing.T) {
	for _, c := range []struct {
		command     func() *cobra.Command
		typed, want string
	}{
		{JobCommand, "-stat -s HELD --json -help", "--stat -s HELD --json --help"},
		{JobCommand, "-stat -name -json -machine -3", "--stat --name -json --machine -3"},
		{JobCommand, "-stat -s -json", "--stat -s -json"},
		{JobCommand, "-stat -name=-x -s=held -json", "--stat --name=-x -s=held --json"},
		{JobCommand, "-kill -f - 10-20", "--kill -f - 10-20"},
		{JobCommand, "-stat -3 -name", "--stat --name"},
		{InsertCommand, "a -wait -- -json --", "a --wait -- -json --"},
		{QeditCommand, "add slow -3", "add slow -- -3"},
		{QeditCommand, "set slow -.5 -json", "set slow --json -- -.5"},
		{QeditCommand, "add -3 slow", "add -- -3 slow"},
	} {
		if got := strings.Join(standardArgs(c.command(), strings.Fields(c.typed)), " "); got != c.want {
			t.Errorf("%s became %q, want %q", c.typed, got, c.want)
		}
	}
}
