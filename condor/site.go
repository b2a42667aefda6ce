package condor

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ErrSubmitLine marks a fault in one of Options.Submit.
var ErrSubmitLine = errors.New("submit line")

// site is what a site adds to every submit file.
type site struct {
	lines  []string          // passed on as they are
	merged map[string]string // values to combine with ours, by canonical key
}

var (
	// mergedKeys are set by both sides. A site's request_* is for jobs that ask for nothing.
	mergedKeys = strings.Fields(`requirements rank periodichold periodicholdreason requestcpus requestmemory requestdisk`)

	// ownedKeys decide what runs, when and how often, and how files and events travel.
	ownedKeys = strings.Fields(`
		executable cmd arguments args shell initialdir iwd jobiwd remoteinitialdir jobuniverse
		input in output out error err streamerror streamerr transfererror transfererr
		log userlog logxml userlogusexml
		shouldtransferfiles whentotransferoutput transferexecutable transferinput transferinputfiles
		transferoutput transferoutputfiles transferoutputremaps outputdestination
		hold jobstatus holdreasoncode periodicrelease onexitremove leaveinqueue leavejobinqueue noopjob
		maxretries jobmaxretries retryuntil successexitcode checkpointexitcode numshadowstarts
		maxidle maxmaterialize killsig removekillsig holdkillsig jobmaxvacatetime allowedjobduration
		cluster clusterid process procid queue`)

	universes = []string{"vanilla", "container", "docker"}

	assignment = regexp.MustCompile(`^(\+?[A-Za-z_][\w.]*)[ \t]*=[ \t]*([^\r\n\x00]*)$`)
)

// canonical gives one form to a submit key and the job attribute that it sets,
// such as request_cpus, +RequestCpus and MY.RequestCpus.
func canonical(key string) string {
	key = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(key), "+"), "my.")
	return strings.ReplaceAll(key, "_", "")
}

func parseSite(lines []string) (site, error) {
	s := site{merged: map[string]string{}}
	var faults []error
	for _, line := range lines {
		if err := s.add(strings.TrimSpace(line)); err != nil {
			faults = append(faults, fmt.Errorf("%w %q: %w", ErrSubmitLine, line, err))
		}
	}
	return s, errors.Join(faults...)
}

func (s *site) add(line string) error {
	if line == "" || line[0] == '#' && !strings.Contains(line, "\n") {
		return nil
	}
	match := assignment.FindStringSubmatch(line)
	if match == nil || strings.HasSuffix(line, `\`) {
		return errors.New(`write one "key = value" on one line; CRS writes the queue statement itself`)
	}
	key, value := canonical(match[1]), match[2]
	switch {
	case slices.Contains(ownedKeys, key) || strings.HasPrefix(key, "crs"):
		return fmt.Errorf("CRS depends on its own setting of %s: remove the line", match[1])
	case key == "universe" && !slices.Contains(universes, strings.ToLower(value)):
		return fmt.Errorf("the universe must be one of %s", strings.Join(universes, ", "))
	case !slices.Contains(mergedKeys, key):
		s.lines = append(s.lines, line)
	case s.merged[key] != "":
		return fmt.Errorf("%s is set twice: join the two lines", match[1])
	case !balanced(value):
		return errors.New("its parentheses do not match")
	default:
		s.merged[key] = value
	}
	return nil
}

var stringLiteral = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// balanced reports whether an expression stays inside parentheses put round it.
func balanced(expression string) bool {
	depth := 0
	for _, c := range stringLiteral.ReplaceAllString(expression, "") {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return false
			}
		}
	}
	return depth == 0
}
