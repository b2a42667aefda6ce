package farm_test

import (
	"slices"
	"strings"
	"testing"

	"crs/internal/farm"
	"crs/jobfile"
)

func TestChoose(t *testing.T) {
	machines := []farm.Machine{
		{Name: "a.lab", KFlops: 100}, {Name: "b.lab", KFlops: 300, Largest: jobfile.Resources{CPUs: 2}},
		{Name: "c.lab"}, {Name: "d.lab", KFlops: 900}, {Name: "e.lab", KFlops: 800},
	}
	rules := farm.Rules{"a.lab": {Rank: 500, Reserved: "D3D PBXM ~cpuhog"}, "d.lab": {Offline: true, Reason: "fan"}, "new.lab": {Offline: true}}
	for _, c := range []struct {
		wish           farm.Wish
		want, obstacle string
	}{
		{farm.Wish{Owner: "jo"}, "b.lab c.lab", ""},
		{farm.Wish{Owner: "jo", Project: "d3d"}, "a.lab b.lab c.lab", ""},
		{farm.Wish{Owner: "pbxm", Top: 2}, "a.lab b.lab", ""},
		{farm.Wish{Owner: "CPUhog", Project: "D3D", Top: 1}, "b.lab", ""},
		{farm.Wish{Top: 1, CPUs: 4}, "c.lab", ""},
		{farm.Wish{Host: "c.lab"}, "c.lab", ""},
		{farm.Wish{Host: "a.lab"}, "", "a.lab is reserved for 'D3D PBXM ~cpuhog'"},
		{farm.Wish{Host: "b.lab", CPUs: 4}, "", "too few cores"},
		{farm.Wish{Host: "d.lab"}, "", "d.lab is offline (fan)"},
		{farm.Wish{Host: "e.lab"}, "", "avoided"},
		{farm.Wish{Host: "c"}, "", `did you mean "c.lab"?`},
	} {
		got := rules.Choose(c.wish, machines, []string{"e.lab"})
		if strings.Join(got.Machines, " ") != c.want || !strings.Contains(got.Obstacle, c.obstacle) || (got.Obstacle == "") != (c.obstacle == "") {
			t.Errorf("%+v: %+v, want %q and %q", c.wish, got, c.want, c.obstacle)
		}
		for _, name := range []string{"a.lab", "b.lab", "c.lab", "d.lab", "e.lab", "new.lab"} {
			if got.Place.Allows(name) != slices.Contains(got.Machines, name) {
				t.Errorf("%+v: the place and the machines disagree about %s: %+v", c.wish, name, got)
			}
		}
	}
	if got := rules.Choose(farm.Wish{}, nil, nil); got.Obstacle != "" {
		t.Errorf("an empty farm keeps out an ordinary job: %s", got.Obstacle)
	}
}

func TestReservations(t *testing.T) {
	r, err := farm.ParseReservation(" ~TFTR,\t~cpuhog\r\n")
	if r != "~TFTR ~cpuhog" || err != nil || !r.Admits("jo", "") || r.Admits("jo", "tftr") || r.Admits("cpuhog", "D3D") {
		t.Errorf("got %q, %v, or it admits the wrong jobs", r, err)
	}
	for _, text := range []string{"", "D3D ~ jo", "~~jo", "D3D /home/cpuhog", "jo ~JO", "a\x1b[2J", strings.Repeat("x", 1001)} {
		if r, err := farm.ParseReservation(text); err == nil {
			t.Errorf("%q is taken as %q", text, r)
		}
	}
}
