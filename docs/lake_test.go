package docs_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/lakesql/lakesql/internal/kvirtest"
)

// buckets are the S3 buckets that folders of the lake stand in for.
var buckets = []string{"bucket", "shop", "logs"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	check(t, err)
	return string(content)
}

// writeLake returns a folder with every file that the manual's examples name.
func writeLake(t *testing.T) string {
	lake := t.TempDir()
	db, err := sql.Open("lakesql", lake)
	check(t, err)
	defer db.Close()
	_, err = db.Exec(read(t, "testdata/lake.sql"))
	check(t, err)

	const formats, warehouse = "../conformance/testdata/formats/", "buckets/bucket/warehouse/orders"
	for to, from := range map[string]string{"orders": "iceberg", warehouse: "iceberg", "payments": "delta"} {
		check(t, os.CopyFS(filepath.Join(lake, to), os.DirFS(formats+from)))
	}
	versions, err := filepath.Glob(formats + "iceberg/metadata/*.metadata.json")
	check(t, err)

	const reading = `{"type": "record", "name": "Reading", "fields": [{"name": "station", "type": "string"}, {"name": "temp", "type": "long"}]}`
	log := string(kvirtest.Zstd(kvirtest.Stream(
		`{"ts": 1, "service": "api", "level": "ERROR", "message": "ERROR: it timed out", "http": {"status": 503}, "_auto": {"timestamp": 1773446400000}}`)))
	files := map[string]string{
		warehouse + "/metadata/00042-5b1c.metadata.json": read(t, versions[len(versions)-1]),

		"weather/1.avro":  avroContainer(t, reading, map[string]any{"station": "Oslo", "temp": 7}),
		"event.avsc":      reading,
		"dump.bin":        "\x00\x00\x00\x06\x08Oslo\x0e",
		"event.proto":     `syntax = "proto3"; package shop; message Event { int64 id = 1; }`,
		"protobuf/1.bin":  "\x02\x08\x07",
		"event.thrift":    "struct Event { 1: i64 id }",
		"thrift/1.bin":    "\x16\x0e\x00",
		"metrics/1.lp":    "cpu,host=a usage_idle=93.5 1773446400000000000\n",
		"books.xml":       "<catalog><book><title>Go</title><author>A</author><author>B</author></book></catalog>",
		"app.log":         "2026-03-14T10:00:00Z INFO started\n",
		"parse.js":        regexp.MustCompile("(?s)```js\n(.*?)```").FindStringSubmatch(read(t, "influx-xml-javascript.md"))[1],
		"export.txt":      "day;total\n01/02/2026;5\n",
		"odd.csv":         "n,s\n1,a\n2,b,c\n",
		"app.clp.zst":     log,
		"legacy.clp.zst":  log,
		"clp/app.clp.zst": log,
	}
	for version := 1; version <= 17; version++ {
		files[fmt.Sprintf("payments/_delta_log/%020d.json", version)] = `{"commitInfo": {"operation": "OPTIMIZE"}}`
	}
	for name, content := range files {
		name = filepath.Join(lake, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		check(t, os.WriteFile(name, []byte(content), 0o600))
	}
	return lake
}

func avroContainer(t *testing.T, schema string, record any) string {
	var file bytes.Buffer
	w, err := ocf.NewWriter(&file, avro.MustParse(schema))
	check(t, err)
	check(t, w.Encode(record))
	check(t, w.Close())
	return file.String()
}
