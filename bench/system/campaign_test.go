package system

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
)

// BenchmarkCampaign runs a small scattered campaign through the daemons, MariaDB and hsi, in each order of staging.
func BenchmarkCampaign(b *testing.B) {
	const tapes, filesPerTape, stretch, stretches = 8, 3000, 20, 3
	path := func(i int) string { return fmt.Sprintf("/raw/%02d/%05d", i/filesPerTape, i) }
	var all, wanted []string
	random := rand.New(rand.NewPCG(1, 1))
	for i := range tapes * filesPerTape {
		all = append(all, path(i))
	}
	for tape := range tapes {
		for _, n := range random.Perm(filesPerTape / stretch)[:stretches] {
			wanted = append(wanted, all[tape*filesPerTape+n*stretch:][:stretch]...)
		}
	}
	random.Shuffle(len(wanted), func(i, j int) { wanted[i], wanted[j] = wanted[j], wanted[i] })

	for _, order := range []string{"tape", "crs"} {
		b.Run(order, func(b *testing.B) {
			library := simtest.Start(b, tapesim.Options{Speed: 80, Drives: 2, FileSize: 4e9, FilesPerTape: filesPerTape}, all...)
			s := newSite(b, "farm.slots = 16", "staging.window_files = 60",
				fmt.Sprintf("staging.order = %q", order), fmt.Sprintf("store.HPSS.hsi = %q", library.HSI))
			for i, raw := range wanted {
				s.write(fmt.Sprintf("jobs/%05d", i), "[exec-0]\nexec = /bin/cat\nargs = $INPUT0\n[input-0]\ntype = HPSS\npath = "+raw[:7]+"\nfile = "+raw[8:])
			}
			s.run("crsctl start")
			before := library.Stats()
			s.run("crs_insert -wait jobs")
			after := library.Stats()
			b.ReportMetric((after.VirtualSeconds-before.VirtualSeconds)/3600, "tape-hours")
			b.ReportMetric(float64(after.Mounts), "mounts")
			b.ReportMetric(0, "ns/op")
		})
	}
}
