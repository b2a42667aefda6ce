package jobfile

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var builtinStores = []string{HPSS, DCache, NFS, Local, Unix}

// files reads [input-N] or [output-N] sections. A file with a fault has no Path.
func (p *parser) files(sections []*section) []File {
	files := slices.Grow([]File(nil), len(sections))
	for _, s := range sections {
		name := p.fileName(s)
		f := File{
			Store:     p.store(p.required(s, "type")),
			Optional:  p.boolean(s.get("optional")),
			Overwrite: p.boolean(s.get("overwrite")),
			Size:      p.byteCount(s.get("size")),
			Adler32:   p.checksum(s.get("checksum")),
			Line:      name.line,
		}
		if dir := p.folder(p.required(s, "path"), f.Store, s.kind); dir != "" && name.text != "" {
			f.Path = strings.TrimSuffix(dir, "/") + "/" + name.text
			if !p.fits(name.line, f.Path) || !p.carried(f) {
				f.Path = ""
			}
		}
		files = append(files, f)
	}
	return files
}

// fileName reads whichever of name and file is given. It has no text after a fault.
func (p *parser) fileName(s *section) entry {
	e := s.get("name")
	switch file := s.get("file"); {
	case e.text != "" && file.text != "":
		p.fault(max(e.line, file.line), "%s has both name and file, which mean the same; keep one", s.heading)
	case e.line == 0 || file.text != "":
		e = p.required(s, "file")
	default:
		e = p.required(s, "name")
	}
	if strings.Contains(e.text, "/") || e.text == "." || e.text == ".." {
		p.reject(e, "must be a file's name alone; its folder is given apart")
		e.text = ""
	}
	return e
}

// store returns "" after a fault.
func (p *parser) store(e entry) string {
	store := strings.ToUpper(e.text)
	if store == "" || slices.Contains(builtinStores, store) || containsFold(p.site.Stores, store) {
		return store
	}
	known := slices.Clone(builtinStores)
	for _, name := range p.site.Stores {
		known = append(known, strings.ToUpper(name))
	}
	slices.Sort(known)
	p.fault(e.line, "unknown type %.80q; %s", e.text, Advice(store, slices.Compact(known)))
	return ""
}

// folder returns the clean path of a file's folder, or "" after a fault.
func (p *parser) folder(e entry, store string, k kind) string {
	switch {
	case e.text == "" || store == "":
	case path.IsAbs(e.text) || store == Local || store == NFS:
		return p.absolute(e)
	case store != Unix:
		p.reject(e, "is relative; a path in %s must start with /", store)
	case k == inputKind:
		p.reject(e, "is relative, and a job starts in an empty folder; start it with /, or use type LOCAL")
	case path.Clean(e.text) != ".":
		p.reject(e, "is relative; start it with /, or write . for the working directory")
	default:
		return "."
	}
	return ""
}

// absolute takes a relative path from the job file's folder. It returns "" after a fault.
func (p *parser) absolute(e entry) string {
	switch {
	case e.text == "":
		return ""
	case path.IsAbs(e.text):
		return path.Clean(e.text)
	case strings.ContainsAny(e.text[:1], `~$"'`) || strings.Contains(e.text, "://"):
		p.reject(e, "must be a plain path, without ~, variables, quotes or a URL's scheme")
		return ""
	}
	full, err := filepath.Abs(filepath.Join(filepath.Dir(p.path), e.text))
	if err != nil {
		p.reject(e, "is relative, and the job file's folder cannot be found: %v", err)
	} else if strings.ContainsFunc(full, unprintable) {
		p.reject(e, "is relative, and the name of the job file's folder has a control character or invalid UTF-8")
		return ""
	}
	return full
}

// localFile reads the path of a program or a log.
func (p *parser) localFile(e entry) string {
	if last := path.Base(e.text); e.text != "" && (strings.HasSuffix(e.text, "/") || last == "." || last == "..") {
		p.reject(e, "is a folder; name a file")
		return ""
	}
	full := p.absolute(e)
	p.fits(e.line, full)
	return full
}

// log reads where a program's stdout or stderr goes. Only the flat format gives its folder apart.
func (p *parser) log(dir, name entry, job *Job) string {
	if dir.text != "" && name.text == "" && !name.faulty {
		p.reject(dir, "needs a file's name in %s", strings.TrimSuffix(dir.key, "dir"))
	}
	if dir.text != "" && name.text != "" && !path.IsAbs(name.text) {
		name.text = dir.text + "/" + name.text
	}
	full := p.localFile(name)
	isLog := func(f File) bool { return f.place() == place{Local, full} }
	if full != "" && full != "/dev/null" && slices.ContainsFunc(job.Inputs, isLog) {
		p.reject(name, "would replace one of the job's inputs; choose another name")
	}
	return full
}

// fits reports whether a file system can hold the path.
func (p *parser) fits(line int, full string) bool {
	if len(full) > maxPath {
		p.fault(line, "the path that starts %.80q is longer than the limit of %d bytes", full, maxPath)
		return false
	}
	if len(full) <= maxName {
		return true
	}
	for name := range strings.SplitSeq(full, "/") {
		if len(name) > maxName {
			p.fault(line, "the name that starts %.80q is longer than the limit of %d bytes", name, maxName)
			return false
		}
	}
	return true
}

// carried reports whether the file's store accepts its path.
func (p *parser) carried(f File) bool {
	if p.site.CheckPath == nil {
		return true
	}
	err := p.site.CheckPath(f.Store, f.Path)
	if err != nil {
		p.fault(f.Line, "%s cannot take the path %q: %v", f.Store, f.Path, err)
	}
	return err == nil
}

// checkClashes reports the outputs that would replace another file of the same job.
func (p *parser) checkClashes(job *Job) {
	outputs := make(map[place]File)
	for _, f := range job.Outputs {
		if first, twice := outputs[f.place()]; twice {
			p.fault(f.Line, "output %q is also written on line %d; give each output its own name", f.Path, first.Line)
		} else if f.Path != "" {
			outputs[f.place()] = f
		}
	}
	for _, in := range job.Inputs {
		if out, found := outputs[in.place()]; found && !out.Overwrite {
			p.fault(out.Line, "output %q is also the input on line %d; rename it, or set overwrite = true", out.Path, in.Line)
			delete(outputs, in.place())
		}
	}
}
