package monitor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"crs/internal/farm"
)

const machinesShown = 300

// machine is a row of crsctl host.
type machine struct {
	Name     string    `json:"name"`
	Present  bool      `json:"present"`
	Speed    float64   `json:"speed"`
	Cores    int       `json:"cores"`
	Load     float64   `json:"load"`
	Running  int       `json:"running"`
	Failures int       `json:"failures"`
	Rule     farm.Rule `json:"rules"`
}

type machinesView struct {
	Known    bool
	Search   string
	Machines []machine // those with failures or rules first
	Count    int
	Total    machine
}

func machinesPage(v *visit) error {
	m := machinesView{Search: strings.TrimSpace(v.r.URL.Query().Get("q"))}
	if all := v.machines.read(v, "", 8*time.Second, report[[]machine](v.server, "crsctl", "host")); all != nil {
		m.Known, m.Count = true, len(*all)
		for _, one := range *all {
			m.Total.Cores += one.Cores
			m.Total.Running += one.Running
			m.Total.Failures += one.Failures
			if strings.Contains(one.Name, strings.ToLower(m.Search)) {
				m.Machines = append(m.Machines, one)
			}
		}
	}
	ruled := func(m machine) int {
		if m.Rule == (farm.Rule{}) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(m.Machines, func(a, b machine) int { return cmp.Or(b.Failures-a.Failures, ruled(b)-ruled(a)) })
	m.Machines = m.Machines[:min(len(m.Machines), machinesShown)]
	return render(v, "machines", "Machines", m)
}
