package tapesim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
)

// RESTOptions shape the simulated Tape REST API.
type RESTOptions struct {
	Token    string // if set, every call but discovery needs it
	MaxFiles int    // in a stage request, 500 by default; archiveinfo answers for a fifth as many
}

type (
	restFile struct {
		Path     string `json:"path"`
		Locality string `json:"locality,omitempty"`
		State    string `json:"state,omitempty"`
		OnDisk   *bool  `json:"onDisk,omitempty"`
		Error    string `json:"error,omitempty"`
	}
	restBody struct {
		Files []restFile `json:"files"`
		Paths []string   `json:"paths,omitempty"`
	}
	// restCall returns a status, and a body or else the title of an error.
	restCall func(id string, in restBody) (status int, out any)
	restAPI  struct {
		*archive
		RESTOptions
	}
)

// REST returns the library's WLCG Tape REST API, with the quirks of real servers.
func (s *Server) REST(o RESTOptions) http.Handler {
	o.MaxFiles = cmp.Or(o.MaxFiles, 500)
	api, mux := restAPI{s.archive, o}, http.NewServeMux()
	mux.HandleFunc("GET /.well-known/wlcg-tape-rest-api", func(w http.ResponseWriter, r *http.Request) {
		scheme := "http"
		if r.TLS != nil {
			scheme = "https"
		}
		reply(w, http.StatusOK, map[string][]map[string]string{"endpoints": {{"uri": scheme + "://" + r.Host + "/api/v1/", "version": "v1"}}})
	})
	mux.Handle("POST /api/v1/archiveinfo", api.serve(api.archiveInfo))
	mux.Handle("POST /api/v1/stage", api.serve(api.submit))
	mux.Handle("GET /api/v1/stage/{id}", api.serve(api.show))
	mux.Handle("POST /api/v1/stage/{id}/cancel", api.serve(api.each(api.cancel)))
	mux.Handle("POST /api/v1/release/{id}", api.serve(api.each(api.release)))
	return mux
}

func (api restAPI) serve(call restCall) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var (
			in     restBody
			status int
			out    any
		)
		malformed := r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&in) != nil
		api.locked(func() {
			switch id := r.PathValue("id"); {
			case api.down:
				status, out = http.StatusServiceUnavailable, "The tape system is down"
			case api.Token != "" && r.Header.Get("Authorization") != "Bearer "+api.Token:
				status, out = http.StatusUnauthorized, "A valid token is needed"
			case malformed:
				status, out = http.StatusBadRequest, "The body is not JSON"
			case id != "" && api.requests[id] == nil:
				status, out = http.StatusNotFound, "No such request"
			default:
				status, out = call(id, in)
			}
		})
		reply(w, status, out)
	}
}

func reply(w http.ResponseWriter, status int, out any) {
	w.Header().Set("Content-Type", "application/json")
	if status >= http.StatusBadRequest {
		w.Header().Set("Content-Type", "application/problem+json")
		out = map[string]any{"status": status, "title": out}
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(out) // fails only if the client has gone
}

func (api restAPI) archiveInfo(_ string, in restBody) (int, any) {
	files := []restFile{}
	for _, name := range slices.Backward(in.Paths[:min(len(in.Paths), api.MaxFiles/5+1)]) {
		f := restFile{Path: absolute(name), Locality: "TAPE"}
		if _, onDisk, err := api.lookUp(name); err != nil {
			f.Locality, f.Error = "", err.Error()
		} else if onDisk {
			f.Locality = "DISK_AND_TAPE"
		}
		files = append(files, f)
	}
	return http.StatusOK, files
}

func (api restAPI) submit(_ string, in restBody) (int, any) {
	if len(in.Files) > api.MaxFiles {
		return http.StatusRequestEntityTooLarge, "Too many files"
	}
	var paths []string
	for _, f := range in.Files {
		paths = append(paths, f.Path)
	}
	return http.StatusCreated, map[string]string{"requestId": api.open(paths)}
}

// show takes turns, by id, between the ways in which servers word their answers.
func (api restAPI) show(id string, _ restBody) (int, any) {
	turn, _ := strconv.Atoi(id) // open made it
	var out restBody
	for name, t := range api.requests[id] {
		f := restFile{Path: absolute(name), State: t.state()}
		if t.err != nil {
			f.Error = t.err.Error()
		}
		switch {
		case f.State == cancelled && turn%2 == 0:
			f.State = "CANCELED"
		case f.State != cancelled && turn%2 == 0:
			f.State, f.OnDisk = "", new(f.State == completed)
		}
		out.Files = append(out.Files, f)
	}
	return http.StatusOK, out
}

// each silently passes over a path that is spelt unlike its request.
func (api restAPI) each(apply func(*ticket)) restCall {
	return func(id string, in restBody) (int, any) {
		for _, name := range in.Paths {
			apply(api.requests[id][name])
		}
		return http.StatusOK, struct{}{}
	}
}
