package e2e

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"crs/internal/config"
	"crs/internal/monitor"
	"crs/internal/tapesim"
	"crs/internal/testbed"
)

// visitor uses the monitor as a browser without JavaScript would.
type visitor struct {
	*installation
	monitor.Access
	link   string // that crsctl printed
	base   string // of the pages
	client *http.Client
}

func (in *installation) monitor() *visitor {
	in.Helper()
	v := &visitor{installation: in, link: grep(in.run("crsctl", "monitor", "start"), "^http://127.0.0.1:")[0]}
	jar, err := cookiejar.New(nil)
	in.must(err)
	v.client = &http.Client{Jar: jar}
	v.Access, err = monitor.ReadAccess(config.Home(in.home))
	in.must(err)
	v.base = v.request(v.link, nil).url
	return v
}

type reply struct {
	status    int
	url, body string
	header    http.Header
}

// request posts a form, if there is one. Headers are names and values in turn.
func (v *visitor) request(address string, form url.Values, headers ...string) reply {
	v.Helper()
	r, err := http.NewRequestWithContext(v.Context(), http.MethodGet, address, strings.NewReader(form.Encode()))
	v.must(err)
	if form != nil {
		r.Method, headers = http.MethodPost, append(headers, "Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := v.client.Do(r)
	v.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	v.must(err)
	return reply{response.StatusCode, response.Request.URL.String(), string(body), response.Header}
}

var tags = regexp.MustCompile(`<[^>]*>`)

// text is what a reader sees, on one line.
func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(r.body, " "))), " ")
}

// sees waits until a page matches all the patterns.
func (v *visitor) sees(path string, patterns ...string) (r reply) {
	v.Helper()
	v.eventually(fmt.Sprintf("%q on /%s", patterns, path), func() (bool, string) {
		r = v.request(v.base+path, nil)
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(r.text()) {
				return false, r.text()
			}
		}
		return r.status == http.StatusOK && !strings.Contains(r.body, "data-pending"), r.text()
	})
	return r
}

// press posts a form, given as a query, and returns the outcome once the action has ended.
func (v *visitor) press(path, query string) string {
	v.Helper()
	form, err := url.ParseQuery(query)
	v.must(err)
	r := v.request(v.base+path, form)
	v.eventually("the end of "+query, func() (bool, string) {
		if strings.Contains(r.body, "data-running") {
			r = v.request(r.url, nil)
		}
		return !strings.Contains(r.body, "data-running"), r.text()
	})
	return r.text()
}

func (v *visitor) scrape(path string) reply {
	return v.request(v.Address+path, nil, "Authorization", "Bearer "+v.MetricsToken)
}

const markup = `<img/src=x><script>document.title="run"</script>`

// heldProduction makes "reco", whose rows are 0001 and up.
func (in *installation) heldProduction(rows int) {
	table := "run\n"
	for n := range rows {
		table += fmt.Sprintf("%04d\n", n+1)
	}
	in.run("crs_prod", "create", "reco", in.write("row.job", "[exec-0]\nexec = /bin/true\nargs = {{.run}}\n"), in.write("runs.csv", table), "-hold")
}

func TestMonitorShowsTheInstallation(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.hpss(tapesim.Options{Speed: 0.001}, "/raw/slow")
		v := in.monitor()
		v.sees("", "submitd is stopped")
		equal(in, "health without daemons", v.scrape("/healthz").status, http.StatusServiceUnavailable)
		in.shows(v.scrape("/metrics").body, `^crs_daemon_up{daemon="submitd"} 0$`)
		in.start()
		v.sees("", "Nothing needs you")

		bad := in.insert(in.job("bad", "echo '"+markup+"'; exit 3", "[main]", "name = "+markup))
		good := in.insert(in.job("good", "true"))
		gone := in.insert(in.job("gone", "true", "[main]", "auto_remove = true"))
		staging := in.insert(in.job("staging", "true", input(0, "HPSS", "/raw/slow")))
		in.fails("crs_insert", in.job("misspelt", "true", "[main]", "queue = hihg"))
		in.heldProduction(1300)
		in.await("ERROR", bad)
		in.run("crs_job", "-wait", good, gone)

		v.sees("", "1 job failed", `1 job file refused misspelt:\d+: unknown queue "hihg"`, "Done 1 0% of 1,303", "reco 0% of 1,300 rows", "Throughput [1-9]")
		v.sees("failures", "1 50 exec-0 exited with status 3")
		v.sees("tape", "Window 1 of 1,500 files", `T\d+ requested 0 of 1`, "/raw/slow", "Backlog 1 job")
		v.sees("machines", "Machines 1 Cores [1-9]")
		v.sees("productions/reco", "1,300 on hold", "A cell is 2 rows")
		equal(in, "cells of the last rows", strings.Count(v.sees("productions/reco?from=1291").body, `: ONHOLD"`), 10)
		_, why, _ := strings.Cut(strings.TrimSpace(in.run("crs_job", "-why", bad)), "ERROR")
		r := v.sees("jobs/"+bad, regexp.QuoteMeta(strings.TrimSpace(why)), "Job 1 "+regexp.QuoteMeta(markup), "Whole log .*"+regexp.QuoteMeta(markup))
		in.lacks(r.body, "<img/|<script>")
		r = v.request(v.base+"jobs/"+bad+"/log", nil)
		equal(in, "the whole log", r.header.Get("Content-Type")+r.body, "text/plain; charset=utf-8"+in.log(bad))

		v.sees("jobs", "All 1,303 that match", " 1304 ONHOLD reco:1300 ", " 1205 ONHOLD [^A-Z]* Older")
		v.sees("jobs?below=5", "error 4 STAGING .* 2 DONE .* 1 ERROR .* Newest")
		v.sees("jobs?q=o:002&state=onhold", "All 10 that match")
		v.sees("jobs?q=%25", "No job matches")
		for _, path := range monitor.Pages(1, "reco") {
			in.lacks(v.sees(path[1:]).body, `class="note grave"`)
		}
		for path, status := range map[string]int{"jobs/" + gone: 404, "jobs/x": 400, "jobs?state=eror": 400, "productions/x": 404, "x": 404} {
			equal(in, path, v.request(v.base+path, nil).status, status)
		}

		equal(in, "health", v.scrape("/healthz").body, "ok\n")
		v.sees("metrics", "crs_jobs_finished_total 2 ")
		metrics := v.scrape("/metrics").body
		in.shows(metrics, `^crs_jobs{queue="default",state="ERROR"} 1$`, "^crs_refused_files 1$", "^crs_window_files 1$")
		alerts, err := os.ReadFile("../examples/alerts.yml")
		in.must(err)
		for _, rule := range grep(string(alerts), "crs_") {
			for _, name := range regexp.MustCompile(`crs_\w+`).FindAllString(strings.Split(rule, "summary:")[0], -1) {
				in.shows(metrics, "^# TYPE "+name+" ")
			}
		}
		in.run("crs_kill", staging)
	})
}

func TestMonitorActsThroughTheCommands(t *testing.T) {
	on(t, func(in *installation) {
		in.configure(`insert.name_check = ["/bin/sh", "-c", "grep taken || true"]`)
		in.start()
		in.env = []string{"CRS_USER=alice"}
		hers := in.create(in.job("hers", "true"))
		in.monitor()
		in.env = []string{"CRS_USER=bob"}
		v := in.monitor()

		paste := func(verb, text string) string {
			return v.press("insert", "name=mine.job&verb="+verb+"&text="+url.QueryEscape(text))
		}
		wait := in.program(0, in.gate("end").wait)
		in.shows(paste("insert", "[exec-0]\r\nexce = /bin/true\r\n"), `mine.job:2: .*did you mean "exec"`)
		in.shows(paste("insert", wait+"[main]\nname = taken\n"), "in use outside CRS")
		in.shows(paste("check", wait), "valid: ")
		in.shows(v.press("insert", "verb=insert&name=../crs.toml&text=x"), "can't name the file")
		in.shows(v.press("insert", "verb=insert&path=-"), "Give the full path")
		equal(in, "jobs so far", ids(in.run("crs_job", "-stat")), []string{hers})
		in.shows(paste("insert", wait), "2: QUEUED")
		equal(in, "bob's jobs", ids(in.run("crs_job", "-stat", "-owner", "bob")), []string{"2"})

		in.await("RUNNING", "2")
		in.shows(v.press("jobs", "verb=look&job=2"), "/look-")
		in.shows(v.press("jobs", "verb=halt&job=2"), "1 job halted")
		in.shows(v.press("jobs", "verb=restart&job=2"), "1 job restarted")
		in.await("RUNNING", "2")
		in.shows(v.press("jobs", "verb=archive&job=2"), "1 job archived")
		in.shows(v.press("jobs", "verb=reset&job=2"), "1 job reset")
		in.shows(v.press("jobs", "verb=kill&matching=on&state=CREATED"), `leaving 1 job of others \(alice 1\) alone, as you are bob`, "1 job killed")
		in.shows(v.press("jobs", "verb=submit&matching=on&q=her&everyone=on"), "1 job submitted")
		in.await("DONE", hers)
		for _, query := range []string{"verb=destroy&job=2", "verb=retry&job=-all", "verb=retry", "verb=retry&matching=on&queue=,"} {
			in.shows(v.press("jobs", query), "That did not work|Not all was done")
		}
		in.shows(v.press("jobs", "verb=hold&job=2"), "That did not work.* you ticked 1 job outside any. To hold such a job back, Kill it")
		equal(in, "after what was refused", in.state("2"), "KILLED")
		in.sh("CRS_USER=carol crs_job -change 2 -to-queue low -memory 1GB")
		v.sees("jobs/2", "KILLED by bob .*KILLED changed to queue low, memory 1024 MiB by carol")
		in.shows(in.run("crs_job", "-long", "-verbose", "2"), `^Killed by bob \(`, "  ARCHIVED$", "  KILLED by bob$", "  changed to queue low, memory 1024 MiB by carol$")

		v.press("queues", "verb=set&name=low&priority=-3.5")
		v.press("queues", "verb=pause&name=default")
		in.shows(v.press("queues", "verb=set&name=low&priority=lots"), `"lots" is not a priority`)
		in.shows(in.run("crs_qedit"), `^low +-3\.5 `, "^default .* paused")
		in.heldProduction(3)
		in.shows(v.press("productions", "verb=go&name=reco"), "3 rows queued")
		v.sees("", "Queue default is paused 3 jobs")
		v.sees("productions/reco", "Queue default is paused, with 3 rows")
		in.shows(v.press("jobs", "verb=hold&job=3&job=5"), "2 rows put on hold")
		equal(in, "not held", ids(in.run("crs_job", "-stat", "-s", "QUEUED")), []string{"4"})
		in.shows(v.press("productions", "verb=set&name=reco&limit=7"), "limit 7")
		in.shows(in.read("crs/logs/monitor.log"), "crs_job -halt 2.* user=bob")
	}, embedded)
}

func TestMonitorLetsInOnlyItsOwn(t *testing.T) {
	on(t, func(in *installation) {
		in.configure(`monitor.names = ["crs.example.org"]`)
		id := in.create(in.job("job", "true"))
		v := in.monitor()
		stranger := *v
		stranger.client = http.DefaultClient
		submit := url.Values{"verb": {"submit"}, "job": {id}}
		token, metricsToken := "Bearer "+v.Token, "Bearer "+v.MetricsToken
		for what, c := range map[string]struct {
			reply
			want int
		}{
			"no token":              {stranger.request(v.Address+"/metrics", nil), 401},
			"a wrong token":         {stranger.request(v.Address+"/?token=x"+v.Token, nil), 401},
			"a shared link":         {stranger.request(v.base+"jobs", submit), 401},
			"a wrong cookie":        {stranger.request(v.base, nil, "Cookie", "crs=:bob"), 401},
			"Prometheus on a page":  {stranger.request(v.Address+"/jobs", submit, "Authorization", metricsToken), 401},
			"Prometheus logging in": {stranger.request(v.Address+"/?token="+v.MetricsToken, nil), 401},
			"a program":             {stranger.request(v.Address+"/jobs", nil, "Authorization", token), 200},
			"an unknown name":       {stranger.request(v.Address+"/", nil, "Authorization", token, "Host", "other.example.org"), 421},
			"a listed name":         {stranger.request(v.Address+"/", nil, "Authorization", token, "Host", "CRS.example.org:80"), 200},
			"another port's page":   {v.request(v.base+"jobs", submit, "Sec-Fetch-Site", "same-site"), 403},
			"an old browser":        {v.request(v.base+"jobs", submit, "Origin", "http://other.example.org"), 403},
			"an action in a link":   {v.request(v.base+"jobs?"+submit.Encode(), nil), 200},
		} {
			equal(in, what, c.status, c.want)
			in.shows(c.header.Get("Content-Security-Policy"), "^default-src 'none'")
		}
		in.shows(v.press("insert", "verb=insert&text="+strings.Repeat("x", 13<<20)), "larger than 13 MB")
		equal(in, "state", in.state(id), "CREATED")
		equal(in, "modes", in.sh("cd crs/monitor; stat -c %a . token metrics-token"), "700\n600\n600")
		equal(in, "the token in logs", in.sh("grep -rlFf crs/monitor/token crs/logs || true"), "")

		in.run("crsctl", "monitor", "restart")
		equal(in, "an old session", v.request(v.base, nil).status, 401)
		equal(in, "Prometheus, at the same port", v.scrape("/metrics").status, 200)
		in.shows(in.run("crsctl", "stop"), "^monitor +stopped")
		in.shows(in.fails("crsctl", "monitor", "status").stdout, "^monitor +stopped$")
	}, embedded)
}

func TestMonitorRidesOutADatabaseOutage(t *testing.T) {
	on(t, func(in *installation) {
		db := testbed.OwnMariaDB(in)
		in.configure(fmt.Sprintf("database.dsn = %q", db.DSN))
		in.create(in.job("job", "true"))
		v := in.monitor()
		v.sees("", "1 job not submitted")
		db.Kill()
		v.sees("", "connect", "1 job not submitted")
		in.shows(v.scrape("/healthz").body, "the database does not answer")
		metrics := v.scrape("/metrics").body
		in.shows(metrics, "^crs_database_up 0$")
		in.lacks(metrics, "crs_jobs")
		db.Start()
		in.shows(v.press("jobs", "verb=kill&job=1"), "1 job killed")
		v.sees("", "Stopped 1", "Live Overview logserver is stopped")
	}, embedded)
}
