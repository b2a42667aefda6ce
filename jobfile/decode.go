package jobfile

import (
	"cmp"
	"slices"
	"strings"
)

// decode tells the formats apart, and makes a job of either.
func (p *parser) decode(text string) *Job {
	p.sections = make(map[heading]*section)
	empty, flat := true, false
	for l := range lines(text) {
		if l.text[0] == '[' {
			p.scanINI(text)
			return p.job()
		}
		name, _ := cutSubscript(l.entry().key)
		// The INI format has these two keys as well.
		if _, known := flatKeys[name]; known && name != "stdout" && name != "stderr" {
			flat = true
		}
		empty = false
	}
	switch {
	case flat:
		p.scanFlat(text)
		return p.job()
	case empty:
		p.fault(0, "it is empty; a job needs at least an [exec-0] section")
	default:
		p.fault(0, "it is not a job file: it has no section such as [exec-0], and no executable= of the flat format")
	}
	return nil
}

func (p *parser) job() *Job {
	main := p.open(heading{kind: mainKind}, 0)
	programs, inputs, outputs := p.numbered(execKind), p.numbered(inputKind), p.numbered(outputKind)
	if n := len(inputs) + len(outputs); n > maxFiles {
		p.fault(0, "it has %d inputs and outputs, and the limit is %d; split the job", n, maxFiles)
		return nil
	}
	if len(programs) > maxPrograms {
		p.fault(0, "it has %d programs, and the limit is %d; call them from a script", len(programs), maxPrograms)
		return nil
	}
	if len(programs) == 0 && !p.doubtful[execKind] {
		p.missing(&section{heading: heading{kind: execKind}}, "exec")
	}
	p.checkCount(main.get("num_inputs"), inputKind, len(inputs))
	p.checkCount(main.get("num_outputs"), outputKind, len(outputs))

	job := p.settings(main)
	job.Inputs, job.Outputs = p.files(inputs), p.files(outputs)
	for _, s := range programs {
		job.Programs = append(job.Programs, p.program(s, job))
	}
	p.checkClashes(job)
	return job
}

func (p *parser) checkCount(e entry, k kind, found int) {
	if n := p.integer(e, 0, maxFiles); n >= 0 && n != found && !p.doubtful[k] {
		p.fault(e.line, "%s is %d, but the number of %ss described is %d", e.written, n, k, found)
	}
}

// settings reads [main].
func (p *parser) settings(s *section) *Job {
	name := s.get("name")
	if len(name.text) > maxName {
		p.reject(name, "is longer than the limit of %d bytes", maxName)
	}
	if e := s.get("mergefactor"); e.text != "" && e.text != "1" {
		p.reject(e, "is not supported; it must be 1")
	}
	var retries *int
	if n := p.integer(s.get("retries"), 0, maxTries); n >= 0 {
		retries = &n
	}
	const defaultTries = 2
	return &Job{
		Name:       name.text,
		NameLine:   name.line,
		Queue:      p.queue(s.get("queue")),
		Priority:   p.priority(s.get("priority"), s.get("reason")),
		Reason:     s.get("reason").text,
		MaxTries:   cmp.Or(p.positive(s.get("max_tries"), maxTries), defaultTries),
		Retries:    retries,
		OnComplete: s.get("on_complete").text,
		OnError:    s.get("on_error").text,
		AutoRemove: p.boolean(s.get("auto_remove")),
		KeepFailed: p.boolean(s.get("keep_failed")),
		Notify:     p.notify(s.get("notify")),
		Owner:      p.label(s.get("owner")),
		Project:    p.label(s.get("project")),
		Host:       p.host(s.get("host"), s.get("top")),
		Top:        p.positive(s.get("top"), maxTop),
		Comment:    s.get("comment").text,
		Inserter:   p.site.User,
		Resources: Resources{
			CPUs:      p.positive(s.get("cpus"), maxCPUs),
			Memory:    p.size(s.get("memory")),
			Disk:      p.size(s.get("disk")),
			TimeLimit: p.duration(s.get("time_limit")),
		},
	}
}

// priority returns 0 for the default, so that a job is the same whether or not it spells that out.
func (p *parser) priority(e, reason entry) int {
	n := p.positive(e, MaxPriority)
	if n > DefaultPriority && reason.text == "" && !reason.faulty {
		p.reject(e, "puts the job ahead of others; say why with a line such as: reason = calibration for tonight's run")
	}
	if n == DefaultPriority {
		return 0
	}
	return n
}

func (p *parser) queue(e entry) string {
	if p.site.Queue != "" {
		e = entry{text: p.site.Queue}
	}
	queue := strings.ToLower(cmp.Or(e.text, "default"))
	if !e.faulty && !containsFold(p.site.Queues, queue) {
		p.fault(e.line, "unknown queue %.80q (crs_qedit adds queues); %s", cmp.Or(e.text, queue), Advice(queue, p.site.Queues))
	}
	return queue
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// program reads an [exec-N] section of a job whose files have been read.
func (p *parser) program(s *section, job *Job) Program {
	args, env := s.get("args"), s.get("env")
	if p.flat {
		args.text = flatArgs(args.text)
	}
	p.checkWords(args, func(string) error { return nil })
	p.checkWords(env, func(word string) error {
		_, _, err := assignment(word)
		return err
	})
	return Program{
		Exec:    p.localFile(p.required(s, "exec")),
		Args:    args.text,
		Env:     env.text,
		Stdout:  p.log(s.get("stdoutdir"), s.get("stdout"), job),
		Stderr:  p.log(s.get("stderrdir"), s.get("stderr"), job),
		Gzip:    p.boolean(s.get("gzip_output")),
		Inputs:  p.selection(s.get("inputs"), inputKind, len(job.Inputs)),
		Outputs: p.selection(s.get("outputs"), outputKind, len(job.Outputs)),
	}
}

func (p *parser) checkWords(e entry, check func(word string) error) {
	if err := eachWord(e.text, func(_, written string) string { return written }, check); err != nil {
		p.fault(e.line, "%s: %v", e.written, err)
	}
}

// required returns an entry that must have a value. It has no text only after a fault.
func (p *parser) required(s *section, key string) entry {
	e := s.get(key)
	if e.line == 0 {
		p.missing(s, key)
	} else if e.text == "" && !e.faulty {
		p.fault(e.line, "%s has no value", e.written)
	}
	return e
}

func (p *parser) missing(s *section, key string) {
	switch {
	case !p.flat:
		p.fault(s.line, "%q is missing from %s", key, s.heading)
	case !p.doubtful[s.kind]: // else it may be there, under a wrong number
		p.fault(s.line, "%s is missing", flatName(s.heading, key))
	}
}
