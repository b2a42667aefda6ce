package testbed

import "testing"

// SMTP starts msmtpd on loopback, and returns its address. It asks for a password, and
// pipes each message to a command, whose exit status decides whether it is accepted.
func SMTP(t testing.TB, user, password, command string) string {
	t.Helper()
	secret := writePrivate(t, t.TempDir(), "password", password+"\n")
	return inetd(t, serviceProgram(t, "smtp", "msmtpd"), "--inetd", "--auth="+user+",cat "+secret, "--command="+command).String()
}
