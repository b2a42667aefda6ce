package schema_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/go-sql-driver/mysql"

	"crs/internal/testbed"
)

func TestALostConnectionIsExplained(t *testing.T) {
	t.Parallel()
	r := rig{T: t, dsn: testbed.MariaDB(t)}
	r.DB = r.open()
	equal(r, r.Explain(fmt.Errorf("insert: %w", mysql.ErrInvalidConn)),
		"insert: invalid connection: the database server went away; crsctl doctor says whether it is back")
	equal(r, r.Explain(errors.New("no such job")), "no such job")
}
