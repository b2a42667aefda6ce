package monitor

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"crs/schema"
)

var fileName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+ -]{0,60}$`)

// pasted is the folder of the job files that came as text.
func (s *server) pasted() string { return filepath.Join(s.cfg.Home.Monitor(), "pasted") }

func insertPage(v *visit) error {
	queues, err := v.db.Queues(v.r.Context())
	if err != nil {
		return err
	}
	return render(v, "insert", "Insert", struct {
		Queues []schema.Queue
		Folder string
		Status *status
	}{queues, v.pasted(), v.readStatus()})
}

// insert takes the path of job files on this machine, or the text of one.
func insert(v *visit) error {
	form, err := v.form()
	if err != nil {
		return err
	}
	words := []string{"crs_insert"}
	if queue := form.Get("queue"); queue != "" {
		words = append(words, "-queue="+queue)
	}
	switch form.Get("verb") {
	case "insert":
	case "check":
		words = append(words, "-dry-run")
	default:
		return unknownVerb(form)
	}
	if form.Has("path") {
		path := strings.TrimSpace(form.Get("path"))
		if !filepath.IsAbs(path) {
			return refuse(http.StatusBadRequest, "Give the full path of a job file or a folder, starting with /.")
		}
		return v.run(append(words, path))
	}
	name := cmp.Or(strings.TrimSpace(form.Get("name")), "pasted.job")
	if !fileName.MatchString(name) {
		return refuse(http.StatusBadRequest, "%.80q can't name the file: use up to 60 letters, digits, dots and dashes.", name)
	}
	return v.act(func(a *action) error {
		a.inserting.Lock()
		defer a.inserting.Unlock()
		path := filepath.Join(a.pasted(), name)
		if err := cmp.Or(os.MkdirAll(a.pasted(), 0o700), os.WriteFile(path, []byte(form.Get("text")), 0o600)); err != nil {
			return err
		}
		return a.run(append(words, path)...)
	})
}
