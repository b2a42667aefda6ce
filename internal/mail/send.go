// Package mail turns notices into digests, and sends them by SMTP or sendmail.
package mail

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"crs/internal/config"
)

// Message is a plain text for one address.
type Message struct{ To, Subject, Body string }

// Address returns where a recipient's mail goes, or "" for one who wants none.
func Address(cfg config.Mail, recipient string) (string, error) {
	address, listed := cfg.Addresses[recipient]
	switch {
	case listed:
		return address, nil
	case strings.Contains(recipient, "@"):
		return recipient, nil
	case cfg.Domain != "":
		return recipient + "@" + cfg.Domain, nil
	}
	return "", fmt.Errorf("%q has no address; set mail.domain, or add the name to mail.addresses", recipient)
}

// Send hands a message to the site's mail system.
func Send(ctx context.Context, cfg config.Mail, m Message) error {
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if err := msg.From(cfg.From); err != nil {
		return err
	}
	if err := msg.To(m.To); err != nil {
		return err
	}
	msg.Subject(m.Subject)
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // no holiday replies
	msg.SetBodyString(gomail.TypeTextPlain, m.Body)
	if cfg.SMTP == "" {
		return sendmail(ctx, cfg, msg)
	}
	return converse(ctx, cfg, func(c *gomail.Client) error { return c.Send(msg) })
}

// Try goes as far as it can without sending anything: it logs in to the server, or finds sendmail.
func Try(ctx context.Context, cfg config.Mail) error {
	if cfg.SMTP == "" {
		_, err := exec.LookPath(cfg.Sendmail[0])
		return err
	}
	return converse(ctx, cfg, func(*gomail.Client) error { return nil })
}

// sendmail has the program read the recipient from the header, so that none is ever an argument.
// The library's own way takes a mere warning for a failure, which would send the message again and again.
func sendmail(ctx context.Context, cfg config.Mail, msg *gomail.Msg) error {
	var text bytes.Buffer
	if _, err := msg.WriteTo(&text); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cfg.Timeout.Duration)
	defer cancel()
	cmd := exec.CommandContext(ctx, cfg.Sendmail[0], slices.Concat(cfg.Sendmail[1:], []string{"-oi", "-t"})...)
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(strings.ReplaceAll(text.String(), "\r\n", "\n")), time.Second
	said, err := cmd.CombinedOutput()
	switch {
	case cmd.ProcessState != nil && cmd.ProcessState.Success(): // even if it left a child to do the delivery
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not finish within %s (mail.timeout)", cfg.Sendmail[0], cfg.Timeout.Duration)
	}
	return fmt.Errorf("%s: %w: %.300s", cfg.Sendmail[0], err, bytes.TrimSpace(said))
}

// converse logs in to the SMTP server for do. The library heeds ctx only
// while it dials, so one that is cut short is left to run into its timeout.
func converse(ctx context.Context, cfg config.Mail, do func(*gomail.Client) error) error {
	client, err := newClient(cfg)
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		err := client.DialWithContext(ctx)
		if err == nil {
			err = do(client)
			_ = client.Close() // the server has the message by now, or never will
		}
		done <- err
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", cfg.SMTP, err)
	}
	return nil
}

func newClient(cfg config.Mail) (*gomail.Client, error) {
	host, port := cfg.Server()
	// A connection carries one message, so it needs neither NOOP nor RSET, which not every server has.
	options := []gomail.Option{gomail.WithPort(port), gomail.WithTimeout(cfg.Timeout.Duration), gomail.WithoutNoop(), gomail.WithoutRset()}
	switch cfg.TLS {
	case config.ImplicitTLS:
		options = append(options, gomail.WithSSL())
	case config.NoTLS:
		options = append(options, gomail.WithTLSPolicy(gomail.NoTLS))
	}
	if cfg.User != "" {
		password, err := os.ReadFile(cfg.PasswordFile)
		if err != nil {
			return nil, fmt.Errorf("mail.password_file: %w", err)
		}
		// The library sends it only over TLS, or to this machine.
		options = append(options, gomail.WithSMTPAuth(gomail.SMTPAuthPlain),
			gomail.WithUsername(cfg.User), gomail.WithPassword(strings.TrimRight(string(password), "\r\n")))
	}
	return gomail.NewClient(host, options...)
}
