package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
)

// toolStores each set up a store that runs a tool. They return its keys, and
// a folder by the store's name for it and by this machine's.
var toolStores = map[string]func(in *installation) (keys, folder, onDisk string){
	"hsi": func(in *installation) (string, string, string) {
		sim := simtest.Start(in.T, tapesim.Options{})
		return fmt.Sprintf("kind = 'hpss'\nhsi = %q\ncos = 7", sim.HSI), "/data", sim.Root + "/data"
	},
	"pftp": func(in *installation) (string, string, string) {
		client, err := json.Marshal(testbed.FTP(in.T))
		in.must(err)
		return fmt.Sprintf("kind = 'hpss'\npftp = %s\nplain_ftp = true\nstaging.kind = 'none'", client), in.path("ftp"), in.path("ftp")
	},
	"dccp": func(in *installation) (string, string, string) {
		return fmt.Sprintf("kind = 'dcache'\ndccp = %q", testbed.DCCP(in.T)), in.path("pnfs"), in.path("pnfs")
	},
	"xrdcp": func(in *installation) (string, string, string) {
		keys, root := testbed.XRootD(in.T)
		return keys, "/data", root + "/data"
	},
}

func TestAJobThroughEachTool(t *testing.T) {
	t.Parallel()
	for name, setUp := range toolStores {
		t.Run(name, func(t *testing.T) {
			onBothStacks(t, func(in *installation) {
				keys, folder, onDisk := setUp(in)
				in.configure("[store.FAR]", keys)
				in.write(filepath.Join(onDisk, "-raw.daq"), "events")
				in.start()
				id := in.insert(in.job("copy", `tr a-z A-Z <"$INPUT0" >"$OUTPUT0"`,
					input(0, "FAR", folder+"/-raw.daq"), output(0, "FAR", folder+"/new/reco/out.root")))
				in.await("DONE", id)
				in.holds(onDisk+"/new/reco/out.root", "EVENTS")
				equal(in, "files at the destination", in.list(onDisk+"/new/reco"), []string{"out.root"})
			})
		})
	}
}

func TestANameThatTheToolCannotCarryIsRefusedAtInsert(t *testing.T) {
	on(t, func(in *installation) {
		keys, _ := testbed.XRootD(in.T)
		in.configure("[store.EOS]", keys)
		job := in.job("odd", "true", output(0, "HPSS", "/reco/a;b"), output(1, "EOS", "/reco/a?b"), output(2, "EOS", "/reco/c;d"))
		refusal := in.fails("crs_insert", job).stderr
		in.shows(refusal, `^odd:\d+: .*HPSS.*cannot carry ';'`, `^odd:\d+: .*EOS.*cannot carry "\?"`)
		in.lacks(refusal, "c;d")
		equal(in, "jobs", in.summary(), counts{})
	}, embedded)
}
