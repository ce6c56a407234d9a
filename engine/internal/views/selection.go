package views

import (
	"context"
	"slices"
	"sync"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

var objectType = vector.Int32.Type()

// selection is some of a table's files.
type selection struct {
	table.Divisible
	wanted []bool
	// numbered adds a last column, with the number of each row's file.
	numbered bool
	// numberOf, if set, gives that number.
	numberOf func(object int) int
	// observed, if not nil, lists the requested columns whose bounds are to be found. No filter is applied then.
	observed []int

	mu     sync.Mutex
	bounds map[int][]bounds // by file
	unread map[int]int      // the splits of each file that are yet to be read
}

// selectFiles returns those of t's files that are wanted, and that t has if it is a selection itself.
func selectFiles(t table.Divisible, wanted func(object int) bool) *selection {
	s := &selection{Divisible: t, wanted: make([]bool, len(t.Objects()))}
	inner, nested := t.(*selection)
	for i := range s.wanted {
		s.wanted[i] = (!nested || inner.wanted[i]) && wanted(i)
	}
	if nested {
		s.Divisible = inner.Divisible
	}
	return s
}

func everyFile(int) bool { return true }

func (s *selection) isEmpty() bool { return !slices.Contains(s.wanted, true) }

func (s *selection) Columns() []table.Column {
	return slices.Concat(s.Divisible.Columns(), []table.Column{{Name: "file", Type: objectType, Hidden: true}})
}

// Rows assumes that rows are spread as bytes are.
func (s *selection) Rows() int64 {
	var all, chosen float64
	for i, o := range s.Objects() {
		if all += float64(o.Size); s.wanted[i] {
			chosen += float64(o.Size)
		}
	}
	return int64(float64(s.Divisible.Rows()) * chosen / max(all, 1))
}

func (s *selection) Summary(column int) formats.Summary {
	if column == len(s.Divisible.Columns()) {
		return formats.Summary{Distinct: int64(len(s.wanted))}
	}
	return s.Divisible.Summary(column)
}

func (s *selection) inner(req *formats.Request) *formats.Request {
	inner := &formats.Request{Columns: req.Columns[:len(req.Columns)-keys.Bit(s.numbered)], Filters: req.Filters}
	if s.observed != nil {
		inner.Filters = nil // those that are left come from joins, and are optional
	}
	return inner
}

func (s *selection) Splits(ctx context.Context, env formats.Env, req *formats.Request) ([]table.Split, error) {
	splits, err := s.SplitsOf(ctx, env, s.inner(req), s.wanted)
	if s.observed != nil {
		s.bounds, s.unread = map[int][]bounds{}, map[int]int{}
		for _, split := range splits {
			s.unread[split.Object]++
		}
	}
	return splits, err
}

// count makes the table's files count in the statement's total even if none is read.
func (s *selection) count(c *Context) error {
	_, err := s.SplitsOf(c.Ctx, c.Env, &formats.Request{}, make([]bool, len(s.wanted)))
	return err
}

func (s *selection) NewScanner(env formats.Env, req *formats.Request) table.Scanner {
	scanner := s.Divisible.NewScanner(env, s.inner(req))
	if !s.numbered {
		return scanner
	}
	return &numberingScanner{Scanner: scanner, selection: s}
}

type numberingScanner struct {
	table.Scanner
	*selection
	object int
	number vector.Vector
	out    vector.Batch
	flat   vector.Vector
}

func (s *numberingScanner) Scan(ctx context.Context, split table.Split, emit func(*vector.Batch) error) error {
	if s.number.Dict == nil || s.object != split.Object {
		// As a dictionary, it keeps grouping by the other keys' codes possible.
		s.object, s.number.Dict = split.Object, vector.New(objectType)
		number := split.Object
		if s.numberOf != nil {
			number = s.numberOf(number)
		}
		s.number.Dict.AppendValue(vector.Value{Int: int64(number)})
	}
	seen := make([]bounds, len(s.observed))
	err := s.Scanner.Scan(ctx, split, func(b *vector.Batch) error {
		for i, at := range s.observed {
			seen[i].add(b.Columns[at].Flat(&s.flat))
		}
		// A batch without columns may count a whole file.
		for from := 0; from < b.Len; from += s.out.Len {
			piece := b
			if b.Len > 2*vector.BatchSize {
				piece = &vector.Batch{Len: min(b.Len-from, vector.BatchSize), Columns: slices.Clone(b.Columns)}
				for i, v := range piece.Columns {
					if v != nil {
						piece.Columns[i] = v.Slice(from, from+piece.Len)
					}
				}
			}
			s.number.ResetDict(s.number.Dict, piece.Len) // its codes are never anything but 0
			s.out.Len, s.out.Columns = piece.Len, append(append(s.out.Columns[:0], piece.Columns...), &s.number)
			if err := emit(&s.out); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && s.observed != nil {
		s.record(split.Object, seen)
	}
	return err
}

func (s *selection) record(object int, seen []bounds) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, other := range s.bounds[object] {
		seen[i].merge(other)
	}
	s.bounds[object] = seen
	s.unread[object]--
}

// bounds describes the values of a column that is stored as int64.
type bounds struct {
	low, high         int64
	hasValue, hasNull bool
}

func (b *bounds) add(v *vector.Vector) {
	for i, x := range v.Ints[:v.Len] {
		null := v.Nulls != nil && v.Nulls[i]
		b.merge(bounds{x, x, !null, null})
	}
}

func (b *bounds) merge(other bounds) {
	switch b.hasNull = b.hasNull || other.hasNull; {
	case !other.hasValue:
	case !b.hasValue:
		b.low, b.high, b.hasValue = other.low, other.high, true
	default:
		b.low, b.high = min(b.low, other.low), max(b.high, other.high)
	}
}

func boundsKey(c *Context, t table.Divisible, object int, column plan.Column) cache.Key {
	o := t.Objects()[object]
	return cache.Key{Kind: "bounds", ID: c.Settings + t.Reading() + t.Conventions() + column.Type.String() + "\x00" + column.Name + "\x00" + o.Version + "\x00" + o.URI}
}

// keepBounds caches the bounds of the files that were read to their ends.
func (s *selection) keepBounds(c *Context, scan *plan.Scan) {
	for object, found := range s.bounds {
		for i, at := range s.observed {
			if s.unread[object] == 0 && s.Objects()[object].Version != "" {
				c.Env.Cache.Put(boundsKey(c, s.Divisible, object, scan.Read[at].Column), found[i], 32)
			}
		}
	}
}

// judge says, for each of the selected files, how many of its rows pass each of some filters of a scan.
// It adds the bounds that earlier scans left in the cache to what the files say themselves.
func (s *selection) judge(c *Context, scan *plan.Scan, filters []*plan.Expr) ([][]predicate.Verdict, error) {
	if len(filters) == 0 || c.Env.NoSkipping {
		return slices.Repeat([][]predicate.Verdict{make([]predicate.Verdict, len(filters))}, len(s.wanted)), nil
	}
	request := requestFor(scan, filters)
	verdicts, err := s.Judge(c.Ctx, c.Env, request, s.wanted)
	for object, own := range verdicts {
		for i, f := range request.Filters[:len(own)] {
			if own[i] == predicate.Some && s.Objects()[object].LacksStatistics {
				own[i] = f.Predicate.Prune(func(column int, path []string) predicate.Stats {
					found, ok := c.Env.Cache.Get(boundsKey(c, s.Divisible, object, scan.Read[column].Column))
					if !ok || path != nil {
						return predicate.Stats{}
					}
					b, t := found.(bounds), scan.Read[column].Type
					return predicate.Stats{HasBounds: b.hasValue, Min: vector.Value{Type: t, Int: b.low}, Max: vector.Value{Type: t, Int: b.high}, NoNulls: !b.hasNull, AllNulls: !b.hasValue}
				})
			}
			if own[i] == predicate.All && !f.Exact {
				own[i] = predicate.Some
			}
		}
	}
	return verdicts, err
}

// Unwrap returns the table that t reads its splits from, and whether a scan's last column is the number of each row's file.
func Unwrap(t table.Table) (_ table.Table, numbered bool) {
	for {
		switch outer := t.(type) {
		case *selection:
			t, numbered = outer.Divisible, numbered || outer.numbered
		case *Index:
			t = outer.Divisible
		default:
			return t, numbered
		}
	}
}

// Numbered returns a table whose scans have a last column, as those of Unwrap's argument may. numberOf gives its value for an object.
func Numbered(t table.Divisible, numberOf func(object int) int) table.Divisible {
	s := selectFiles(t, everyFile)
	s.numbered, s.numberOf = true, numberOf
	return s
}
