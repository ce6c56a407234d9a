package formats_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/lakesql/lakesql/sqlerr"
)

var compressors = map[string]func(io.Writer) (io.WriteCloser, error){
	"gzip": func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
	"zstd": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
	"xz":   func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) },
	"lz4":  func(w io.Writer) (io.WriteCloser, error) { return lz4.NewWriter(w), nil },
}

func compress(t *testing.T, codec, text string) string {
	var out bytes.Buffer
	w, err := compressors[codec](&out)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestCompressionIsFoundByMagicNumber(t *testing.T) {
	// Go has no bzip2 writer: these are "n,s\n1,a\n" and "2,b\n".
	members := map[string][2]string{"bzip2": {
		"\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x63\x3a\xf9\x43\x00\x00\x03\x59\x80\x00\x10\x00\x04\x20\x00\x20\x01\x08\x00\x20\x00\x30\xc0\x08\x69\xb2\x88\x23\x27\x8b\xb9\x22\x9c\x28\x48\x31\x9d\x7c\xa1\x80",
		"\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x45\x33\x35\x78\x00\x00\x01\x59\x00\x00\x10\x00\x04\x10\x00\x10\x00\x20\x00\x21\x9a\x68\x33\x4d\x17\x3c\x5d\xc9\x14\xe1\x42\x41\x14\xcc\xd5\xe0",
	}}
	for codec := range compressors {
		members[codec] = [2]string{compress(t, codec, "n,s\n1,a\n"), compress(t, codec, "2,b\n")}
	}
	for codec, member := range members {
		both := member[0] + member[1]
		l := newLake(t, "", files{"a.csv": both, "unnamed": both, "plain.csv.gz": "n\nBZh9\n"})
		l.want("SELECT * FROM a", "1|a;2|b")
		l.want("SELECT * FROM 'unnamed'", "1|a;2|b")
		l.want("SELECT * FROM plain", "BZh9")
		for cut := 12; cut < len(both); cut++ {
			if cut != len(member[0]) && (cut%8 == 0 || !testing.Short()) {
				name := fmt.Sprintf("%s-%d-of-%d.csv", codec, cut, len(both))
				newLake(t, "", files{name: both[:cut]}).wantError("SELECT * FROM '"+name+"'", sqlerr.BadData, name, "cut short")
			}
		}
	}
}

// needsLargeFiles skips under -short a test that smaller files would make pointless.
func needsLargeFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads tens of megabytes")
	}
}

func TestInputThatWouldExhaustMemory(t *testing.T) {
	needsLargeFiles(t)
	const rows = 16 << 20
	inflating := compress(t, "zstd", "n,s\n"+strings.Repeat("1,abcde\n", rows))
	if len(inflating)*1000 > rows*8 {
		t.Fatalf("%d bytes inflate less than a thousandfold", len(inflating))
	}
	long := strings.Repeat("x", 70<<20)
	contents := files{
		"inflating.csv": inflating,
		"open.csv":      "n,s\n1,a\n2,\"b\n3,c\n4,d\n",
		"openlong.csv":  "n,s\n1,a\n2,\"b\n" + strings.Repeat("3,c\n", 18<<20),
		"long.csv":      compress(t, "gzip", "n,s\n1,a\n2,"+long+"\n"),
		"long.json":     compress(t, "zstd", "{\"s\":\"a\"}\n{\"s\":\""+long+"\"}\n"),
		"fits.json":     compress(t, "zstd", "{\"s\":\""+long[:10<<20]+"\"}\n"),
		"list.json":     compress(t, "zstd", "{\"l\":["+strings.Repeat("1,", 3<<20)+"1]}\n"),
		"book.csv":      "PK\x03\x04\x14\x00",
	}
	small := newLake(t, "cache=off&memory=32MiB", contents)
	if small.want("SELECT sum(n) FROM inflating", "16777216"); small.stats.PeakMemory > 16<<20 {
		t.Errorf("the inflating file took %d bytes", small.stats.PeakMemory)
	}
	small.wantError("SELECT * FROM 'open.csv'", sqlerr.BadData, "line 3, column 3", "never closed")
	small.wantError("SELECT * FROM read('open.csv', on_error => 'skip')", sqlerr.BadData, "line 3", "never closed")
	small.wantError("SELECT count(*) FROM openlong", sqlerr.Memory, "line 3", "quote", "option memory")
	small.wantError("SELECT count(*) FROM 'long.json'", sqlerr.Memory, "line 2")
	small.wantError("SELECT len(l) FROM 'list.json'", sqlerr.Memory, "option memory")
	small.wantError("SELECT * FROM book", sqlerr.BadData, "Excel")

	large := openLake(t, small.dir, "cache=off&memory=512MiB")
	large.wantError("SELECT count(*) FROM openlong", sqlerr.Limit, "line 3", "64 MiB", "quote")
	large.wantError("SELECT count(*) FROM 'long.csv'", sqlerr.Limit, "line 3", "64 MiB")
	large.wantError("SELECT count(*) FROM 'long.json'", sqlerr.Limit, "line 2", "64 MiB", "records")
	large.want("SELECT length(s) FROM fits", "10485760")
	large.want("SELECT len(l) FROM 'list.json'", "3145729")
}

func TestMemoryDoesNotGrowWithTheFile(t *testing.T) {
	needsLargeFiles(t)
	for name, row := range (files{"a.csv": "1,abcdefghijklmnopqrstuvwxyz\n", "a.json": `{"n":1,"s":["abcdefghijklm"]}` + "\n"}) {
		var peaks []int64
		for _, rows := range []int{150_000, 1_500_000} {
			l := newLake(t, "cache=off&threads=1", files{name: strings.Repeat(row, rows)})
			if _, err := l.query("SELECT DISTINCT * FROM a"); err != nil {
				t.Fatal(err)
			}
			peaks = append(peaks, l.stats.PeakMemory)
		}
		if peaks[0] == 0 || peaks[1] > peaks[0]*5/4 {
			t.Errorf("%s took %d bytes, and %d at ten times the size", name, peaks[0], peaks[1])
		}
	}
}
