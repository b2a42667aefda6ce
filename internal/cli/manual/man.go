package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// page is a man page in the making.
type page struct {
	bytes.Buffer
	dashes string // before a long option
}

// manPage describes a program and all its commands on one page.
func manPage(root *cobra.Command, others []*cobra.Command) []byte {
	p := page{dashes: "-"}
	if root.Name() == "tapesim" || root.Name() == "crs_run" { // they do not go through cli.Main
		p.dashes = "--"
	}
	fmt.Fprintf(&p, ".TH %s 1 \"\" CRS \"CRS Manual\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", strings.ToUpper(root.Name()), root.Name(), roff(root.Short))
	synopsis := root.Use
	if root.HasAvailableSubCommands() {
		synopsis += " COMMAND"
	}
	fmt.Fprintf(&p, ".SH SYNOPSIS\n\\fB%s\\fR [OPTION...]\n.SH DESCRIPTION\n", roff(synopsis))
	p.describe(root)
	p.WriteString(".SH OPTIONS\n")
	root.Flags().Bool("help", false, "print a summary")
	root.Flags().Bool("version", false, "print the version and the commit")
	p.options(root)
	if all := subcommands(root); len(all) > 0 {
		p.WriteString(".SH COMMANDS\n")
		for _, cmd := range all {
			fmt.Fprintf(&p, ".SS \"%s\"\n", roff(cmd.Parent().CommandPath()+" "+cmd.Use))
			p.describe(cmd)
			p.options(cmd)
		}
	}
	if p.dashes == "-" {
		p.WriteString(commonSections)
	}
	p.WriteString(".SH SEE ALSO\n")
	for _, cmd := range others {
		if cmd.Name() != root.Name() {
			fmt.Fprintf(&p, ".BR %s (1),\n", cmd.Name())
		}
	}
	p.WriteString("and the manual in share/doc/crs.\n")
	return p.Bytes()
}

const commonSections = `.SH EXIT STATUS
0 for success, 1 for a failure, and 2 for a wrong command line.
The manual's page scripting.md has each command's cases, and the fields of its JSON.
.SH ENVIRONMENT
.TP
.B CRS_HOME
The installation's folder, which holds crs.toml. The default is \(ti/crs.
.TP
.B CRS_USER
Whose jobs are yours, on a shared account. The default is SUDO_USER, or else the login name.
`

// subcommands lists the commands below cmd that its help shows.
func subcommands(cmd *cobra.Command) (all []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			all = slices.Concat(all, []*cobra.Command{sub}, subcommands(sub))
		}
	}
	return all
}

// describe fills the paragraphs of a command's help, apart from indented ones and examples.
func (p *page) describe(cmd *cobra.Command) {
	for paragraph := range strings.SplitSeq(cmp.Or(cmd.Long, cmd.Short+".")+"\n\n"+cmd.Example, "\n\n") {
		if text := roff(strings.Trim(paragraph, "\n")); strings.HasPrefix(text, " ") {
			fmt.Fprintf(p, ".PP\n.EX\n%s\n.EE\n", text)
		} else if text != "" {
			fmt.Fprintf(p, ".PP\n%s\n", text)
		}
	}
}

func (p *page) options(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		name := p.dashes + flag.Name
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(p, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(name), roff(strings.ToUpper(value)), roff(usage))
	})
}

var escapes = strings.NewReplacer(
	`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`, "×", `\(mu`, "\n.", "\n\\&.")

// roff escapes text, so that what is copied from the page can be pasted into a shell.
func roff(text string) string { return escapes.Replace("\n" + text)[1:] }
