package config

import (
	"maps"
	"net"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"time"

	"crs/internal/job"
	"crs/jobfile"
)

// Mail is the [mail] table.
type Mail struct {
	From         string            `toml:"from"`
	SMTP         string            `toml:"smtp"` // host:port
	TLS          string            `toml:"tls"`
	User         string            `toml:"user"`
	PasswordFile string            `toml:"password_file"`
	Sendmail     []string          `toml:"sendmail"`
	Timeout      Duration          `toml:"timeout"`
	Domain       string            `toml:"domain"`
	Addresses    map[string]string `toml:"addresses"` // by user's name; "" is for one who wants no mail

	Events          []job.Event `toml:"events"`
	FirstInterval   Duration    `toml:"first_interval"`
	LongestInterval Duration    `toml:"longest_interval"`
	StallAfter      Duration    `toml:"stall_after"`
}

// The values of mail.tls.
const (
	StartTLS    = "starttls"
	ImplicitTLS = "implicit"
	NoTLS       = "none"
)

func defaultMail() Mail {
	return Mail{
		TLS: StartTLS, Timeout: Duration{Duration: time.Minute}, Events: slices.Clone(job.Events),
		FirstInterval: Duration{Duration: time.Minute}, LongestInterval: Duration{Duration: 4 * time.Hour}, StallAfter: Duration{Duration: 12 * time.Hour},
	}
}

// On reports whether there is a way to send mail.
func (m Mail) On() bool { return m.SMTP != "" || len(m.Sendmail) > 0 }

// Wanted returns the events to send mail about.
func (m Mail) Wanted() []job.Event {
	if !m.On() {
		return nil
	}
	return m.Events
}

// Server returns the parts of SMTP, and a port of 0 if it is malformed.
func (m Mail) Server() (host string, port int) {
	host, digits, _ := net.SplitHostPort(m.SMTP)
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || host == "" {
		return "", 0
	}
	return host, int(n)
}

func (m Mail) check(require func(ok bool, key, rule string)) {
	if reflect.DeepEqual(m, defaultMail()) {
		return
	}
	const address = `an address, such as "crs@example.org"`
	_, port := m.Server()
	require(m.On(), "mail.smtp", "set, or else mail.sendmail")
	require(m.SMTP == "" || len(m.Sendmail) == 0, "mail.sendmail", "left out where mail.smtp is set")
	require(m.SMTP == "" || port != 0, "mail.smtp", `a host and a port, such as "smtp.example.org:587"`)
	require(jobfile.IsAddress(m.From), "mail.from", address)
	require(slices.Contains([]string{StartTLS, ImplicitTLS, NoTLS}, m.TLS), "mail.tls", `"starttls", "implicit" or "none"`)
	require(m.User != "" || m.PasswordFile == "", "mail.user", "set along with mail.password_file")
	require(m.User == "" || filepath.IsAbs(m.PasswordFile), "mail.password_file", "the full path of a file that holds mail.user's password")
	require(m.Domain == "" || jobfile.IsAddress("crs@"+m.Domain), "mail.domain", `a domain, such as "example.org"`)
	for _, name := range slices.Sorted(maps.Keys(m.Addresses)) {
		require(m.Addresses[name] == "" || jobfile.IsAddress(m.Addresses[name]), "mail.addresses."+name, address+`, or ""`)
	}
	unknown := slices.ContainsFunc(m.Events, func(e job.Event) bool { return !slices.Contains(job.Events, e) })
	require(!unknown, "mail.events", `some of "done", "failed", "stalled" and "request"`)
	require(m.Timeout.Duration > 0, "mail.timeout", "more than 0")
	require(m.FirstInterval.Duration > 0, "mail.first_interval", "more than 0")
	require(m.LongestInterval.Duration >= m.FirstInterval.Duration, "mail.longest_interval", "at least mail.first_interval")
	require(m.StallAfter.Duration > 0, "mail.stall_after", "more than 0")
}
