package crsctl

import (
	"cmp"
	"context"
	"os"
	"strings"

	"crs/internal/config"
	"crs/internal/mail"
)

func checkMail(ctx context.Context, cfg *config.Config) finding {
	m := cfg.Mail
	if err := mail.Try(ctx, m); err != nil {
		return fail(err, "Mend [mail] in crs.toml: see docs/mail.md.")
	}
	if info, err := os.Stat(m.PasswordFile); err == nil && info.Mode().Perm()&0o077 != 0 {
		return note(m.PasswordFile+" is open to other users", "Run chmod 600 on it.")
	}
	if m.Domain == "" && len(m.Addresses) == 0 {
		return note("owners have no addresses, so only those in a job's notify get mail", "Set mail.domain or mail.addresses.")
	}
	return pass("by " + cmp.Or(m.SMTP, strings.Join(m.Sendmail, " ")) + "; nothing was sent")
}
