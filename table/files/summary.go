package files

import (
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

const (
	// summaryFiles bounds the files that a column's summary looks at.
	summaryFiles = 32
	// assumedRowBytes sizes the rows of a table none of whose files can count them.
	assumedRowBytes = 100
)

// estimateRows takes the files that cannot count their rows to be as dense as those that can.
func (t *fileTable) estimateRows() int64 {
	var rows, countedBytes, otherBytes int64
	for i := range t.members {
		m := &t.members[i]
		if summarizer, ok := m.layout.(formats.Summarizer); ok {
			rows, countedBytes = rows+summarizer.Rows(), countedBytes+m.Size
		} else if inferred, ok := m.layout.(formats.InferredLayout); ok {
			rows, countedBytes = rows+inferred.EstimatedRows(), countedBytes+m.Size
		} else if m.layout != nil || m.deferred || i >= t.listing.inspected() {
			otherBytes += m.Size
		}
	}
	if rows == 0 || countedBytes == 0 {
		return rows + (otherBytes+assumedRowBytes-1)/assumedRowBytes
	}
	return rows + int64(min(float64(otherBytes)*float64(rows)/float64(countedBytes), 1<<60))
}

func (t *fileTable) Summary(column int) formats.Summary {
	if len(t.members) == 0 || column < 0 {
		return formats.Summary{}
	}
	kept, ok := t.summaries.Load(column)
	if !ok {
		kept, _ = t.summaries.LoadOrStore(column, t.summarize(column))
	}
	return kept.(formats.Summary)
}

func (t *fileTable) summarize(column int) formats.Summary {
	if column >= len(t.fields) {
		return formats.Summary{Distinct: int64(len(t.members))}
	}
	if t.snapshot != nil {
		return t.summarizeLogged(column)
	} else if t.partitionKeys[column] != "" {
		return t.summarizePartition(column)
	}
	return t.summarizeStored(column)
}

// include widens a summary's bounds, and reports whether the new ones lay wholly outside them.
func include(sum *formats.Summary, low, high vector.Value) (apart bool) {
	apart = !sum.HasBounds || low.Compare(sum.Max) > 0 || high.Compare(sum.Min) < 0
	if !sum.HasBounds || low.Compare(sum.Min) < 0 {
		sum.Min = low
	}
	if !sum.HasBounds || high.Compare(sum.Max) > 0 {
		sum.Max = high
	}
	sum.HasBounds = true
	return apart
}

func (t *fileTable) summarizePartition(column int) (sum formats.Summary) {
	var nullFiles float64
	isNull := map[string]bool{} // by the folder's text
	for i := range t.members {
		p := t.partitionOf(t.members[i].file, column)
		if p == nil {
			nullFiles++
			continue
		}
		null, seen := isNull[p.text]
		if !seen {
			value, _ := t.constant(t.members[i].file, column)
			if null, isNull[p.text] = value.Null, value.Null; !null {
				include(&sum, value, value)
				sum.Distinct++
			}
		}
		if null {
			nullFiles++
		}
	}
	sum.Nulls = int64(float64(t.rows) * nullFiles / float64(len(t.members)))
	return sum
}

// summarizeStored merges the summaries of evenly spaced files, the first and last among them.
func (t *fileTable) summarizeStored(column int) (sum formats.Summary) {
	inspected := t.listing.inspected()
	n := min(inspected, summaryFiles)
	var rows, totalDistinct int64
	bounded, apart := true, true
	for i := range n {
		m := &t.members[i*(inspected-1)/max(n-1, 1)]
		summarizer, ok := m.layout.(formats.Summarizer)
		if !ok {
			bounded = bounded && m.layout == nil
			continue
		}
		s := t.summarizeFile(m, summarizer, column)
		rows, sum.Nulls = rows+summarizer.Rows(), sum.Nulls+s.Nulls
		totalDistinct, sum.Distinct = totalDistinct+s.Distinct, max(sum.Distinct, s.Distinct)
		if s.HasBounds {
			apart = include(&sum, s.Min, s.Max) && apart
		} else if s.Nulls < summarizer.Rows() {
			bounded = false
		}
	}
	scale := float64(t.rows) / float64(max(rows, 1))
	sum.HasBounds, sum.Nulls = sum.HasBounds && bounded, int64(float64(sum.Nulls)*scale)
	// Files are taken to share their values, unless their ranges lie apart or few values repeat even within one.
	if sum.HasBounds && apart || totalDistinct > rows/2 {
		sum.Distinct = int64(float64(totalDistinct) * scale)
	}
	return sum
}

func (t *fileTable) summarizeFile(m *member, summarizer formats.Summarizer, column int) formats.Summary {
	if m.shape.positions[column] < 0 {
		return formats.Summary{Nulls: summarizer.Rows()}
	}
	s := summarizer.Summary(m.shape.positions[column])
	if to := t.fields[column].Type; s.HasBounds && !s.Min.Type.Equal(to) {
		bounds := vector.New(s.Min.Type)
		bounds.AppendValue(s.Min)
		bounds.AppendValue(s.Max)
		_, c := coerce.NewConverter(to, to, s.Min.Type, nil)
		bounds, err := c.Convert(bounds)
		if s.HasBounds = err == nil; s.HasBounds {
			s.Min, s.Max = bounds.Value(0), bounds.Value(1)
		}
	}
	return s
}
