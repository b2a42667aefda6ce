package jobfile

import "time"

// DurationFlag is the value of a command's option that takes a time as job files write it.
type DurationFlag time.Duration

// Set implements pflag.Value.
func (d *DurationFlag) Set(text string) error {
	parsed, err := ParseDuration(text)
	*d = DurationFlag(parsed)
	return err
}

// String is empty for zero, so that the help shows no default.
func (d *DurationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

// Type implements pflag.Value.
func (d *DurationFlag) Type() string { return "TIME" }
