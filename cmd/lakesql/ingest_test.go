package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeSpec(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "spec.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectCall(t *testing.T, wantStatus int, wantOut, wantErr string, args ...string) {
	t.Helper()
	stdout, stderr, status := invoke(t, "", args...)
	if status != wantStatus || !strings.Contains(stdout, wantOut) || !strings.Contains(stderr, wantErr) {
		t.Errorf("%q: status %d\n%s\n%s", args, status, stdout, stderr)
	}
}

func TestSegmentsCommand(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	spec := writeSpec(t, fmt.Sprintf(`{"inputSegmentsDir": "planets.parquet", "outputSegmentsDir": %q, "recordFilterConfig": {"filterFunction": "moon_count < 2"}}`, out))
	expectCall(t, exitOK, "Neptune", "Nothing is written", "segments", "--dry-run", spec)
	if _, err := os.Stat(out); err == nil {
		t.Error("the dry run wrote something")
	}
	const report = "read 3, filtered 1, rejected 0, written 2, segments 1"
	expectCall(t, exitOK, report, "", "segments", spec)
	expectCall(t, exitFailed, "", "--overwrite", "segments", spec)
	expectCall(t, exitOK, report, "", "segments", "--overwrite", spec)
	expectCall(t, exitFailed, "", "$.input: this field is unknown", "segments", writeSpec(t, `{"input": "x"}`))
	expectCall(t, exitFailed, "", "$.outputSegmentsDir: ~ does not", "segments", writeSpec(t, `{"inputSegmentsDir": "planets.parquet", "outputSegmentsDir": "~/out"}`))
	expectCall(t, exitWrongCall, "", "takes one file", "segments")
}

func TestIngestCommand(t *testing.T) {
	dsn := "?state=" + filepath.ToSlash(t.TempDir())
	spec := writeSpec(t, `{"dataSchema": {"dataSource": "my \"table", "timestampSpec": {"column": "t"}}, "ioConfig": {"inputFormat": {"type": "json"},
		"inputSource": {"type": "inline", "data": "{\"t\": \"2026-01-02\", \"k\": \"it's\"}\n{\"t\": \"never\"}"}}}`)
	expectCall(t, exitOK, "Scan", "Nothing is written", "ingest", "--dry-run", spec)
	expectCall(t, exitWrongCall, "", "state=", "ingest", spec)
	expectCall(t, exitOK, "read 2, filtered 0, rejected 1, written 1, segments 1", "warning: records rejected for a timestamp", "ingest", "--dsn", dsn, spec)
	expectCall(t, exitOK, "2026-01-02 00:00:00+00,it's", "", "query", "--dsn", dsn, "--format", "csv", `FROM "my ""table"`)
}
