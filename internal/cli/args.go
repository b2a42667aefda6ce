package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

var negativeNumber = regexp.MustCompile(`^-\.?[0-9]`)

// standardArgs rewrites a command line in BNL's style for cobra: a long option
// gets its second dash, and a negative number goes behind "--" with the
// operands that follow it. The values of options stay as they are.
func standardArgs(cmd *cobra.Command, args []string) []string {
	front, back := []string{}, []string(nil) // cobra takes nil to mean os.Args
	for i := 0; i < len(args); i++ {
		arg := args[i]
		isOption := len(arg) > 1 && arg[0] == '-'
		switch {
		case arg == "--":
			back, i = append(back, args[i+1:]...), len(args)
		case negativeNumber.MatchString(arg), !isOption && len(back) > 0:
			back = append(back, arg)
		case !isOption:
			front, cmd = append(front, arg), subcommand(cmd, arg)
		default:
			name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			if arg[1] != '-' && len(name) > 1 {
				arg = "-" + arg
			}
			front = append(front, arg)
			if !hasValue && takesValue(cmd, name) {
				if i++; i == len(args) {
					return front // for cobra to say that the value is missing
				}
				front = append(front, args[i])
			}
		}
	}
	if len(back) == 0 {
		return front
	}
	return slices.Concat(front, []string{"--"}, back)
}

// subcommand returns the command below cmd that word names, or else cmd.
func subcommand(cmd *cobra.Command, word string) *cobra.Command {
	for _, sub := range cmd.Commands() {
		if sub.Name() == word || sub.HasAlias(word) {
			return sub
		}
	}
	return cmd
}

func takesValue(cmd *cobra.Command, name string) bool {
	flag := cmd.Flag(name)
	if len(name) == 1 {
		if flag = cmd.LocalFlags().ShorthandLookup(name); flag == nil {
			flag = cmd.InheritedFlags().ShorthandLookup(name)
		}
	}
	return flag != nil && flag.NoOptDefVal == ""
}
