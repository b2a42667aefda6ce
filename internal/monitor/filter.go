package monitor

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"crs/internal/job"
	"crs/schema"
)

const maxFilter = 1000 // bytes in one field

// filter is the choice of jobs that a list shows. It means the same as a selector and as options of crs_job.
type filter struct {
	Fields map[string]string // those that were given
	schema.Selector
}

// filterFields are named after crs_job's options, but for q, which is any part of a name.
var filterFields = []string{"q", "state", "queue", "production", "owner", "code", "machine"}

func parseFilter(values url.Values) (filter, error) {
	f := filter{Fields: map[string]string{}}
	for _, field := range filterFields {
		value := strings.TrimSpace(values.Get(field))
		if len(value) > maxFilter || strings.ContainsFunc(value, unicode.IsControl) {
			return f, refuse(http.StatusBadRequest, "The field %s takes one line of up to %d bytes.", field, maxFilter)
		} else if value != "" {
			f.Fields[field] = value
		}
	}
	list := func(field string) []string {
		return strings.FieldsFunc(f.Fields[field], func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	if f.Name = f.Fields["q"]; f.Name != "" && !strings.ContainsAny(f.Name, "*?") {
		f.Name = "*" + f.Name + "*"
	}
	f.Productions, f.Owners, f.Machine = list("production"), list("owner"), f.Fields["machine"]
	for _, word := range list("queue") {
		f.Queues = append(f.Queues, strings.ToLower(word))
	}
	for _, word := range list("state") {
		state := job.State(strings.ToUpper(word))
		if f.States = append(f.States, state); !state.In(job.States) {
			return f, refuse(http.StatusBadRequest, "There is no state %.40q.", word)
		}
	}
	for _, word := range list("code") {
		code, err := strconv.Atoi(word)
		if f.Codes = append(f.Codes, job.Code(code)); err != nil {
			return f, refuse(http.StatusBadRequest, "%.40q is not an error code, such as 50.", word)
		}
	}
	return f, nil
}

// options selects the same jobs for crs_job.
func (f filter) options() (options []string) {
	for _, field := range filterFields {
		switch value, given := f.Fields[field]; {
		case given && field == "q":
			options = append(options, "-name="+f.Name)
		case given:
			options = append(options, "-"+field+"="+value)
		}
	}
	if len(options) == 0 {
		return []string{"-all"}
	}
	return options
}

// With is the address of the list with one field changed.
func (f filter) With(field, value string) string {
	query := url.Values{}
	for name, value := range f.Fields {
		query.Set(name, value)
	}
	if query.Set(field, value); value == "" {
		query.Del(field)
	}
	return "jobs?" + query.Encode()
}
