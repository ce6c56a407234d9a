package files

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func hint(column string, op predicate.Op, values ...vector.Value) Hint {
	return Hint{column, predicate.Expr{Op: op, Values: values}}
}

func TestPartitionTypes(t *testing.T) {
	for _, c := range []struct{ folders, wantType, wantRows string }{
		{"-3 10 " + hiveNull, "BIGINT", "-3 10 NULL"},
		{"NULL 1", "BIGINT", "NULL 1"},
		{"01 10", "VARCHAR", "01 10"},
		{"1 9223372036854775808", "VARCHAR", "1 9223372036854775808"},
		{"1969-12-31 2024-02-29", "DATE", "1969-12-31 2024-02-29"},
		{"2023-02-29", "VARCHAR", "2023-02-29"},
		{"2024-01-02%2003%3A04%3A05.5", "TIMESTAMP", "2024-01-02 03:04:05.5"},
		{"1 2024-01-01", "VARCHAR", "1 2024-01-01"},
		{"a%2Fb%3Dc 100% a+b x=y %C3%A9 %zz", "VARCHAR", "a/b=c 100% a+b x=y é %zz"},
		{hiveNull, "VARCHAR", "NULL"},
	} {
		files := contentsByName{}
		for i, text := range strings.Fields(c.folders) {
			files[fmt.Sprintf("t/%d/p=%s/a.fake", i, text)] = numbered(i)
		}
		s := onMount(t, files)
		same(t, c.folders, describe(s.open(Ref{Name: "t"})), "n BIGINT, p "+c.wantType)
		same(t, c.folders, s.read(Ref{Name: "t"}, "p"), c.wantRows)
	}
}

func TestPartitionColumns(t *testing.T) {
	files := contentsByName{
		"t/z=a/m=01/a.fake": numbered(1), "t/z=" + hiveNull + "/m=02/a.fake": numbered(2), "t/z=NULL/a.fake": numbered(3),
		"u/n=7/a.fake": fakeColumn("n", vector.StringValue("stored")), "u/plain.fake": numbered(8),
	}
	everywhere(t, files, func(t *testing.T, s *site) {
		ref := Ref{Name: "t"}
		same(t, "rows", s.read(ref, "*"), "3,NULL,NULL 2,02,NULL 1,01,a")
		same(t, "only Hive's marker is NULL in text", s.read(ref, "n", is("z", predicate.IsNull, vector.Value{})), "2")
		same(t, "a file by its path", s.read(paths("t/z=a/m=01/a.fake"), "*"), "1,01,a")
		same(t, "a folder's value wins over the file's", s.read(Ref{Name: "u"}, "*"), "7 8")

		declare := func(name, kind string) formats.Options {
			field := vector.Field{Name: name, Type: vector.Varchar.Type()}
			return formats.Options{"hive_types": {Type: vector.StructOf(field), Items: []vector.Value{vector.StringValue(kind)}}}
		}
		same(t, "a declared type", s.read(Ref{Name: "t", Options: declare("M", "integer")}, "m"), "NULL 2 1")
		_, err := s.tryRead(Ref{Name: "t", Options: declare("z", "DATE")}, "n")
		wantError(t, err, sqlerr.Conversion, "z=a")
	})
}

func TestHintsPruneTheListing(t *testing.T) {
	files := contentsByName{}
	for i := range 12 {
		files[fmt.Sprintf("t/y=%d/m=%d/a.fake", 2020+i/4, i%4)] = numbered(i)
	}
	year := func(y int64) Hint { return hint("Y", predicate.Equal, vector.IntValue(y)) }
	everywhere(t, files, func(t *testing.T, s *site) {
		ref := Ref{Name: "t", Hints: []Hint{year(2021), hint("m", predicate.GreaterEqual, vector.StringValue("2"))}}
		same(t, "rows", s.read(ref, "*"), "6,2,2021 7,3,2021")
		same(t, "files", s.meter.FilesTotal.Load(), 2)
		same(t, "pruned", s.list(ref).Pruned(), true)
		ref.Name, ref.Paths = "", []string{"t/*/*/*.fake"}
		same(t, "rows by glob", s.read(ref, "n"), "6 7")

		ref = Ref{Name: "t", Hints: []Hint{hint("n", predicate.Equal, vector.IntValue(3))}}
		same(t, "pruned by a stored column", s.list(ref).Pruned(), false)
		same(t, "its rows", len(strings.Fields(s.read(ref, "n"))), 12)

		ref.Hints = []Hint{year(1999)}
		same(t, "columns of no rows", describe(s.open(ref)), "n BIGINT, m BIGINT, y BIGINT")
		same(t, "no rows", s.read(ref, "*"), "")
		same(t, "estimate", s.open(ref).Rows(), 0)
		_, err := s.tryRead(Ref{Paths: []string{"t/*/*/*.orc"}, Hints: ref.Hints}, "*")
		wantError(t, err, sqlerr.NotFound)

		s.put("t/y=2022/m=other/a.fake", numbered(12))
		ref.Hints = []Hint{year(2020)}
		same(t, "a type that a pruned folder decides", describe(s.open(ref)), "n BIGINT, m VARCHAR, y BIGINT")
	})

	s, store := onFakeStore(t, files)
	s.list(Ref{Name: "t", Hints: []Hint{year(2021)}})
	slices.Sort(store.listed)
	same(t, "folders listed", strings.ReplaceAll(fmt.Sprint(store.listed), "fake://bucket/", ""),
		"[lake lake/t lake/t/y=2020 lake/t/y=2021 lake/t/y=2022]")
}

func TestNoRowsBesideStrayFiles(t *testing.T) {
	s := onMount(t, contentsByName{
		"noted/notes.rst": []byte("some words"), "noted/p=1/a.parquet": parquetNumbers(1, 2),
		"mixed/p=1/a.parquet": parquetNumbers(1, 2), "mixed/p=1/manifest.fake": numbered(3),
	})
	for _, ref := range []Ref{{Name: "noted"}, {Name: "mixed", Options: formats.Options{"format": vector.StringValue("parquet")}}} {
		ref.Hints = []Hint{hint("p", predicate.Equal, vector.IntValue(2))}
		same(t, ref.Name, describe(s.open(ref)), "n BIGINT, p BIGINT")
		same(t, ref.Name, s.read(ref, "*", is("p", predicate.Equal, vector.IntValue(2))), "")
	}
}

func TestHintsAcrossTypes(t *testing.T) {
	text, number := vector.StringValue, vector.IntValue
	instant := func(s string) vector.Value {
		return vector.Value{Type: vector.TimestampTZ.Type(), Int: readValue(s).Int}
	}
	for _, c := range []struct {
		folder   string
		op       predicate.Op
		constant vector.Value
		want     bool
	}{
		{"9", predicate.Greater, text("10"), false}, // passes as text
		{"10", predicate.Greater, text("9"), false}, // passes as a number
		{"1", predicate.Greater, text("2"), true},
		{"01", predicate.Equal, number(1), false},
		{"01", predicate.Equal, number(2), true},
		{"1", predicate.Equal, text("01"), false},
		{"1", predicate.Equal, text("1.0"), false},
		{"1.0", predicate.Equal, number(1), false},
		{"2", predicate.Less, vector.DoubleValue(1.5), true},
		{"eu", predicate.Equal, text("us"), true},
		{"2024-01-02", predicate.Equal, text("2024-1-2"), false},
		{"2024-01-02", predicate.Less, readValue("2024-01-02"), true},
		{"2024-01-02", predicate.Less, readValue("2024-01-02 00:00:01"), false},
		{"2024-01-02 10%3A00%3A00", predicate.Equal, readValue("2024-01-02"), false},
		{"2024-01-02", predicate.Greater, instant("2024-01-02 08:00:00"), false},
		{"2024-01-02", predicate.Greater, instant("2024-01-04 00:00:00"), true},
		{hiveNull, predicate.NotEqual, number(1), true},
		{"NULL", predicate.Equal, text("NULL"), false},
	} {
		p, _ := parsePartition("p=" + c.folder)
		h := hint("p", c.op, c.constant)
		same(t, fmt.Sprintf("%s, operator %d, %s", c.folder, c.op, c.constant), h.rulesOut(&p), c.want)
	}
}

func TestCompoundHints(t *testing.T) {
	one, two, three := vector.IntValue(1), vector.IntValue(2), vector.IntValue(3)
	term := func(op predicate.Op, values ...vector.Value) predicate.Expr {
		return predicate.Expr{Op: op, Values: values}
	}
	join := func(op predicate.Op, args ...predicate.Expr) predicate.Expr {
		return predicate.Expr{Op: op, Args: args}
	}
	p, _ := parsePartition("p=2")
	for want, predicates := range map[bool][]predicate.Expr{
		true: {
			join(predicate.And, term(predicate.Greater, two), predicate.Expr{}), join(predicate.Or, term(predicate.Equal, one), term(predicate.IsNull)),
			term(predicate.In, one, three), term(predicate.NotIn, one, two),
		},
		false: {
			join(predicate.And, term(predicate.Greater, one), term(predicate.IsNotNull)), join(predicate.Or, term(predicate.Equal, one), predicate.Expr{}),
			term(predicate.In, one, two), term(predicate.NotIn, one, three), term(predicate.HasPrefix, vector.StringValue("2")),
		},
	} {
		for i, e := range predicates {
			same(t, fmt.Sprint("predicate ", i), (&Hint{"p", e}).rulesOut(&p), want)
		}
	}
}

func TestPartitionValuesAloneComeInSmallBatches(t *testing.T) {
	var data bytes.Buffer
	must(t, parquetgo.Write(&data, make([]numberRow, 3*vector.BatchSize+1)))
	s := onMount(t, contentsByName{"t/p=1/a.parquet": data.Bytes()})
	opened, rows := s.open(Ref{Name: "t"}), 0
	must(t, eachBatch(t.Context(), s.begin(), opened, requestFor(opened, "p"), func(b *vector.Batch) {
		if rows += b.Len; b.Len > vector.BatchSize {
			t.Errorf("a batch has %d rows", b.Len)
		}
	}))
	same(t, "rows", rows, 3*vector.BatchSize+1)
}

func TestHintsChangeNeitherRowsNorTypes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pools := [][]string{{"1", "2", "9", "10", "-1"}, {"2024-01-09", "2024-01-10", "1960-05-05"}}
	odd := []string{"x", "02", "NULL", hiveNull}
	ops := []predicate.Op{predicate.Equal, predicate.NotEqual, predicate.Less, predicate.GreaterEqual, predicate.IsNull}
	pruned := 0
	for round := range 300 {
		poolOf := map[string][]string{"a": pools[random.IntN(2)], "b": pools[random.IntN(2)], "c": pools[random.IntN(2)]}
		files := contentsByName{}
		for i := range 1 + random.IntN(8) {
			name := "t"
			for _, key := range []string{"a", "b", "c"} {
				pool := poolOf[key]
				if random.IntN(10) == 0 {
					pool = odd
				}
				name += "/" + key + "=" + pool[random.IntN(len(pool))]
			}
			files[name+"/f.fake"] = numbered(i)
		}
		s, _ := onFakeStore(t, files)
		if round%2 == 0 {
			s = onMount(t, files)
		}
		whole := s.open(Ref{Name: "t"})
		column, op := whole.Columns()[1+random.IntN(3)], ops[random.IntN(len(ops))]
		written := vector.StringValue(poolOf[column.Name][random.IntN(3)])
		bound := written
		if column.Type.Kind != vector.Varchar {
			if bound = readValue(written.Str); random.IntN(2) == 0 {
				written = bound
			}
		}
		ref := Ref{Name: "t", Hints: []Hint{hint(column.Name, op, written)}}
		what := fmt.Sprintf("round %d", round)
		same(t, what, describe(s.open(ref)), describe(whole))
		if bound.Type.Equal(column.Type) {
			same(t, what, s.read(ref, "*", is(column.Name, op, bound)), s.read(Ref{Name: "t"}, "*", is(column.Name, op, bound)))
		}
		if s.list(ref).Pruned() {
			pruned++
		}
	}
	if pruned < 100 {
		t.Errorf("hints pruned in only %d rounds", pruned)
	}
}

func FuzzPartition(f *testing.F) {
	for _, seed := range []string{"a=1", "a=-0", "a%3D=%41%", "d=2024-01-02", "t=2024-01-02T03:04:05.678", "a=%ff", "=", "a=NULL"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, folder string) {
		p, ok := parsePartition(folder)
		if !ok {
			return
		}
		if !utf8.ValidString(p.name) || !utf8.ValidString(p.text) {
			t.Fatalf("%q gives invalid text", folder)
		}
		value, err := p.value(p.kind())
		if err != nil {
			t.Fatal(err)
		}
		for _, constant := range []vector.Value{value, vector.StringValue(p.text)} {
			if h := hint(p.name, predicate.Equal, constant); !value.Null && h.rulesOut(&p) {
				t.Fatalf("%q is ruled out by its own value", folder)
			}
		}
	})
}
