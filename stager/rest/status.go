package rest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"crs/stager"
)

// fileInfo is what archiveinfo, or a stage request, says of a file.
type fileInfo struct {
	Path, Error string
	Locality    string
	State       string
	OnDisk      bool
}

// lasting matches the errors that asking again will not mend. The API has no codes for them.
var lasting = regexp.MustCompile(`(?i)no such file|(file|path) not found|does not exist|permission denied|is a directory|not a (regular )?file`)

// Locate implements stager.Backend. The API shows no tape, position or size.
func (b *Backend) Locate(ctx context.Context, paths []string) ([]stager.Status, error) {
	found := map[string]fileInfo{}
	// A server cuts a long list short without saying so.
	for names := b.spellAll(paths); len(names) > 0; {
		err := b.inBatches(names, func(batch []string) error {
			var infos []fileInfo
			err := b.client.call(ctx, http.MethodPost, "archiveinfo", pathList{batch}, &infos)
			for _, info := range infos {
				found[clean(info.Path)] = info
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		asked := len(names)
		if names = slices.DeleteFunc(names, func(name string) bool { return found[name].Path != "" }); len(names) == asked {
			return nil, fmt.Errorf("archiveinfo says nothing of %q: check staging.api_prefix", names[0])
		}
	}
	statuses := make([]stager.Status, len(paths))
	for i, p := range paths {
		if name, err := b.spell(p); err != nil {
			statuses[i] = stager.Status{State: stager.Failed, Reason: err.Error()}
		} else {
			statuses[i] = found[name].located()
		}
	}
	return statuses, nil
}

func (f fileInfo) located() stager.Status {
	switch strings.ToUpper(f.Locality) {
	case "DISK", "NONE": // with no copy on tape it cannot be purged; NONE is an empty file
		return stager.Status{State: stager.OnDisk}
	case "DISK_AND_TAPE":
		return stager.Status{State: stager.OnDisk, Unpinned: true}
	case "LOST":
		return stager.Status{State: stager.Failed, Reason: "the tape system has lost it"}
	case "UNAVAILABLE":
		return stager.Status{State: stager.OnTape, Outage: true}
	}
	if lasting.MatchString(f.Error) {
		return stager.Status{State: stager.Failed, Reason: f.reason()}
	}
	return stager.Status{State: stager.OnTape, Reason: f.reason()}
}

// reason is the server's error, on one line and without the file's name.
func (f fileInfo) reason() string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(strings.ReplaceAll(f.Error, cmp.Or(f.Path, "/"), "")), " "))
}

// ended reports whether the server has stopped working on a file, and how to explain it if the file is not on disk.
func (f fileInfo) ended() (over bool, why string) {
	switch state := strings.ToUpper(f.State); {
	case state == "CANCELLED" || state == "CANCELED":
		return true, "the request was cancelled"
	case state == "COMPLETED" || f.OnDisk:
		return true, "the request was completed, but the file was not on disk"
	case state == "FAILED" || state == "" && f.Error != "":
		return true, cmp.Or(f.reason(), "the request failed")
	}
	return false, ""
}

// Poll implements stager.Backend. It believes that a file has arrived only when archiveinfo agrees.
func (b *Backend) Poll(ctx context.Context, requests []stager.Request) ([]stager.Status, error) {
	progress, err := b.progress(ctx, requests)
	if err != nil {
		return nil, err
	}
	statuses := make([]stager.Status, len(requests))
	var (
		ended []int
		paths []string
	)
	for i, r := range requests {
		name, unfit := b.spell(r.Path)
		info, known := progress[stager.Request{Path: name, Handle: r.Handle}]
		if over, why := info.ended(); over || unfit != nil {
			statuses[i].Reason, ended, paths = why, append(ended, i), append(paths, r.Path)
		} else if known {
			statuses[i].State = stager.Pending
		}
	}
	located, err := b.Locate(ctx, paths)
	if err != nil {
		return nil, err
	}
	for n, i := range ended {
		s := located[n]
		if s.Unpinned = false; s.State == stager.OnTape {
			s.Reason = statuses[i].Reason
		}
		statuses[i] = s
	}
	return statuses, nil
}

// progress returns what the server says of the requests' files, by their names in the API. A request
// that it cannot show, while it shows others, counts as under way, which leaves it to the deadline.
func (b *Backend) progress(ctx context.Context, requests []stager.Request) (map[stager.Request]fileInfo, error) {
	progress := map[stager.Request]fileInfo{}
	var failure error
	answered := false
	for id, paths := range byHandle(requests) {
		var shown struct{ Files []fileInfo }
		switch err := b.client.call(ctx, http.MethodGet, "stage/"+url.PathEscape(id), nil, &shown); {
		case err == nil || statusOf(err) == http.StatusNotFound:
			answered = true
		case aboutOneRequest(err):
			failure = err
			for _, name := range b.spellAll(paths) {
				shown.Files = append(shown.Files, fileInfo{Path: name})
			}
		default:
			return nil, err
		}
		for _, f := range shown.Files {
			progress[stager.Request{Path: clean(f.Path), Handle: id}] = f
		}
	}
	if !answered && failure != nil {
		return nil, failure
	}
	return progress, nil
}
