package driver_test

import (
	"database/sql"
	sqldriver "database/sql/driver"
	"testing"

	"github.com/lakesql/lakesql/sqlerr"
)

type defaulting struct{ value string }

func (d *defaulting) Value() (sqldriver.Value, error) {
	if d == nil {
		return "default", nil
	}
	return d.value, nil
}

func TestANilPointerWithItsOwnValueMethodIsAsked(t *testing.T) {
	expect(t, newLake(t, nil).open(t, ""), "SELECT ?, ?, ?", "default given NULL", (*defaulting)(nil), &defaulting{"given"}, (*sql.NullString)(nil))
}

func TestAnotherDriversBadConnRunsNothingTwice(t *testing.T) {
	db := hooked{newLake(t, files{"t.parquet": numbers(0, 10)}), func(operation, _ string) error {
		if operation == "read" {
			return sqldriver.ErrBadConn
		}
		return nil
	}}.connect(t, "")
	must(db.Exec("CREATE TABLE runs (n INTEGER)"))
	const text = "INSERT INTO runs VALUES (1); FROM t"
	if _, err := db.Exec(text); !sqlerr.Is(err, sqlerr.IO) {
		t.Errorf("got %v", err)
	}
	expectError(t, db, text, sqlerr.IO, "bad connection")
	expect(t, db, "SELECT count(*) FROM runs", "2")
}
