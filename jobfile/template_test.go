package jobfile

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func parseTemplate(text string) (*Template, error) {
	return Site{Queues: []string{"default"}}.ParseTemplate("/t/job", []byte(text), []string{"run", "note"})
}

func TestTemplateKeepsACellOneValue(t *testing.T) {
	template, err := parseTemplate(`[main]
on_error = printf '%s|' {{.note}} "a {{.note}}" 'b {{.note}}' "$(printf %s. {{.note}})"
[exec-0]
exec = /bin/true
args = {{.note}} "a {{.note}}" 'b {{.note}}' $X{{.Note}}
env = NOTE={{.note}}
`)
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range []string{"", "two  words", "a\n[output-0]\nb = c", "# it's \"so\"", `$X ${X} \`, "$(echo no); `echo no` *", "{{.run}}", "“a”\tb"} {
		job, err := template.Fill([]string{"1", cell})
		if err != nil {
			t.Fatal(err)
		}
		args, env, err := job.Programs[0].Command(map[string]string{"X": "x"})
		if err != nil || !slices.Equal(args, []string{cell, "a " + cell, "b " + cell, "x" + cell}) || !slices.Equal(env, []string{"NOTE=" + cell}) {
			t.Errorf("%q: args %q, env %q, %v", cell, args, env, err)
		}
		out, err := exec.CommandContext(t.Context(), "/bin/sh", "-c", job.OnError).Output()
		if want := cell + "|a " + cell + "|b " + cell + "|" + cell + ".|"; err != nil || string(out) != want {
			t.Errorf("%q: the shell printed %q, %v", cell, out, err)
		}
	}
}

func TestTemplateFields(t *testing.T) {
	for line, want := range map[string]string{
		`stdout = {{dir .run}}/{{stem .run}}{{ext .run}}`:     "/raw/st_1234.daq",
		`stdout = {{.run | base | replace ".daq" ".root"}}`:   "/t/st_1234.root",
		`stdout = /{{substr 3 5 (base .run)}}/{{"{{"}}`:       "/12/{{",
		`stdout = {{substr 3 50 .run}}`:                       "does not lie within the 16 letters",
		`stdout = {{.rum}}`:                                   `job:3: stdout: the table has no column "rum"; did you mean "run"?`,
		`stdout = {{run}}`:                                    "a column needs a dot",
		`stdout = {{bose .run}}`:                              `did you mean "base"?`,
		`stdout = {{replace "a" .run}}`:                       "write {{replace OLD NEW TEXT}}",
		`stdout = {{if .run}}a{{end}}`:                        "is not supported",
		`stdout = {{.run`:                                     "unclosed action",
		`stdout = /{{.note}}`:                                 "has a control or invisible character",
		`args = \{{.run}}`:                                    "can't follow",
		"stdout = {{.run}}\n[main]\nqueue = x\n# {{.absent}}": `unknown queue "x"`,
	} {
		var job *Job
		template, err := parseTemplate("[exec-0]\nexec = /bin/true\n" + line)
		if err == nil {
			job, err = template.Fill([]string{"/raw/st_1234.daq", "a\nb"})
		}
		if err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		} else if err == nil && job.Programs[0].Stdout != want {
			t.Errorf("%s: got %s, want %s", line, job.Programs[0].Stdout, want)
		}
	}
}
