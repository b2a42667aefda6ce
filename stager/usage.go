package stager

// usage is an amount of the window, or a limit to it. In a limit, zero is none.
type usage struct {
	files int
	bytes int64
	jobs  int // those with inputs
}

func (f *file) usage() usage { return usage{files: 1, bytes: f.size} }

func (u *usage) add(v usage) { *u = usage{u.files + v.files, u.bytes + v.bytes, u.jobs + v.jobs} }

func (u *usage) subtract(v usage) { u.add(usage{-v.files, -v.bytes, -v.jobs}) }

func (u *usage) within(limit usage) bool {
	return (limit.files == 0 || u.files <= limit.files) && (limit.bytes == 0 || u.bytes <= limit.bytes)
}

// fraction is how much of a limit u is, by the measure in which it is most.
func (u *usage) fraction(limit usage) float64 {
	return max(ratio(u.files, limit.files), ratio(u.bytes, limit.bytes), ratio(u.jobs, limit.jobs))
}

func ratio[N int | int64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
