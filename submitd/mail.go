package submitd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"crs/internal/mail"
	"crs/schema"
)

const (
	// mailPatience is how long notices that can't be sent are kept.
	mailPatience = 7 * 24 * time.Hour
	// mailFaultsShown is how many recipients' faults the trouble lists.
	mailFaultsShown = 3
)

// post is submitd's picture of the mail. A digest that a crash cuts short is sent again.
type post struct {
	lane     lane
	nextLook time.Time
	// opened is pool.added as it has stood since quietSince.
	opened     int
	quietSince time.Time
	mailer     *mailer
}

// mailer is what the lane's call works with, and nothing else touches.
type mailer struct {
	*site
	db      *schema.Leader
	threads map[schema.Topic]*thread
	stalls  stalls
}

// thread is the digests on one topic.
type thread struct {
	mail.Pace
	fault error // of the latest try
}

func newPost(site *site, db *schema.Leader) post {
	return post{lane: lane{what: "send mail"}, mailer: &mailer{site: site, db: db, threads: map[schema.Topic]*thread{}}}
}

func (s *scheduler) sendMail(context.Context) error {
	p, cfg := &s.post, s.cfg.Mail
	if p.opened != s.pool.added || s.jobs.Len() == 0 || p.quietSince.IsZero() {
		p.opened, p.quietSince = s.pool.added, s.now
	}
	if !cfg.On() || !p.lane.free(s.now) || s.now.Before(p.nextLook) {
		return nil
	}
	p.nextLook = s.now.Add(min(cfg.FirstInterval.Duration/4, time.Minute))
	m, now, quietSince := p.mailer, s.now, p.quietSince
	s.launch(&p.lane, func(ctx context.Context) error {
		return errors.Join(m.noticeStalls(ctx, now, quietSince), m.sendDue(ctx, now))
	}, func(error) error { return nil })
	return nil
}

// sendDue sends every digest whose time has come. Each fails, and is tried again, by itself.
func (m *mailer) sendDue(ctx context.Context, now time.Time) error {
	piles, err := m.db.Piles(ctx)
	if err != nil {
		return err
	}
	var faults []error
	for _, pile := range piles {
		t := m.threads[pile.Topic]
		if t == nil {
			t = &thread{}
			m.threads[pile.Topic] = t
		}
		if t.Due(m.cfg.Mail, pile.Since.Time, now) {
			if err := m.deliver(ctx, t, pile, now); err != nil {
				return err
			}
		}
		if t.fault != nil && len(faults) < mailFaultsShown {
			faults = append(faults, fmt.Errorf("to %s: %w", pile.Recipient, t.fault))
		}
	}
	return errors.Join(faults...)
}

// deliver fails only with the database. A fault of the mail system stays with the thread.
func (m *mailer) deliver(ctx context.Context, t *thread, pile schema.Pile, now time.Time) error {
	cfg := m.cfg.Mail
	var address string
	if address, t.fault = mail.Address(cfg, pile.Recipient); address != "" {
		digest := mail.NewDigest(pile.Event)
		for page, err := range m.db.Notices(ctx, pile) {
			if err != nil {
				return err
			}
			digest.Add(page...)
		}
		if digest.Empty() { // another submitd has taken over
			return nil
		}
		host, _ := os.Hostname() // only for the reader
		t.fault = mail.Send(ctx, cfg, digest.Message(address, fmt.Sprintf("%s:%s", host, m.cfg.Home)))
	}
	if t.fault == nil {
		t.Sent(cfg, pile.Since.Time, now)
		return m.db.ForgetNotices(ctx, pile)
	}
	t.Failed(cfg, now)
	return m.db.ExpireNotices(ctx, pile.Topic, now.Add(-mailPatience))
}
