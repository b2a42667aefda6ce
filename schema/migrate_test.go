package schema_test

import (
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"crs/schema"
)

func (r rig) exec(statement string) {
	driver, source := "mysql", r.dsn
	if source == "" {
		driver, source = "sqlite", (&url.URL{Scheme: "file", Path: r.file}).String()
	}
	db, err := sql.Open(driver, source)
	r.must(err)
	defer db.Close()
	_, err = db.ExecContext(r.Context(), statement)
	r.must(err)
}

func TestInterruptedMigrationRunsAgainUnderManyCommands(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a"))
		tag, err := r.Tag(r.Context())
		r.must(err)
		r.exec(`DROP TABLE refusals`)
		r.exec(`DELETE FROM goose_db_version WHERE version_id > 0`)

		var commands errgroup.Group
		for range 6 {
			commands.Go(func() error {
				db, err := schema.Open(r.Context(), r.dsn, r.file)
				if err != nil {
					return err
				}
				return db.Close()
			})
		}
		r.must(commands.Wait())
		r.must(r.Refuse(r.Context(), []schema.Refusal{{Path: "/a"}}))
		equal(r, r.selected(schema.Selector{}), "[1]")
		again, err := r.Tag(r.Context())
		r.must(err)
		equal(r, again, tag)
	})
}

func TestNewerTablesAreRefused(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
		if _, err := schema.Open(r.Context(), r.dsn, r.file); err == nil || !strings.Contains(err.Error(), "use the newer CRS") {
			r.Errorf("got %v", err)
		}
	})
}
