// Package production makes a job for each row of a table, from a template, and acts on those rows.
package production

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"crs/jobfile"
	"crs/schema"
)

// Production is a stored production, with what it takes to make its jobs.
type Production struct {
	schema.Production
	Recipe
	DB   *schema.DB
	Site jobfile.Site
}

// Recipe is how a production turns rows into jobs. It is stored as the production's settings.
type Recipe struct {
	Path    string   `json:"path"` // of the template, whose folder is the base of relative paths
	Text    string   `json:"text"`
	Columns []string `json:"columns"` // the first identifies the row
	// Headless tables have no header, and so the same columns as the first.
	Headless bool `json:"headless,omitempty"`
	// Base is where a test production writes. A real one has none.
	Base string `json:"base,omitempty"`
}

// ErrUnknown is the error for a name that no production has.
var ErrUnknown = errors.New("there is no production")

// Open reads the production with this name.
func Open(ctx context.Context, db *schema.DB, site jobfile.Site, name string) (*Production, error) {
	all, err := db.Productions(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, stored := range all {
		if stored.Name == name {
			p := &Production{Production: stored, DB: db, Site: site}
			return p, json.Unmarshal([]byte(stored.Settings), &p.Recipe)
		}
		names = append(names, stored.Name)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%w %q; crs_prod create makes one", ErrUnknown, name)
	}
	return nil, fmt.Errorf("%w %q; %s", ErrUnknown, name, jobfile.Advice(name, names))
}

// TableColumns is what OpenTable needs for a further table of this production.
func (p *Production) TableColumns() []string {
	if p.Headless {
		return p.Columns
	}
	return nil
}
