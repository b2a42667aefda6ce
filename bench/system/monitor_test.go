package system

import (
	"io"
	"net/http"
	"time"

	"crs/internal/job"
	"crs/internal/monitor"
)

// timePages starts the monitor, and prints how long each page takes the first time, and then as a rule.
func (s *site) timePages(id job.ID) {
	s.run("crsctl monitor start")
	access, err := monitor.ReadAccess(s.home())
	s.must(err)
	printHead("Page", "First", "Median of 11")
	for _, page := range monitor.Pages(id, "reco") {
		get := func(int) (c cost) {
			request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, access.Address+page, nil)
			s.must(err)
			request.Header.Set("Authorization", "Bearer "+access.Token)
			began := time.Now()
			response, err := http.DefaultClient.Do(request)
			s.must(err)
			defer response.Body.Close()
			_, err = io.Copy(&c, response.Body)
			// Health is poor, as logserver does not run.
			if c.seconds = time.Since(began).Seconds(); err != nil || response.StatusCode != http.StatusOK && page != "/healthz" {
				s.Fatalf("%s: %s, %v\n%s", page, response.Status, err, c.last)
			}
			return c
		}
		printRow("`"+page+"`", get(0).String(), median(11, get).String())
	}
}
