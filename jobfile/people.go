package jobfile

import (
	"errors"
	"net/mail"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// MaxLabel is the most bytes in the name of an owner or a project.
const MaxLabel = 64

const maxRecipients, maxAddress = 20, 254

var userName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]*$`) })

func isSeparator(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }

// label reads an owner or a project, which command lines and machine rules put in lists.
func (p *parser) label(e entry) string {
	if len(e.text) > MaxLabel || strings.ContainsFunc(e.text, isSeparator) {
		p.reject(e, "must be one word of at most %d bytes", MaxLabel)
	}
	return e.text
}

func (p *parser) notify(e entry) string {
	if _, err := Recipients(e.text); err != nil {
		p.reject(e, "%v", err)
	}
	return e.text
}

// Recipients splits the value of notify into mail addresses and user names.
// Its error reads on from the name of the setting.
func Recipients(text string) ([]string, error) {
	words := strings.FieldsFunc(text, isSeparator)
	if list, err := mail.ParseAddressList(text); err == nil {
		words = nil
		for _, a := range list {
			words = append(words, a.Address)
		}
	}
	if len(words) > maxRecipients {
		return nil, errors.New("has too many recipients; use a mailing list")
	}
	for _, word := range words {
		if len(word) > maxAddress || !userName().MatchString(word) && !IsAddress(word) {
			return nil, errors.New("must be mail addresses or user names, such as: shift@example.org, alice")
		}
	}
	return words, nil
}

// IsAddress reports whether text is one bare mail address, which no program could take for an option.
func IsAddress(text string) bool {
	a, err := mail.ParseAddress(text)
	return err == nil && a.Address == text && text[0] != '-'
}
