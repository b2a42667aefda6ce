package schema

import (
	"context"
	"fmt"
	"iter"
	"time"

	"crs/internal/job"
)

// Topic is what the notices of one digest have in common.
type Topic struct {
	Recipient string    `db:"recipient"` // an address or a user's name
	Event     job.Event `db:"event"`
}

// Pile is the notices on a topic, up to the one with the id Last.
type Pile struct {
	Topic
	Last  int64 `db:"last_id"`
	Since Time  `db:"since"`
}

// Piles returns a pile for each topic that has notices, the oldest first.
func (l *Leader) Piles(ctx context.Context) (piles []Pile, _ error) {
	err := l.sql.SelectContext(ctx, &piles, `
		SELECT recipient, event, last_id, noticed_at AS since FROM (
			SELECT MIN(id) AS first_id, MAX(id) AS last_id FROM notices GROUP BY recipient, event
		) AS piles JOIN notices ON id = first_id ORDER BY id`)
	return piles, err
}

// Notices returns a pile's notices in pages, the oldest first.
func (l *Leader) Notices(ctx context.Context, p Pile) iter.Seq2[[]Notice, error] {
	query := fmt.Sprint(`
		SELECT id, job_id, name, machine, error_code, detail FROM notices
		WHERE recipient = ? AND event = ? AND id > ? AND id <= ? ORDER BY id LIMIT `, pageSize)
	return func(yield func([]Notice, error) bool) {
		for after := int64(0); ; {
			var page []Notice
			err := l.sql.SelectContext(ctx, &page, query, p.Recipient, p.Event, after, p.Last)
			if len(page) == 0 && err == nil || !yield(page, err) || err != nil {
				return
			}
			after = page[len(page)-1].ID
		}
	}
}

// ForgetNotices removes a pile that has been dealt with.
func (l *Leader) ForgetNotices(ctx context.Context, p Pile) error {
	for page, err := range l.Notices(ctx, p) {
		if err != nil {
			return err
		}
		err = l.write(ctx, func(t *tx) error {
			return t.exec(`DELETE FROM notices WHERE recipient = ? AND event = ? AND id <= ?`, p.Recipient, p.Event, page[len(page)-1].ID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ExpireNotices gives up on a topic's notices from before a time.
func (l *Leader) ExpireNotices(ctx context.Context, topic Topic, before time.Time) error {
	old := Pile{Topic: topic}
	err := l.sql.GetContext(ctx, &old.Last, `SELECT COALESCE(MAX(id), 0) FROM notices WHERE recipient = ? AND event = ? AND noticed_at < ?`,
		topic.Recipient, topic.Event, Time{before})
	if err != nil {
		return err
	}
	return l.ForgetNotices(ctx, old)
}
