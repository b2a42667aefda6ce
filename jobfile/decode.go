package jobfile

func (p *parser) decode(string) *Job {
	p.fault(0, "the formats cannot be read yet")
	return nil
}
