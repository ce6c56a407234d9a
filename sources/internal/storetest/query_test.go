package storetest_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/relay"
)

const (
	days, rowsPerFile = 9, 500 // more days than a page has entries
	// total is what sumQuery gives: each day has the numbers from 0 to 499 twice.
	total = "9000 2245500"
)

// fill makes a partitioned table with two formats, and returns a query that reads all of it.
func (s *server) fill() (sumQuery string) {
	type row struct {
		N int64 `parquet:"n"`
	}
	var rows []row
	text, columnar := []byte("n\n"), bytes.Buffer{}
	for n := range int64(rowsPerFile) {
		rows, text = append(rows, row{n}), fmt.Appendln(text, n)
	}
	must(0, parquet.Write(&columnar, rows))
	var paths []string
	for day := 1; day <= days; day++ {
		for name, data := range map[string][]byte{"a.csv": text, "b.parquet": columnar.Bytes()} {
			paths = append(paths, fmt.Sprintf("events/day=%d/%s", day, name))
			s.Put(paths[len(paths)-1], data)
		}
	}
	if s.PageSize == 0 {
		return "SELECT count(*), sum(n) FROM read(['" + strings.Join(paths, "', '") + "'])"
	}
	return "SELECT count(*), sum(n) FROM events"
}

// lake is a database that fails its test if a secret shows in an answer, an error or the log.
type lake struct {
	*testing.T
	db      *sql.DB
	secrets []string
}

func open(t *testing.T, location string, options map[string]string, secrets ...string) *lake {
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	l := &lake{t, sql.OpenDB(must(driver.NewConnector(driver.Config{Location: location, Options: options, Logger: logger}))), secrets}
	t.Cleanup(func() {
		l.db.Close()
		l.wantNoSecret(log.String())
	})
	return l
}

func (s *server) open(t *testing.T, cache string) *lake {
	options := map[string]string{"cache": cache}
	maps.Copy(options, s.Config.Options)
	return open(t, s.Folder, options, s.secrets...)
}

func (l *lake) wantNoSecret(text string) {
	l.Helper()
	for _, secret := range l.secrets {
		if strings.Contains(text, secret) {
			l.Errorf("a secret shows in: %s", text)
		}
	}
}

// ask returns the values of all rows, with spaces between them.
func (l *lake) ask(query string) (answer string, err error) {
	defer func() { l.wantNoSecret(fmt.Sprint(answer, err)) }()
	rows, err := l.db.QueryContext(l.Context(), query)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var values []string
	for rows.Next() {
		cells := make([]any, len(must(rows.Columns())))
		for i := range cells {
			cells[i] = new(any)
		}
		must(0, rows.Scan(cells...))
		for _, cell := range cells {
			values = append(values, fmt.Sprint(*cell.(*any)))
		}
	}
	return strings.Join(values, " "), rows.Err()
}

func (l *lake) want(query, want string) {
	l.Helper()
	if got, err := l.ask(query); err != nil || got != want {
		l.Errorf("%.80s gave %.200q, %v; want %.200q", query, got, err, want)
	}
}

func TestQuery(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		query, l := s.fill(), s.open(t, "64MiB")
		l.want(query, total)
		must(l.ask("EXPLAIN ANALYZE " + query))
		must(l.ask("SELECT DISTINCT _file FROM 'events/day=1/a.csv'"))
		s.Put("events/day=1/a.csv", []byte("n\n1\n"))
		l.want(query, "8501 2120751")
		if s.PageSize == 0 {
			return
		}
		l.want("SELECT count(*) FROM events WHERE day = 3", "1000")
		l.want("SELECT count(*) FROM 'events/day=[23]/b*'", "1000")

		var options []string
		for name, value := range s.Config.Options {
			options = append(options, fmt.Sprintf("%s = '%s'", name, value))
		}
		bare := open(t, t.TempDir(), nil, s.secrets...)
		bare.want(fmt.Sprintf("CREATE CONNECTION c LOCATION '%s' WITH (%s)", s.Folder, strings.Join(options, ", ")), "")
		bare.want("SELECT count(*) FROM c.events", "8501")
		bare.want(fmt.Sprintf("CREATE TABLE second LOCATION '%s/events/day=2'", s.Folder), "")
		bare.want("SELECT count(*) FROM second", "1000")
	})
}

// TestOnePartitionListsLittle counts the keys in the server's own pages, whose size the relay leaves alone.
func TestOnePartitionListsLittle(t *testing.T) {
	eachWebServer(t, func(t *testing.T, s *server) {
		if s.paging == nil {
			t.Skip("the source has no listings")
		}
		const filesPerDay = 8
		for n := range days * filesPerDay {
			s.Put(fmt.Sprintf("events/year=2026/day=%d/%d.csv", n%days, n), oneRow)
		}
		var listed atomic.Int64
		s.http.Inject(relay.When(s.isListing, relay.Rewrite(func(_ *http.Request, page []byte) []byte {
			listed.Add(int64(bytes.Count(page, []byte("<Contents>")) + bytes.Count(page, []byte("<Blob>")) + bytes.Count(page, []byte(`"generation"`))))
			return page
		})))
		for _, filter := range []string{"day = 4", "year = 2026 AND day = 4 AND n > 0"} {
			listed.Store(0)
			s.open(t, "off").want("SELECT count(*) FROM events WHERE "+filter, fmt.Sprint(filesPerDay))
			if n := listed.Load(); n < filesPerDay || n > 2*filesPerDay {
				t.Errorf("%s listed %d objects for a day of %d", filter, n, filesPerDay)
			}
		}
	})
}

// TestTablesWithLogs expects the rows that the same tables give as local files.
func TestTablesWithLogs(t *testing.T) {
	corpus := os.Getenv("LAKESQL_CORPUS")
	if corpus == "" {
		t.Skip("LAKESQL_CORPUS is not set")
	}
	eachServer(t, func(t *testing.T, s *server) {
		if s.PageSize == 0 {
			t.Skip("the source has no folders")
		}
		for name, pattern := range map[string]string{"delta": "delta/dv-partitioned-with-checkpoint/delta", "iceberg": "iceberg/data/persistent/equality_deletes/warehouse/mydb/mytable_partitioned"} {
			folder := filepath.Join(corpus, pattern)
			must(0, fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".crc") {
					s.Put(name+"/"+path, must(os.ReadFile(filepath.Join(folder, path))))
				}
				return err
			}))
			want := must(open(t, folder, nil).ask("FROM '.' ORDER BY ALL"))
			if want == "" {
				t.Fatalf("%s has no rows", folder)
			}
			s.open(t, "off").want("FROM "+name+" ORDER BY ALL", want)
		}
	})
}

// TestLogWithAbsoluteURIs names a file outside the table's folder, by another of the store's schemes as other engines do.
func TestLogWithAbsoluteURIs(t *testing.T) {
	eachServer(t, func(t *testing.T, s *server) {
		if s.PageSize == 0 {
			t.Skip("the source has no folders")
		}
		var file bytes.Buffer
		must(0, parquet.Write(&file, []struct{ N int64 }{{40}, {2}}))
		s.Put("elsewhere/a.parquet", file.Bytes())
		commit := func(uri string) {
			s.Put("t/_delta_log/00000000000000000000.json", fmt.Appendf(nil, `{"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}
{"metaData": {"id": "t", "format": {"provider": "parquet"}, "partitionColumns": [], "schemaString": %q}}
{"add": {"path": %q, "size": %d, "partitionValues": {}, "dataChange": true}}
`, `{"type": "struct", "fields": [{"name": "N", "type": "long", "nullable": true, "metadata": {}}]}`, uri, file.Len()))
		}
		commit(strings.NewReplacer("s3:", "s3a:", "gs:", "gcs:", "abfss:", "wasbs:").Replace(s.Folder) + "/elsewhere/a.parquet")
		s.open(t, "off").want("SELECT sum(n) FROM t", "42")
		commit("file:///elsewhere/a.parquet")
		s.open(t, "off").wantFailure("SELECT sum(n) FROM t", "another kind of store")
	})
}
