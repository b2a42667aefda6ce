package system

import (
	"fmt"
	"strings"
)

// recoTemplate is the job of every large benchmark: one HPSS input and three outputs.
const recoTemplate = `[exec-0]
exec = /bin/true
args = $INPUT0 {{.events}}
[input-0]
type = HPSS
path = /raw/{{.day}}
file = {{.run}}.daq
[output-0]
type = HPSS
path = /reco/{{.day}}
file = {{.run}}.event.root
[output-1]
type = HPSS
path = /reco/{{.day}}
file = {{.run}}.hist.root
[output-2]
type = LOCAL
path = /data/{{.day}}
file = {{.run}}.mudst.root
`

// recoCells returns the run, day and events of the nth job. A day has 5,000 runs.
func recoCells(n int) []string {
	return []string{fmt.Sprintf("st_physics_%08d", n), fmt.Sprintf("%03d", n/5000), fmt.Sprint(1000 + n%977)}
}

// writeProduction writes reco.job, and runs.csv with the rows from first on.
func (s *site) writeProduction(first, rows int) {
	var table strings.Builder
	table.WriteString("run,day,events\n")
	for n := range rows {
		table.WriteString(strings.Join(recoCells(first+n), ",") + "\n")
	}
	s.write("runs.csv", table.String())
	s.write("reco.job", recoTemplate)
}

// writeJobFile writes the nth job into a folder, and returns its path.
func (s *site) writeJobFile(folder string, n int) string {
	cells := recoCells(n)
	path := folder + "/" + cells[0]
	s.write(path, strings.NewReplacer("{{.run}}", cells[0], "{{.day}}", cells[1], "{{.events}}", cells[2]).Replace(recoTemplate))
	return path
}
