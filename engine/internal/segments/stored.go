package segments

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

const (
	// SegmentRows is the most rows of a segment, unless MAX_ROWS_PER_FILE says otherwise.
	SegmentRows = 5_000_000
	// describedColumns is the number that the manifest has statistics for, since every commit writes them all.
	describedColumns = 32
	// maxBoundBytes is the longest bound in the manifest.
	maxBoundBytes = 128
)

// StoredJob returns the job that writes segments of a stored table.
func StoredJob(store *state.Store, options Options, columns []vector.Field) Job {
	options.Format, options.ExactValues, options.MaxRows = parquetFormat, true, cmp.Or(options.MaxRows, SegmentRows)
	job := Job{Options: &options, Columns: columns, Store: store.Objects(), Name: func([]vector.Value) (sources.UploadRequest, error) { return store.NewRowFile(), nil }}
	if !options.FewestFiles {
		// With a segment's name as their start, files that nobody removes age as other segments do.
		model := store.NewRowFile()
		folder, name := path.Split(model.URI)
		job.Staging = &Staging{Folder: strings.TrimSuffix(folder, "/"), Prefix: strings.TrimSuffix(name, path.Ext(name)) + "-", Suffix: path.Ext(name), Private: model.Private, IsFinal: true}
	}
	return job
}

// Segments describes, for the manifest, what a StoredJob has written.
func (w *Writer) Segments() []state.RowFile {
	bloom, _ := Positions(w.Columns, w.Bloom, "") // NewWriter has checked them
	var order []state.SortKey
	for _, key := range w.Order {
		order = append(order, state.SortKey(key))
	}
	segments := make([]state.RowFile, len(w.Files))
	for i, f := range w.Files {
		segments[i] = state.RowFile{
			File:    state.File{Name: f.URI[strings.LastIndexByte(f.URI, '/')+1:], Size: f.Bytes, Checksum: f.checksum, Rows: f.Rows},
			Columns: len(w.Columns), Split: splitOf(f.keys), Order: order, Bloom: bloom,
		}
		for _, s := range f.summaries {
			stats := state.Stats{Nulls: s.Nulls, Distinct: s.Distinct}
			low, lowFits := spellBound(s.Min)
			if high, highFits := spellBound(s.Max); s.HasBounds && lowFits && highFits {
				stats.Bounds = []string{low, high}
			}
			segments[i].Stats = append(segments[i].Stats, stats)
		}
	}
	return segments
}

func splitOf(keys []vector.Value) string {
	var text []byte
	for _, key := range keys {
		text = append(vector.Constant(key, 1).AppendJSON(text, 0, time.UTC), ',')
	}
	if len(text) > maxBoundBytes {
		return plan.Digest(string(text))
	}
	return strings.TrimSuffix(string(text), ",")
}

// spellBound writes a value as it is stored, and not as SQL shows it, so that it comes back exactly.
func spellBound(v vector.Value) (text string, fits bool) {
	switch class := v.Type.Class(); {
	case class == vector.IntClass:
		text = strconv.FormatInt(v.Int, 10)
	case class == vector.FloatClass:
		text = strconv.FormatFloat(v.Float, 'g', -1, 64)
	case class == vector.WideClass:
		text = fmt.Sprintf("%016x%016x", uint64(v.Wide.Hi), v.Wide.Lo)
	case isText(v.Type):
		text = v.Str
	default:
		text = hex.EncodeToString([]byte(v.Str))
	}
	return text, len(text) <= maxBoundBytes && utf8.ValidString(text)
}

func isText(t vector.Type) bool { return t.Kind == vector.Varchar || t.Kind == vector.JSON }

func readBound(text string, t vector.Type) (v vector.Value, ok bool) {
	var err error
	switch v.Type = t; {
	case t.Class() == vector.IntClass:
		v.Int, err = strconv.ParseInt(text, 10, 64)
	case t.Class() == vector.FloatClass:
		v.Float, err = strconv.ParseFloat(text, 64)
	case t.Class() == vector.WideClass:
		var high uint64
		_, err = fmt.Sscanf(text, "%16x%16x", &high, &v.Wide.Lo)
		v.Wide.Hi = int64(high)
	case isText(t):
		v.Str = text
	default:
		var bytes []byte
		bytes, err = hex.DecodeString(text)
		v.Str = string(bytes)
	}
	return v, err == nil
}

// summaryOf returns what the manifest knows of a column in a segment, and reports whether that is anything.
func summaryOf(s *state.RowFile, column int, t vector.Type) (sum formats.Summary, known bool) {
	if column >= s.Columns {
		return formats.Summary{Nulls: s.Rows}, true
	} else if column >= len(s.Stats) || t.IsNested() {
		return sum, false
	}
	stats := &s.Stats[column]
	if sum.Nulls, sum.Distinct = stats.Nulls, stats.Distinct; len(stats.Bounds) == 2 {
		var low, high bool
		sum.Min, low = readBound(stats.Bounds[0], t)
		sum.Max, high = readBound(stats.Bounds[1], t)
		sum.HasBounds = low && high
	}
	return sum, true
}

func statsOf(s *state.RowFile, column int, t vector.Type) predicate.Stats {
	sum, known := summaryOf(s, column, t)
	return predicate.Stats{HasBounds: sum.HasBounds, Min: sum.Min, Max: sum.Max, NoNaN: sum.HasBounds, NoNulls: known && sum.Nulls == 0, AllNulls: sum.Nulls == s.Rows}
}
