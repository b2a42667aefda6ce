package production

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"crs/jobfile"
	"crs/schema"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Draft returns a production that Load will store, or the stored one if that was made in the same way.
// The recipe's Text is read from its Path.
func Draft(ctx context.Context, db *schema.DB, site jobfile.Site, name string, r Recipe) (*Production, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("%q can't name a production; use up to 64 letters, digits, dots, dashes and underscores", name)
	}
	p := &Production{Production: schema.Production{Name: name}, Recipe: r, DB: db, Site: site}
	if err := p.readTemplate(r.Path); err != nil {
		return nil, err
	}
	stored, err := Open(ctx, db, site, name)
	switch {
	case errors.Is(err, ErrUnknown):
		return p, nil
	case err == nil && stored.Settings != p.Settings:
		return nil, fmt.Errorf("%s exists, with another template, columns or base; "+
			"use crs_prod set -template to correct it, add for further rows, or remove", name)
	}
	return stored, err
}

// readTemplate checks a template, and takes it into the recipe and the settings.
func (p *Production) readTemplate(path string) error {
	t, err := p.Site.ReadTemplate(path, p.Columns)
	if err != nil {
		return err
	}
	if p.Path, err = filepath.Abs(path); err != nil {
		return err
	}
	p.Text = t.Text
	settings, err := json.Marshal(p.Recipe)
	p.Settings = string(settings)
	return err
}

func (p *Production) isDraft() bool { return p.CreatedAt.IsZero() }
