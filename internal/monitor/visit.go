package monitor

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// patience is how long a page waits for its readings, in all.
const patience = 80 * time.Millisecond

var (
	//go:embed static
	assets embed.FS
	//go:embed pages
	pageFiles embed.FS
)

// templates has each page by name, within the layout.
var templates = sync.OnceValue(func() map[string]*template.Template {
	layout := template.Must(template.New("layout.html").Funcs(functions).ParseFS(pageFiles, "pages/layout.html", "pages/parts.html"))
	files, _ := fs.Glob(pageFiles, "pages/*.html") // the pattern is well formed
	pages := map[string]*template.Template{}
	for _, file := range files {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(pageFiles, file))
	}
	return pages
})

// visit is one request.
type visit struct {
	*server
	w        http.ResponseWriter
	r        *http.Request
	deadline time.Time
	status   int
	frame
}

// frame is what the layout shows around every page.
type frame struct {
	guest
	Title, Section string
	Self           string        // the page's own address
	Pending        bool          // a reading is still being taken
	Age            time.Duration // of the oldest reading
	Errors         []string      // of readings that failed
	Now            time.Time
}

func (s *server) newVisit(w http.ResponseWriter, r *http.Request) *visit {
	g, _ := r.Context().Value(guestKey{}).(guest) // zero for one who was turned away
	section, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	now := time.Now()
	return &visit{s, w, r, now.Add(patience), http.StatusOK, frame{guest: g, Section: section, Self: strings.TrimSuffix(g.Base, "/") + r.URL.RequestURI(), Now: now}}
}

func (v *visit) note(err error) {
	if err != nil && !slices.Contains(v.Errors, err.Error()) {
		v.Errors = append(v.Errors, err.Error())
	}
}

func render[T any](v *visit, name, title string, content T) error {
	v.Title = title
	var page bytes.Buffer
	err := templates()[name].Execute(&page, struct {
		frame
		Content T
	}{v.frame, content})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = page.WriteTo(v.w) // the browser may have left
	return nil
}

// refusal is a request's own fault.
type refusal struct {
	error
	status int
}

func refuse(status int, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), status}
}

func (v *visit) fail(err error) {
	v.status = http.StatusInternalServerError
	if r, ok := errors.AsType[refusal](err); ok {
		v.status = r.status
	} else if v.r.Context().Err() == nil {
		v.log.WithError(err).Warnf("cannot answer for %q", v.r.URL.Path)
	}
	if render(v, "error", http.StatusText(v.status), err.Error()) != nil {
		http.Error(v.w, err.Error(), v.status)
	}
}
