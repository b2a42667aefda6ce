package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const docs = "../../../docs/"

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// pagesOf names the pages that describe a program, besides commands.md.
var pagesOf = map[string][]string{
	"crs_job":  {"errors.md", "running-jobs.md"},
	"crs_prod": {"productions.md"},
	"crsctl":   {"check.md", "machines.md", "monitor.md"},
	"tapesim":  {"tapesim.md"},
}

func TestEveryCommandAndOptionIsDocumented(t *testing.T) {
	for _, root := range programs() {
		var code string
		for _, page := range append(pagesOf[root.Name()], "commands.md") {
			code += strings.Join(regexp.MustCompile("`[^`\n]+`").FindAllString(read(t, docs+page), -1), "")
		}
		for _, cmd := range append(subcommands(root), root) {
			if cmd != root && !regexp.MustCompile("[` ]"+cmd.Name()+"[` ]").MatchString(code) {
				t.Errorf("the manual lacks %s", cmd.CommandPath())
			}
			cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
				if !flag.Hidden && !regexp.MustCompile("[` []--?"+flag.Name+"[` ]").MatchString(code) {
					t.Errorf("the manual lacks %s -%s", cmd.CommandPath(), flag.Name)
				}
			})
		}
	}
}

func TestManPage(t *testing.T) {
	root := &cobra.Command{Use: "tool", Short: "Do it", Long: "First\n.hidden files\n'quoted' \\n"}
	sub := &cobra.Command{Use: "go NAME", Short: "Go on", Example: "  tool go -f ~/a"}
	sub.Flags().IntP("limit", "l", 5, "at most `N`")
	root.AddCommand(sub, &cobra.Command{Use: "secret", Hidden: true})
	page := string(manPage(root, nil))
	for _, want := range []string{
		"First\n\\&.hidden files\n\\(aqquoted\\(aq \\en\n", ".SS \"tool go NAME\"\n.PP\nGo on.\n",
		".EX\n  tool go \\-f \\(ti/a\n.EE\n", "\\fB\\-l, \\-limit\\fR \\fIN\\fR\nat most N (default 5)\n",
	} {
		if !strings.Contains(page, want) || strings.Contains(page, "secret") {
			t.Errorf("want %q, and no hidden command, in:\n%s", want, page)
		}
	}
}

func TestBashReadsTheCompletions(t *testing.T) {
	share := t.TempDir()
	if err := write(share); err != nil {
		t.Fatal(err)
	}
	for _, cmd := range commands() {
		script := filepath.Join(share, "bash-completion/completions", cmd.Name())
		if out, err := exec.Command("bash", "-ec", `source "$0"; complete -p "$1"`, script, cmd.Name()).CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", cmd.Name(), err, out)
		}
	}
}
