package segments

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	hiveNull = "__HIVE_DEFAULT_PARTITION__"
	// maxFolderBytes is the longest name that file systems take. A shortened value would read back as another.
	maxFolderBytes = 255
)

func checkPartitionColumn(c vector.Field) error {
	if c.Name == "" {
		return sqlerr.New(sqlerr.Invalid, "PARTITION_BY needs a column with a name")
	} else if c.Type.IsNested() || c.Type.Kind == vector.Interval || c.Type.Kind == vector.Blob {
		return sqlerr.New(sqlerr.TypeMismatch, "PARTITION_BY cannot take the column %q, since a folder's name cannot hold a %s; CAST it to VARCHAR", c.Name, c.Type.Kind)
	}
	return nil
}

// partitionFolder returns column=value, as one harmless name whatever the two hold.
func partitionFolder(column string, value vector.Value) (string, error) {
	text := hiveNull
	if !value.Null {
		if text = value.String(); !utf8.ValidString(text) {
			return "", sqlerr.New(sqlerr.Conversion, "a value of the partition column %q is not UTF-8", column)
		}
		text = escape(text, text == hiveNull || strings.EqualFold(text, "null"))
	}
	name := escape(column, column[0] == '.') + "=" + text
	if len(name) > maxFolderBytes {
		return "", sqlerr.New(sqlerr.Limit, "the partition %.60s... is past the limit of %d bytes for a folder's name; use SPLIT_BY, or partition by a hash", name, maxFolderBytes)
	}
	return name, nil
}

// escape keeps letters, digits, - and _, and a dot that is not last, since Windows drops that. It writes all else as %XX.
func escape(text string, firstToo bool) string {
	var out strings.Builder
	for i, r := range text {
		if plain := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '_' || r == '.' && i < len(text)-1; plain && (i > 0 || !firstToo) {
			out.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return out.String()
}
