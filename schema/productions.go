package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Production is a row of the productions table.
type Production struct {
	Name      string `db:"name" json:"name"`
	Limit     int    `db:"max_running" json:"limit"` // 0 is none
	Paused    string `db:"paused" json:"paused"`     // why, if it is
	Settings  string `db:"settings" json:"-"`        // JSON
	CreatedAt Time   `db:"created_at" json:"created_at"`
}

const selectProductions = `SELECT name, max_running, paused, settings, created_at FROM productions`

// Productions lists the productions by name.
func (db *DB) Productions(ctx context.Context) (all []Production, err error) {
	err = db.sql.SelectContext(ctx, &all, selectProductions+` ORDER BY name`)
	return all, err
}

// CreateProduction adds a production without rows. One that exists with the same settings is left as it is.
func (db *DB) CreateProduction(ctx context.Context, p Production) error {
	return db.write(ctx, func(t *tx) error {
		var other Production
		err := t.GetContext(ctx, &other, selectProductions+` WHERE name = ?`, p.Name)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return t.insert(`INSERT INTO productions (name, max_running, settings, created_at)`, []row{{p.Name, p.Limit, p.Settings, t.now}})
		case err == nil && other.Settings != p.Settings:
			return fmt.Errorf("another production %q has just been created; choose another name", p.Name)
		}
		return err
	})
}

// SetProductionLimit sets how many of a production's jobs may be in the farm, with 0 for no limit.
func (db *DB) SetProductionLimit(ctx context.Context, name string, limit int) error {
	return db.write(ctx, func(t *tx) error { return t.exec(`UPDATE productions SET max_running = ? WHERE name = ?`, limit, name) })
}

// SetProductionSettings replaces a production's settings.
func (db *DB) SetProductionSettings(ctx context.Context, name, settings string) error {
	return db.write(ctx, func(t *tx) error { return t.exec(`UPDATE productions SET settings = ? WHERE name = ?`, settings, name) })
}

// ResumeProduction ends a production's pause.
func (db *DB) ResumeProduction(ctx context.Context, name string) error {
	return db.write(ctx, func(t *tx) error { return t.exec(`UPDATE productions SET paused = '' WHERE name = ?`, name) })
}

// RemoveProduction forgets a production, its rows and their jobs. Logs and outputs stay.
// The production goes last, so a removal that was interrupted can be repeated.
func (db *DB) RemoveProduction(ctx context.Context, name string) error {
	for gone := false; !gone; {
		err := db.write(ctx, func(t *tx) error {
			page, err := rowsAfter(ctx, t, name, "")
			if gone = len(page) == 0; err != nil {
				return err
			} else if gone {
				return errors.Join(t.exec(`DELETE FROM wipes WHERE production = ?`, name), t.exec(`DELETE FROM finishes WHERE production = ?`, name),
					t.exec(`DELETE FROM productions WHERE name = ?`, name))
			}
			if err := t.dropRows(name, page); err != nil {
				return err
			}
			return t.exec(`DELETE FROM production_rows WHERE production = ? AND row_id <= ?`, name, page[len(page)-1].ID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
