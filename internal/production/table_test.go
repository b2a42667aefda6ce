package production

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// readTable returns a table's columns and rows as "a|b / 1|2", or its error.
func readTable(t *testing.T, text, columns string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	table, err := OpenTable(path, strings.Fields(columns))
	if err != nil {
		return err.Error()
	}
	defer func() { _ = table.Close() }()
	for _, err := range table.Rows() {
		if err != nil {
			return err.Error()
		}
		break // The next reading must start afresh.
	}
	got := strings.Join(table.Columns, "|")
	for row, err := range table.Rows() {
		if err != nil {
			return err.Error()
		}
		got += " / " + strings.Join(row.Cells, "|")
	}
	return got
}

func TestTableAsPeopleSaveIt(t *testing.T) {
	const clean = "run,raw_file\n1,a\n2,b\n"
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM and CRLF":     "\ufeffrun,raw_file\r\n1,a\r\n2,b",
		"CR":               "run,raw_file\r1,a\r2,b\r",
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"semicolons":       "RUN;Raw File\n1;a\n2;b\n",
		"sep line":         "sep=|\nrun|raw_file\n1|a\n2|b\n",
		"tabs":             "run\tRaw file\n1\ta\n\t\n2\tb\n",
		"aligned by tabs":  "run\traw_file\n1\t\ta\n2\t\tb\n",
		"spaces":           "  run  raw_file\n 1 \t a # first\n\n 2   \"b\"\n",
		"quotes, padding":  "\"run\" , \"raw_file\"\n \"1\" , a \n2,\"b\"\n",
		"comments":         "# it's \"new\n" + clean + "  # 3,c\n",
		"title":            "Run list\n\nrun, raw_file\n1, a\n2, b\n",
		"title with comma": "Runs, first pass, all\n" + clean,
		"title over words": "The first pass\nrun raw_file\n1 a\n2 b\n",
		"empty columns":    ",Runs,,\n,,,\n,run,raw_file,\n,1,a,\n,2,b,\n,,,\n",
		"joined":           "run,raw_file\n1,a\n\ufeffrun,raw_file\n2,b\n",
	} {
		if got, want := readTable(t, text, ""), "run|raw_file / 1|a / 2|b"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestTableCellsAndErrors(t *testing.T) {
	for _, c := range []struct{ text, columns, want string }{
		{"run;gev\n1;27,5\n", "", "run|gev / 1|27,5"},
		{"run files\nr1 a,b\nr2 c,d\n", "", "run|files / r1|a,b / r2|c,d"},
		{"run,note\n1,\"a, \"\"b\"\"\nc\"\n2,\n", "", "run|note / 1|a, \"b\"\nc / 2|"},
		{"Run Number\n1\n2\n", "", "run_number / 1 / 2"},
		{"f1 1 go -- --\nf2 2\n", "Fill n status", "fill|n|status / f1|1|go / f2|2|"},
		{"f1 1 kill\n", "fill", "fill / f1"},
		{"Fills\nFill,N\nf1,1\n", "fill n", "fill|n / f1|1"},
		{"", "fill", "fill"},
		{"", "", "t.csv: the table is empty"},
		{"f1 1 go\nf2 2 go\n", "", "t.csv:1: this looks like a row"},
		{"1,a\n2,b\n", "", "t.csv:1: this looks like a row"},
		{"run,energy,file\n-,GeV,\n1,27.5,a\n", "", "t.csv:2: this looks like units"},
		{"run,energy,file\n,GeV,\nr1,27.5,a\nr2,200,b\n", "", "t.csv:2: this looks like units"},
		{"run energy file\n[GeV]\n1 27.5 a\n2 200 b\n", "", "t.csv:2: this looks like units"},
		{"run file\n--- ----\nr1 a\n", "", "t.csv:2: this looks like units"},
		{"run;file\nnumber;path\n1;a\n2;b\n", "", "t.csv:2: this looks like units"},
		{"beam,energy,lumi\nname,GeV,1/pb\npp,200,3\n", "", "t.csv:2: this looks like units"},
		{"run,energy\n# -,GeV\n1,27.5\n", "", "run|energy / 1|27.5"},
		{"host,cores\na,auto\nb,4\nc,8\n", "", "host|cores / a|auto / b|4 / c|8"},
		{"run,events\ntest,10\n1,500\n2,500\n", "", "run|events / test|10 / 1|500 / 2|500"},
		{"run,Run\n1,2\n", "", `t.csv:1: two columns are named "run"`},
		{"run,file\n1,a\n\n2\n", "", "t.csv:4: the row has 1 of the 2 cells"},
		{"run,file\n1,a,b\n", "", `t.csv:2: cell 3, "b", has no name`},
		{"run,file\n1,a\n2,\"b\n3,c\n", "", "t.csv:3: a quote is never closed"},
		{"run,file\n1,a\n2,\xe9\n", "", "t.csv:3: this is not UTF-8"},
		{"run\n" + strings.Repeat("x", maxRowBytes+1), "", "t.csv:2: the row is longer"},
	} {
		got := readTable(t, c.text, c.columns)
		if isError := strings.HasPrefix(c.want, "t.csv"); got != c.want && (!isError || !strings.Contains(got, c.want)) {
			t.Errorf("%.40q: got %s, want %s", c.text, got, c.want)
		}
	}
}
