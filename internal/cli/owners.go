package cli

import (
	"strings"

	"crs/jobfile"
)

// Me returns the owner of the jobs that this user inserts.
func Me() (string, error) {
	name, err := operator()
	return strings.ToValidUTF8(name[:min(len(name), jobfile.MaxLabel)], ""), err
}
