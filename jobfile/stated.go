package jobfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// byteCount reads the size that an input is stated to have. It takes no unit, as that would round.
func (p *parser) byteCount(e entry) *int64 {
	if e.text == "" {
		return nil
	}
	n, err := strconv.ParseUint(e.text, 10, 63)
	if err != nil {
		p.reject(e, "must be the exact number of bytes, in digits alone")
		return nil
	}
	return new(int64(n))
}

// adlerSpelling matches what xrdadler32, gfal-sum, dCache, Rucio and FTS print. Some leave out leading zeros.
var adlerSpelling = regexp.MustCompile(`^(?:(?:adler-?32|adler|ad|1)\s*[:= ]\s*)?(?:0x)?([0-9a-f]{1,8})$`)

// checksum reads the checksum that an input is stated to have, as 8 hex digits.
func (p *parser) checksum(e entry) string {
	if e.text == "" {
		return ""
	}
	match := adlerSpelling.FindStringSubmatch(strings.ToLower(e.text))
	if match == nil {
		p.reject(e, "must be an Adler-32 of up to 8 hex digits, like adler32:0a1b2c3d")
		return ""
	}
	return fmt.Sprintf("%08s", match[1])
}
