package files

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

func valueOf(t vector.Type, i int64) vector.Value {
	return vector.Value{Type: t, Int: i, Wide: vector.Wide(i), Float: float64(i)}
}

func of(kind vector.Kind, i int64) vector.Value { return valueOf(kind.Type(), i) }

func listOf(items ...vector.Value) vector.Value {
	return vector.Value{Type: vector.ListOf(items[0].Type), Items: items}
}

// structOf takes its members' names from the letters of names.
func structOf(names string, items ...vector.Value) vector.Value {
	v := vector.Value{Type: vector.StructOf(), Items: items}
	for i, item := range items {
		v.Type.Fields = append(v.Type.Fields, vector.Field{Name: names[i : i+1], Type: item.Type})
	}
	return v
}

var nanos = vector.Type{Kind: vector.Timestamp, Nanos: true}

// twoFiles gives each file a NULL after its value.
func twoFiles(t *testing.T, a, b vector.Value) *site {
	return onMount(t, contentsByName{"t/a.fake": fakeColumn("x", a, vector.NullValue(a.Type)), "t/b.fake": fakeColumn("X", b, vector.NullValue(b.Type))})
}

func TestTypesWiden(t *testing.T) {
	maxUint := vector.Value{Type: vector.Uint64.Type(), Wide: vector.Int128{Lo: math.MaxUint64}}
	for _, c := range []struct {
		a, b                   vector.Value
		wantType, wantA, wantB string
	}{
		{of(vector.Int8, -1), of(vector.Int64, 1<<40), "BIGINT", "-1", "1099511627776"},
		{of(vector.Uint8, 255), of(vector.Int8, -128), "SMALLINT", "255", "-128"},
		{of(vector.Uint32, 1<<32-1), of(vector.Int16, -1), "BIGINT", "4294967295", "-1"},
		{of(vector.Uint16, 7), maxUint, "UBIGINT", "7", "18446744073709551615"},
		{of(vector.Int64, -1), maxUint, "HUGEINT", "-1", "18446744073709551615"},
		{of(vector.Int16, 3), of(vector.Float, 4), "FLOAT", "3.0", "4.0"},
		{of(vector.Int32, 1<<24+1), of(vector.Float, 4), "DOUBLE", "16777217.0", "4.0"},
		{of(vector.Int64, 1<<53), vector.DoubleValue(0.5), "DOUBLE", "9007199254740992.0", "0.5"},
		{of(vector.Uint64, 12), vector.DoubleValue(0.5), "DOUBLE", "12.0", "0.5"},
		{valueOf(vector.DecimalOf(5, 1), -15), valueOf(vector.DecimalOf(4, 3), 1), "DECIMAL(7,3)", "-1.500", "0.001"},
		{of(vector.Int64, math.MinInt64), valueOf(vector.DecimalOf(20, 19), 1), "DECIMAL(38,19)", "-9223372036854775808.0000000000000000000", "0.0000000000000000001"},
		{of(vector.Date, 1), valueOf(nanos, 1), "TIMESTAMP_NS", "1970-01-02 00:00:00", "1970-01-01 00:00:00.000000001"},
		{of(vector.Timestamp, -1), valueOf(nanos, 0), "TIMESTAMP_NS", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00"},
		{vector.Value{Type: vector.JSON.Type(), Str: "{}"}, vector.StringValue("a"), "VARCHAR", "{}", "a"},
		{vector.NullValue(vector.Type{}), listOf(of(vector.Int8, 1)), "TINYINT[]", "NULL", "[1]"},
		{listOf(of(vector.Int32, 1), of(vector.Int32, 2)), listOf(vector.DoubleValue(0.5)), "DOUBLE[]", "[1.0, 2.0]", "[0.5]"},
	} {
		for _, swapped := range []bool{false, true} {
			if swapped {
				c.a, c.b, c.wantA, c.wantB = c.b, c.a, c.wantB, c.wantA
			}
			s, what := twoFiles(t, c.a, c.b), fmt.Sprintf("%s and %s", c.a.Type, c.b.Type)
			same(t, what, describe(s.open(Ref{Name: "t"})), "x "+c.wantType)
			same(t, what, s.read(Ref{Name: "t"}, "*"), c.wantA+" NULL "+c.wantB+" NULL")
		}
	}
}

func TestConversionKeepsEncodings(t *testing.T) {
	double := vector.Double.Type()
	_, c := coerce.NewConverter(double, double, vector.Int64.Type(), nil)
	convert := func(v *vector.Vector, want string) *vector.Vector {
		t.Helper()
		out, err := c.Convert(v)
		must(t, err)
		same(t, "values", fmt.Sprint(out.Len, out.Value(0), out.Value(1)), want)
		return out
	}
	coded := func(entries ...vector.Value) *vector.Vector {
		dictionary := vector.New(vector.Int64.Type())
		for _, entry := range entries {
			dictionary.AppendValue(entry)
		}
		return &vector.Vector{Type: dictionary.Type, Len: 2, Dict: dictionary, Codes: []int32{1, 0}}
	}
	first := coded(vector.IntValue(7), vector.NullValue(vector.Int64.Type()))
	dictionary := convert(first, "2 NULL 7.0").Dict
	same(t, "one dictionary has one address", dictionary != nil && convert(first, "2 NULL 7.0").Dict == dictionary, true)
	same(t, "another has the same", convert(coded(vector.IntValue(8), vector.IntValue(9)), "2 9.0 8.0").Dict == dictionary, false)
	convert(coded(vector.IntValue(1), vector.IntValue(2), vector.IntValue(1<<53+1)), "2 2.0 1.0")
	same(t, "a constant stays one", convert(vector.Constant(vector.IntValue(3), 5), "5 3.0 3.0").Const, true)
}

func TestConflictsNameBothFiles(t *testing.T) {
	for _, pair := range [][2]vector.Value{
		{of(vector.Int64, 1), vector.StringValue("1")},
		{of(vector.Bool, 1), of(vector.Int8, 1)},
		{of(vector.Timestamp, 1), of(vector.TimestampTZ, 1)},
		{valueOf(vector.DecimalOf(38, 0), 1), valueOf(vector.DecimalOf(2, 1), 1)},
		{valueOf(vector.DecimalOf(2, 1), 1), vector.DoubleValue(1)},
		{structOf("a", of(vector.Date, 1)), structOf("a", of(vector.Int32, 1))},
		{listOf(of(vector.Int8, 1)), of(vector.Int8, 1)},
		// These types widen, but not these values.
		{of(vector.Int64, 1<<53+1), vector.DoubleValue(1)},
		{of(vector.Int64, math.MaxInt64), vector.DoubleValue(1)},
		{of(vector.HugeInt, -(1<<53 + 1)), vector.DoubleValue(1)},
		{of(vector.Date, 200_000), valueOf(nanos, 1)},
	} {
		_, err := twoFiles(t, pair[0], pair[1]).tryRead(Ref{Name: "t"}, "*")
		wantError(t, err, sqlerr.SchemaConflict, "a.fake", "b.fake", pair[0].Type.String(), pair[1].Type.String())
	}
}

func TestStructMembersMatchByName(t *testing.T) {
	type older struct {
		A int32  `parquet:"a"`
		B string `parquet:"b"`
	}
	type newer struct {
		C bool    `parquet:"c"`
		A float64 `parquet:"A"`
	}
	type olderRow struct {
		S *older  `parquet:"s,optional"`
		L []older `parquet:"l,list"`
	}
	type newerRow struct {
		L []newer `parquet:"l,list"`
		S *newer  `parquet:"s,optional"`
	}
	s := onMount(t, contentsByName{
		"t/1.parquet": parquetOf(olderRow{&older{1, "x"}, []older{{2, "y"}, {3, "z"}}}, olderRow{}),
		"t/2.parquet": parquetOf(newerRow{[]newer{{false, 4.5}}, &newer{true, 5.5}}),
		"t/3.fake":    fakeColumn("s", structOf("b", vector.StringValue("w"))),
	})
	ref := Ref{Name: "t"}
	opened := s.open(ref)
	const members = "STRUCT(a DOUBLE, b VARCHAR, c BOOLEAN)"
	same(t, "columns", describe(opened), "s "+members+", l "+members+"[]")
	same(t, "structs", s.read(ref, "s"), "{'a': 1.0, 'b': x, 'c': NULL} NULL {'a': 5.5, 'b': NULL, 'c': true} {'a': NULL, 'b': w, 'c': NULL}")
	same(t, "lists", s.read(ref, "l"),
		"[{'a': 2.0, 'b': y, 'c': NULL}, {'a': 3.0, 'b': z, 'c': NULL}] [] [{'a': 4.5, 'b': NULL, 'c': false}] NULL")
	same(t, "a filter on a widened member", s.read(ref, "s", is("s.a", predicate.GreaterEqual, vector.DoubleValue(2))), "{'a': 5.5, 'b': NULL, 'c': true}")

	req := requestFor(opened, "s")
	req.Columns[0].Type = vector.StructOf(req.Columns[0].Type.Fields[2])
	rows, err := scanAll(t.Context(), s.begin(), opened, req)
	must(t, err)
	same(t, "one member, which some files lack", rows, "{'c': NULL} NULL {'c': true} {'c': NULL}")
	same(t, "a filter on that member", len(strings.Fields(s.read(ref, "_file", is("s.c", predicate.IsNull, vector.Value{})))), 3)
}

func TestColumnsThatDifferInCase(t *testing.T) {
	both := fakeFile{
		Fields: []vector.Field{{Name: "A", Type: vector.Int64.Type()}, {Name: "a", Type: vector.Int64.Type()}, {Name: "_file", Type: vector.Int64.Type()}},
		Rows:   [][]vector.Value{{vector.IntValue(2), vector.IntValue(3), vector.IntValue(4)}},
	}
	s := onMount(t, contentsByName{"t/1.fake": fakeColumn("a", vector.IntValue(1)), "t/2.fake": both.bytes()})
	same(t, "columns", len(s.open(Ref{Name: "t"}).Columns()), 3)
	same(t, "rows", s.read(Ref{Name: "t"}, "a A _file"), "1,NULL,NULL 3,2,4")
}

// TestFiltersAgreeWithPlainRows compares scans of unlike files with a filter over all of their rows.
func TestFiltersAgreeWithPlainRows(t *testing.T) {
	type narrowRow struct {
		X *int32 `parquet:"x,optional,dict"`
		S string `parquet:"s,dict"`
	}
	type wideRow struct {
		Y int64   `parquet:"y"`
		X float64 `parquet:"x"`
	}
	random := rand.New(rand.NewPCG(3, 4))
	var narrow []narrowRow
	var wide []wideRow
	fake := fakeFile{Fields: []vector.Field{{Name: "y", Type: vector.Int8.Type()}, {Name: "x", Type: vector.Int16.Type()}}}
	for i := range 60 {
		row := narrowRow{S: fmt.Sprint(random.IntN(6))}
		if random.IntN(4) > 0 {
			row.X = new(int32(i/16 + random.IntN(2)))
		}
		narrow, wide = append(narrow, row), append(wide, wideRow{int64(i / 10), []float64{0.5, 2, 3, math.NaN()}[random.IntN(4)]})
		fake.Rows = append(fake.Rows, []vector.Value{of(vector.Int8, random.Int64N(6)), of(vector.Int16, random.Int64N(6))})
	}
	s := onMount(t, contentsByName{
		"t/p=1/a.parquet": parquetOf(narrow...), "t/p=2/a.parquet": parquetOf(narrow[20:]...), "t/p=2/b.parquet": parquetOf(wide...),
		"t/p=3/c.fake": fake.bytes(), "t/q.parquet": parquetOf(wide[:9]...),
	})
	opened := s.open(Ref{Name: "t"})
	same(t, "columns", describe(opened), "x DOUBLE, s VARCHAR, y BIGINT, p BIGINT")
	var all [][]vector.Value
	must(t, eachBatch(t.Context(), s.begin(), opened, requestFor(opened, "*"), func(b *vector.Batch) {
		for row := range b.Len {
			all = append(all, []vector.Value{b.Columns[0].Value(row), b.Columns[1].Value(row), b.Columns[2].Value(row), b.Columns[3].Value(row)})
		}
	}))
	same(t, "rows", len(all), 60+40+60+60+9)
	const names = "xsyp"
	ops := []predicate.Op{predicate.Equal, predicate.NotEqual, predicate.Less, predicate.GreaterEqual, predicate.IsNull}
	for round := range 500 {
		where := make([]condition, 1+random.IntN(3))
		for i := range where {
			for range 1 + random.IntN(2) {
				c, n := random.IntN(4), random.Int64N(6)
				value := valueOf(opened.Columns()[c].Type, n)
				value.Str = fmt.Sprint(n)
				where[i] = append(where[i], term{names[c : c+1], ops[random.IntN(len(ops))], value})
			}
		}
		shown := random.IntN(4)
		var want []string
		for _, row := range all {
			passes := true
			for _, terms := range where {
				passesOne := false
				for _, c := range terms {
					passesOne = passesOne || c.holds(row[strings.Index(names, c.column)])
				}
				passes = passes && passesOne
			}
			if passes {
				want = append(want, row[shown].String())
			}
		}
		env := s.begin()
		env.NoSkipping = round%2 == 0
		got, err := scanAll(t.Context(), env, opened, requestFor(opened, names[shown:shown+1], where...))
		must(t, err)
		same(t, fmt.Sprint("round ", round), got, strings.Join(want, " "))
	}
}

func TestCounters(t *testing.T) {
	files := contentsByName{"t/p=1/a.parquet": parquetNumbers(1, 40), "t/p=1/b.parquet": parquetNumbers(41, 50), "t/p=2/c.parquet": parquetNumbers(1, 9)}
	everywhere(t, files, func(t *testing.T, s *site) {
		settle()
		counters := func() string {
			return fmt.Sprint(s.meter.FilesTotal.Load(), s.meter.FilesRead.Load(), s.meter.RowGroupsTotal.Load(), s.meter.BytesRead.Load() > 0)
		}
		s.read(Ref{Name: "t"}, "n", is("p", predicate.Equal, vector.IntValue(1)), is("n", predicate.Less, vector.IntValue(35)))
		same(t, "a filtered scan", counters(), "3 1 4 true")
		same(t, "count", len(s.read(Ref{Name: "t"}, ""))+1, 59)
		same(t, "a count from cached footers", counters(), "3 0 5 false")
	})
}

func TestEstimates(t *testing.T) {
	type narrowRow struct {
		N int32 `parquet:"n"`
		M int32 `parquet:"m"`
	}
	s := onMount(t, contentsByName{
		"t/p=1/a.parquet": parquetOf(narrowRow{-5, 1}), "t/p=1/b.parquet": parquetNumbers(1, 30), "t/p=7/c.parquet": parquetNumbers(31, 39),
	})
	opened := s.open(Ref{Name: "t"})
	same(t, "rows", opened.Rows(), 40)
	spell := func(s formats.Summary) string { return fmt.Sprint(s.HasBounds, s.Min.Type, s.Min, s.Max, s.Nulls) }
	same(t, "n", spell(opened.Summary(0)), "true BIGINT -5 39 0")
	same(t, "m", spell(opened.Summary(1)), "true INTEGER 1 1 39")
	same(t, "p", spell(opened.Summary(2)), "true BIGINT 1 7 0")
	same(t, "distinct p", opened.Summary(2).Distinct, 2)
	same(t, "distinct _file", opened.Summary(3).Distinct, 3)
}
