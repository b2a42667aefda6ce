package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"crs/internal/monitor"
	"crs/internal/testbed"
)

// browser is a tab of Chromium.
type browser struct {
	*installation
	tab context.Context
}

// browse fails the test for any exception, and for anything that the pages' own policy blocks.
func (in *installation) browse(link string) browser {
	path, env := testbed.Chromium(in)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.Env(env...), chromedp.DisableGPU,
		chromedp.StartTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	for _, flag := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*patience)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	tab, closeTab := chromedp.NewContext(ctx)
	in.Cleanup(func() { closeTab(); quit(); stop() })
	b := browser{in, tab}
	b.do()
	listening, stopListening := context.WithCancel(tab)
	messages, heard := chromedp.Console(listening), make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security") {
				in.Errorf("the console says: %s", m)
			}
		}
	}()
	in.Cleanup(func() { stopListening(); <-heard })
	b.do(chromedp.Navigate(link))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.tab, steps...))
}

// value gives a JavaScript expression as a string, in which $ finds an element.
func (b browser) value(expression string) string {
	text, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("($ => String("+expression+"))(s => document.querySelector(s))"))
	if err != nil {
		return err.Error() // as while a page loads
	}
	return text
}

func (b browser) until(expression, part string) {
	b.Helper()
	b.eventually(expression+" with "+part, func() (bool, string) {
		text := b.value(expression)
		return strings.Contains(text, part), text
	})
}

// at waits until a page has loaded.
func (b browser) at(title string) {
	b.Helper()
	b.until(`document.title + " " + document.readyState`, title+" · CRS complete")
}

func TestMonitorInChromium(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		more, end := in.gate("more"), in.gate("end")
		long := strings.Repeat("long", 40)
		id := in.insert(in.job("talker", lines("echo '"+markup+"'", more.wait, "echo second line", end.wait), "[main]", "name = "+markup+long))
		in.fails("crs_insert", in.job(long, "true", "[main]", "queue = hihg"))
		in.insert(in.job("bad", "exit 3"))
		in.heldProduction(3)
		v := in.monitor()
		b := in.browse(v.link)
		b.at("Overview")
		equal(in, "the token in the address or in reach of scripts", strings.Contains(b.value("location.href"), v.Token) || b.value("document.cookie") != "", false)

		// By keyboard alone, to the list, through a search, and to an action.
		b.do(chromedp.KeyEvent("gj"))
		b.at("Jobs")
		b.do(chromedp.KeyEvent("/" + kb.Backspace + "reco:0002" + kb.Enter)) // unlike a keyboard, chromedp types a key that the page has taken
		b.until(`location.search + document.readyState + [...document.querySelectorAll("tbody tr")].map(row => row.id)`, "code=completejob-4")
		b.do(chromedp.Focus(chromedp.CSS("#job-4 a")), chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)), chromedp.KeyEvent(" "))
		in.run("crs_kill", "4")
		b.until(`$("#job-4").innerText`, "KILLED")
		equal(in, "focus and tick after an update", b.value("[document.activeElement.value, document.activeElement.checked]"), "4,true")
		b.do(chromedp.Focus(chromedp.CSS("#verb-retry")), chromedp.KeyEvent(kb.Enter))
		b.until(`$("#tray").innerText`, "1 job retried")
		b.until(`$("#job-4").innerText`, "DONE")

		// The log grows, as text, under a selection.
		b.do(chromedp.Navigate(v.base + "jobs/" + id))
		b.until(`$("#log").innerText`, markup)
		b.value(`getSelection().setBaseAndExtent($("#log").firstChild, 0, $("#log").firstChild, 10)`)
		selected := b.value("getSelection()")
		more.open()
		b.until(`$("#log").innerText`, "second line")
		equal(in, "selection, title and images", b.value(`[getSelection(), getSelection().toString().length, document.title, $("main img")]`), selected+",10,Job 1 · CRS,")

		// Kill asks first.
		b.value(`window.confirm = question => { window.asked = question; return false }`)
		b.do(chromedp.Click(chromedp.CSS("#verb-kill")))
		equal(in, "a kill that was declined", b.value(`[window.asked, $("#tray").hidden]`), "Kill job 1?,true")

		// Another port of the same host gets no cookie, and its form does nothing.
		var cookies atomic.Int64
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			cookies.Add(int64(len(r.Cookies())))
			fmt.Fprintf(w, `<html><form method=post action=%q><input name=job value=%s><button name=verb value=kill>Kill</button></form>`, v.base+"jobs", id)
		}))
		defer other.Close()
		b.do(chromedp.Navigate(other.URL), chromedp.Click(chromedp.CSS("button")))
		b.until("document.body.innerText", "cross-origin")
		equal(in, "cookies and state", fmt.Sprint(cookies.Load(), in.state(id)), "0RUNNING")

		// A job file's faults are shown, and its text stays.
		b.do(chromedp.Navigate(v.base+"insert"), chromedp.SetUploadFiles(chromedp.CSS("#load"), []string{in.path(in.write("typo.job", "\ufeff[exec-0]\r\nexce = x\r\n"))}))
		b.until(`$("textarea").value`, "exce")
		b.do(chromedp.Click(chromedp.CSS("#pasted [value=insert]")))
		b.until(`$("#tray").innerText`, `typo.job:2: `)
		equal(in, "text", b.value(`$("textarea").value`), "[exec-0]\nexce = x\n")

		const paper = "getComputedStyle(document.body).backgroundColor"
		light := b.value(paper)
		b.do(chromedp.Click(chromedp.CSS("#theme")), chromedp.EmulateViewport(380, 700))
		for _, path := range monitor.Pages(1, "reco") {
			if path != "/metrics" && path != "/healthz" {
				b.do(chromedp.Navigate(v.base + path[1:]))
				b.until(`$("[data-pending]")`, "null")
				equal(in, path+" fits a narrow screen, and is dark", b.value(`[document.documentElement.scrollWidth <= 380, `+paper+` != "`+light+`"]`), "true,true")
			}
		}
		in.run("crsctl", "monitor", "stop")
		b.until(`$("#live").innerText`, "Offline")
		end.open()
		in.await("DONE", id)
	}, embedded)
}
