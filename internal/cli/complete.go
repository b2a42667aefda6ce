package cli

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crs/internal/job"
	"crs/schema"
)

// completionTimeout is how long a shell may hang on a database that is away.
const completionTimeout = 2 * time.Second

// completions says what to offer for each placeholder, in a command's Use or an option's usage. Others get nothing.
var completions = map[string]cobra.CompletionFunc{
	"STATE":      CompleteWords(job.States),
	"CODE":       CompleteWords(errorCodes),
	"QUEUE":      completeFromDatabase(queueNames),
	"PRODUCTION": completeFromDatabase(productionNames),
	"FILE":       completeFiles,
	"TABLE":      completeFiles,
	"TEMPLATE":   completeFiles,
	"FOLDER":     cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
}

var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)

// isCompletion reports whether a shell's completion script is the caller.
func isCompletion(args []string) bool {
	return len(args) > 1 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// complete answers a completion script, whose last argument is the word being typed.
// Cobra knows long options by two dashes, so it is asked with two, and answers with as many as were typed.
func complete(ctx context.Context, root *cobra.Command, args []string) error {
	addCompletions(root)
	before, word := standardArgs(root, args[1:len(args)-1]), args[len(args)-1]
	name, _, hasValue := strings.Cut(strings.TrimPrefix(word, "-"), "=")
	oneDash := strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && (len(name) > 1 || !hasValue)
	if oneDash {
		word = "-" + word
	}
	out, answer := root.OutOrStdout(), &strings.Builder{}
	root.SetOut(answer)
	root.SetArgs(slices.Concat(args[:1], before, []string{word}))
	if err := root.ExecuteContext(ctx); err != nil {
		return err
	}
	text := answer.String()
	if oneDash {
		text = regexp.MustCompile(`(?m)^--`).ReplaceAllString(text, "-")
	}
	_, err := io.WriteString(out, text)
	return err
}

// addCompletions gives a command and all below it the completions of their placeholders.
func addCompletions(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		var placeholder string
		placeholder, flag.Usage = pflag.UnquoteUsage(flag)                       // shells show the usage as it is
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, completionOf(placeholder)) // the command's own goes first
	})
	if cmd.ValidArgs == nil {
		operands := slices.DeleteFunc(strings.Fields(cmd.Use)[1:], func(word string) bool { return word[0] == '-' })
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
			operand := ""
			if len(args) < len(operands) || strings.Contains(cmd.Use, "...") {
				operand = operands[min(len(args), len(operands)-1)]
			}
			return completionOf(operand)(cmd, args, word)
		}
	}
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

// completionOf takes the first placeholder that it knows from an operand such as [ID...|FILE...].
func completionOf(operand string) cobra.CompletionFunc {
	for placeholder := range strings.FieldsFuncSeq(operand, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		if f, ok := completions[placeholder]; ok {
			return f
		}
	}
	return cobra.NoFileCompletions
}

// CompleteWords offers fixed words, which a command takes in either case.
func CompleteWords[S ~string](words []S) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		var spelt []string
		for _, word := range words {
			spelt = append(spelt, string(word))
			if typed != "" && !strings.HasSuffix(typed, ",") {
				spelt = append(spelt, strings.ToLower(string(word)))
			}
		}
		return matches(slices.Compact(spelt), typed), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeFromDatabase(names func(context.Context, *schema.DB) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		in, err := Open(ctx)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer in.Close()
		found, _ := names(ctx, in.DB) // the command will say what is wrong
		return matches(found, typed), cobra.ShellCompDirectiveNoFileComp
	}
}

// matches completes the last item of a list with commas.
func matches(words []string, typed string) (found []string) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for _, word := range words {
		if strings.HasPrefix(earlier+word, typed) {
			found = append(found, earlier+word)
		}
	}
	return found
}

func productionNames(ctx context.Context, db *schema.DB) (names []string, _ error) {
	productions, err := db.Productions(ctx)
	for _, p := range productions {
		names = append(names, p.Name)
	}
	return names, err
}
