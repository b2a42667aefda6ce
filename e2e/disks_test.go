package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// diskPool makes a store POOL of the folders d1 and d2.
func (in *installation) diskPool(settings ...string) {
	in.Helper()
	in.must(os.Mkdir(in.path("d1"), 0o700))
	in.must(os.Mkdir(in.path("d2"), 0o700))
	in.configure("store.POOL.kind = 'pool'", fmt.Sprintf("store.POOL.disks = [%q, %q]", in.path("d1"), in.path("d2")), "store.POOL.reserve = '1MB'")
	in.configure(settings...)
}

func TestADiskPoolSpreadsItsWriters(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.diskPool("store.POOL.writers = 1", "farm.slots = 4")
		gate := in.gate("write")
		writer := func(name string) string {
			return in.job(name, gate.wait+`; echo "$ACTUAL_OUTPUT0" >"$OUTPUT0"`, output(0, "POOL", "/udst/"+name))
		}
		in.run("crs_insert", writer("a"), writer("b"), writer("c"),
			in.job("reader", `test "$(cat "$INPUT0")" = "$ACTUAL_INPUT0"`, input(0, "POOL", "/udst/b")))
		in.start()
		in.awaitReason("3", "disks_busy", "2 at the limit of writers")
		in.await("RUNNING", "1", "2")
		in.stop()
		in.start()
		in.await("DONE", in.insert(in.job("other", "true")))
		in.awaitReason("3", "disks_busy", "2 at the limit of writers")
		gate.open()
		in.finish()

		disks := map[string]string{}
		for _, disk := range []string{"d1", "d2"} {
			for _, name := range in.list(disk + "/udst") {
				disks[name] += disk
				in.holds(disk+"/udst/"+name, in.path(disk+"/udst/"+name)+"\n")
			}
		}
		if len(disks) != 3 || disks["a"] == disks["b"] {
			in.Errorf("files are on %v, want three, with a and b apart", disks)
		}
		in.run("crsctl", "check", "--outputs")
		in.must(os.Remove(in.path(disks["a"] + "/udst/a")))
		in.shows(in.fails("crsctl", "check", "--outputs").stdout, "POOL /udst/a.*is not there")
	})
}

func TestADiskPoolRespectsWhatIsThere(t *testing.T) {
	on(t, func(in *installation) {
		in.diskPool()
		in.write("d1/one", "foreign")
		in.write("d2/two", "foreign")
		in.write("d1/three", "old")
		in.write("d2/four", "old")
		in.start()
		for _, name := range []string{"one", "two"} {
			id := in.insert(in.job(name, `echo new >"$OUTPUT0"`, output(0, "POOL", "/"+name)))
			in.await("ERROR", id)
			in.shows(in.long(id), "a file that this job did not write")
		}
		in.shows(in.fails("crs_job", "-accept", "-f", "2").stderr, "somebody else's file")
		in.await("DONE", in.insert(in.job("replace", `echo new | tee "$OUTPUT0" >"$OUTPUT1"`,
			output(0, "POOL", "/three"), "overwrite = true", output(1, "POOL", "/four"), "overwrite = true")))
		equal(in, "the pool", strings.Fields(in.sh("cat d?/three d?/four d1/one d2/two; ls d1/* d2/* | wc -l")), []string{"new", "new", "foreignforeign4"})
		in.run("crsctl", "check", "--outputs")

		in.shows(in.fails("crs_insert", in.job("real", "true", output(0, "POOL", in.path("d1/x")))).stderr, "CRS picks the disk")
		in.must(os.Rename(in.path("d2"), in.path("away")))
		huge := in.insert(in.job("huge", "true", output(0, "POOL", "/huge"), "[main]", "disk = 900TB"))
		in.awaitReason(huge, "disks_full", "1 full, 0 at the limit of writers, 1 out of reach")
		in.shows(in.fails("crsctl", "doctor").stdout, "store POOL.*the disk .*/d2: no such file")
	}, embedded)
}
