package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crs/internal/config"
	"crs/jobfile"
)

// page is a page of the manual. CONTRIBUTING.md says how its blocks are marked.
type page struct {
	path   string
	prose  string // all but the blocks
	blocks []block
}

type block struct{ mark, text string }

var fence = regexp.MustCompile("(?ms)^```([^\n]*)\n(.*?)^```$")

func readManual(t *testing.T) (pages []page) {
	top, _ := filepath.Glob("../*.md") // the patterns are well formed
	docs, _ := filepath.Glob("../docs/*.md")
	if len(top) == 0 || len(docs) == 0 {
		t.Fatal("the manual is missing")
	}
	for _, path := range slices.Concat(top, docs) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		p := page{path: path, prose: fence.ReplaceAllString(string(text), "")}
		for _, m := range fence.FindAllStringSubmatch(string(text), -1) {
			p.blocks = append(p.blocks, block{m[1], m[2]})
		}
		pages = append(pages, p)
	}
	return pages
}

func TestManualExamplesRun(t *testing.T) {
	t.Parallel()
	for _, p := range readManual(t) {
		script, expected := "", map[string]string{}
		var printed string
		for i, b := range p.blocks {
			switch b.mark {
			case "sh run":
				printed = fmt.Sprint("printed-", i)
				script += fmt.Sprintf("{\n%s} >%s 2>&1\n", b.text, printed)
			case "text output":
				expected[printed] = b.text
			}
		}
		if script == "" {
			continue
		}
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			on(t, func(in *installation) {
				in.must(os.CopyFS(in.path("examples"), os.DirFS("../examples")))
				if in.try("bash", "-ec", script).status != 0 {
					in.Fatalf("the last of these blocks failed:\n%s", in.sh("tail -n 30 $(ls -v printed-*)"))
				}
				for file, want := range expected {
					pattern := strings.NewReplacer("…\n", "", "…", ".*", "\n", `\n(.*\n)*`).Replace(regexp.QuoteMeta(want))
					if got := in.read(file); !regexp.MustCompile("(?m)^" + pattern).MatchString(got) {
						in.Errorf("the page shows\n%s\nbut the commands print\n%s", want, got)
					}
				}
			}, embedded)
		})
	}
}

func TestManualFilesAreValid(t *testing.T) {
	site := jobfile.Site{Queues: []string{"low", "default", "high"}}
	home := config.Home(t.TempDir())
	for _, p := range readManual(t) {
		for _, b := range p.blocks {
			var err error
			switch {
			case b.mark == "toml":
				if err = os.WriteFile(home.Config(), []byte(b.text), 0o600); err == nil {
					_, err = config.Load(home)
				}
			case b.mark == "ini" && strings.Contains(b.text, "{{"):
				var columns []string
				for _, m := range regexp.MustCompile(`[{ ]\.(\w+)`).FindAllStringSubmatch(b.text, -1) {
					columns = append(columns, m[1])
				}
				_, err = site.ParseTemplate("template", []byte(b.text), columns)
			case b.mark == "ini":
				_, err = site.Parse("job", []byte(b.text))
			}
			if err != nil {
				t.Errorf("%s: %v, in:\n%s", p.path, err, b.text)
			}
		}
	}
}

func TestManualLinks(t *testing.T) {
	pages := readManual(t)
	anchors, listed := map[string]bool{}, map[string]bool{"../README.md": true}
	for _, p := range pages {
		for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(p.prose, -1) {
			name := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), "")
			anchors[p.path+"#"+strings.ReplaceAll(name, " ", "-")] = true
		}
	}
	for _, p := range pages {
		for _, m := range regexp.MustCompile(`\]\(([^:)#]*)(#[^)]*)?\)`).FindAllStringSubmatch(p.prose, -1) {
			target := p.path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), m[1])
			}
			if _, err := os.Stat(target); err != nil || m[2] != "" && !anchors[target+m[2]] {
				t.Errorf("%s: the link to %s%s leads nowhere", p.path, m[1], m[2])
			}
			listed[target] = listed[target] || p.path == "../README.md"
		}
	}
	for _, p := range pages {
		if !listed[p.path] {
			t.Errorf("the README does not list %s", p.path)
		}
	}
}
