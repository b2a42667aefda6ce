package jobfile

import (
	"errors"
	"regexp"
	"strings"
)

// maxTop bounds the list of machines that goes with each attempt.
const maxTop = 1000

var machineName = regexp.MustCompile(`^\w[\w.-]*$`)

// MachineName checks the name of a machine, and returns it in lower case.
func MachineName(text string) (string, error) {
	if len(text) > 255 || !machineName.MatchString(text) {
		return "", errors.New("is not the name of one machine: use letters, digits, dots, dashes and underscores, as crsctl host lists it")
	}
	return strings.ToLower(text), nil
}

func (p *parser) host(e, top entry) string {
	if e.text == "" {
		return ""
	}
	name, err := MachineName(e.text)
	if err != nil {
		p.reject(e, "%s", err)
	} else if top.text != "" {
		p.reject(e, "cannot be combined with top; remove one of the two")
	}
	return name
}
