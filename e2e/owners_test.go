package e2e

import (
	"fmt"
	"slices"
	"testing"
)

// as returns the installation as a colleague on the same account uses it.
func (in *installation) as(user string) *installation {
	colleague := *in
	colleague.env = slices.Concat(in.env, []string{"CRS_USER=" + user})
	return &colleague
}

func TestOwners(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		alice, bob := in.as("alice"), in.as("bob")
		first := alice.create(in.job("first", "true", "[main]", "project = D3D", "comment = a scan of the density"))
		alice.create(in.job("second", "true"))
		bob.create(in.job("third", "true"))
		bob.create(in.job("fourth", "true", "[main]", "owner = carol"))
		equal(in, "a colleague's repeat", bob.create("first"), first)
		in.shows(in.run("crs_job", "-long", "-verbose", first), "^Owner: alice$", "^Project: D3D$", "^Comment: a scan of the density$")
		in.shows(in.run("crs_job", "-long", "-json", first), `"owner":"alice","project":"D3D".*"comment":"a scan`)
		in.shows(in.run("crs_job", "-stat", "-verbose", "-project", "D3D"), "alice  D3D .* first$", `\S`)
		equal(in, "by owner", ids(in.run("crs_job", "-stat", "-owner", "bob,carol")), []string{"3", "4"})
		in.shows(in.fails("crs_kill", "-owner", "", "-all").stderr, "-owner has an empty value")

		r := bob.try("crs_kill", "-all")
		in.shows(r.stdout+r.stderr, "^1 job killed$", `leaving 3 jobs of others \(alice 2, carol 1\) alone`)
		r = bob.try("crs_kill", first, "2-4")
		in.shows(r.stdout+r.stderr, "^1 job killed; 1 already", `includes 1 job of others \(alice 1\)`, `leaving 2 jobs of others \(alice 1, carol 1\)`)
		equal(in, "status", r.status, 0)
		in.shows(bob.run("crs_kill", "-owner", "carol"), "^1 job killed$")
		equal(in, "left", ids(in.run("crs_job", "-stat", "-s", "CREATED")), []string{"2"})
		in.shows(bob.run("crs_job", "-destroy", "-all", "-everyone"), "^4 jobs destroyed$")

		bad := in.job("bad", "true", "[main]", "owner = two words", "notify = -oQ/tmp@example.org")
		in.shows(in.fails("crs_insert", bad).stderr, "owner .* must be one word", "notify .* must be mail addresses or user names")
		for i, notify := range []string{"", "reco", "a@example.org, bob", "Shift Crew <shift@example.org>"} {
			in.run("crs_insert", "-dry-run", in.write(fmt.Sprint("flat", i), lines("executable=/bin/true", "notify="+notify)))
		}
	})
}

func TestNameCheck(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		check := func(script string) { in.write("check", script+"\n") }
		in.configure(fmt.Sprintf("insert.name_check = ['/bin/sh', %q]", in.path("check")))
		free, used := in.job("free", "true", "[main]", "name = run 1"), in.job("used", "true", "[main]", "name = run $(2)")

		check("exit 3")
		in.shows(in.fails("crs_insert", free).stderr, "insert.name_check .* exit status 3")
		check("echo cannot connect")
		in.shows(in.fails("crs_insert", free).stderr, `it printed "cannot connect"`)
		check("cat >" + in.path("asked") + `; printf 'run $(2)\tarchived in 2019\r\n'`)
		in.shows(in.fails("crs_job", "-create", free, used).stderr, `^used:5: the name "run \$\(2\)" is refused by this site: archived in 2019$`)
		in.holds("asked", "run 1\nrun $(2)\n")
		equal(in, "jobs", ids(in.run("crs_job", "-stat")), nil)

		in.fails("crs_job", "-create", "-keep-going", free, used)
		check("sleep 600")
		equal(in, "a repeat, which is not asked about", in.create(free), "1")
		in.configure("insert.name_check_time_limit = '200ms'")
		in.shows(in.fails("crs_insert", used).stderr, "no answer within 200ms")
	})
}

func TestOwnersAndNamesOfRows(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure(`insert.name_check = ['sed', '-n', '/:old$/p']`)
		template := in.write("template", lines("[exec-0]", "exec = /bin/echo", "args = {{.run}}", "[main]", "name = p:{{.run}}"))
		r := in.as("alice").fails("crs_prod", "create", "p", template, in.write("table.csv", lines("run", "a", "b", "old")), "-keep-going")
		in.shows(r.stderr, `the name "p:old" is refused by this site`)

		bob := in.as("bob")
		r = bob.try("crs_prod", "hold", "p")
		in.shows(r.stdout+r.stderr, "^p: 0 rows put on hold", `leaving 2 jobs of others \(alice 2\)`)
		in.shows(bob.run("crs_prod", "hold", "p", "a"), "^p: 1 row put on hold")
		in.shows(bob.run("crs_prod", "hold", "p", "-everyone"), "^p: 1 row put on hold")
		in.write(template, in.read(template)+"project = D3D\n")
		bob.run("crs_prod", "set", "p", "-template", template, "-everyone")
		equal(in, "alice's new jobs", ids(in.run("crs_job", "-stat", "-production", "p", "-owner", "alice")), []string{"3", "4"})
	})
}
