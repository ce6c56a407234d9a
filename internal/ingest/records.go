package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// field is a value of each record.
type field struct {
	name string
	formula.Value
}

// records are the rows at one step of a job: some fields, computed from a FROM clause.
type records struct {
	from   string
	fields []field
}

func recordsOf(from string, columns []vector.Field) records {
	r := records{from: from}
	for _, c := range columns {
		r.fields = append(r.fields, field{c.Name, formula.Value{SQL: formula.Name(c.Name), Type: c.Type}})
	}
	return r
}

// position prefers a name in the same case.
func position(fields []field, name string) int {
	if at := slices.IndexFunc(fields, func(f field) bool { return f.name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.name, name) })
}

func (r records) has(name string) bool { return position(r.fields, name) >= 0 }

func (r records) get(name string) (formula.Value, error) {
	if at := position(r.fields, name); at >= 0 {
		return r.fields[at].Value, nil
	}
	names := make([]string, len(r.fields))
	for i, f := range r.fields {
		names[i] = f.name
	}
	return formula.Null, sqlerr.New(sqlerr.UnknownColumn, "the input has no field %q%s", name, suggest.Hint(name, names))
}

// named returns the field that a part of the specification names.
func (r records) named(at *spec.Value) formula.Value {
	v, err := r.get(at.Required().Text(""))
	at.Check(err)
	return v
}

// orNull returns a way to get fields that gives NULL, with a warning, for one that no record has.
func (j *Job) orNull(r records, at *spec.Value) formula.Columns {
	return func(name string) (formula.Value, error) {
		v, err := r.get(name)
		if err != nil {
			j.warn("%s: this is NULL, since %s", at.Path(), sqlerr.From(err, sqlerr.Invalid).Message)
		}
		return v, nil
	}
}

// with returns the records with more fields, which replace those of the same name.
func (r records) with(fields ...field) records {
	r.fields = slices.Clone(r.fields)
	for _, f := range fields {
		if at := position(r.fields, f.name); at >= 0 {
			r.fields[at] = f
		} else {
			r.fields = append(r.fields, f)
		}
	}
	return r
}

// step returns the records as the columns of a subquery, which ends with some clauses.
// Those columns are numbered, so that no name of the user's can hide another.
func (r records) step(clauses string) records {
	items, next := make([]string, len(r.fields)), records{fields: slices.Clone(r.fields)}
	for i, f := range r.fields {
		next.fields[i].Value = formula.Value{SQL: fmt.Sprintf("q.c%d", i), Type: f.Type}
		items[i] = fmt.Sprintf("%s AS c%d", f.SQL, i)
	}
	next.from = "(SELECT " + strings.Join(items, ", ") + " FROM " + r.from + clauses + ") q"
	return next
}

func (r records) where(condition formula.Value) records { return r.step(" WHERE " + condition.SQL) }

// grouped returns a record for each combination of keys, with the aggregates after them.
func (r records) grouped(keys, aggregates []field) records {
	places := make([]string, len(keys))
	for i := range keys {
		places[i] = fmt.Sprint(i + 1)
	}
	return records{r.from, slices.Concat(keys, aggregates)}.step(" GROUP BY " + strings.Join(places, ", "))
}

// query returns the fields under their own names, sorted by some of them.
func (r records) query(order []string) string {
	items, places := make([]string, len(r.fields)), make([]string, len(order))
	for i, f := range r.fields {
		items[i] = f.SQL + " AS " + formula.Name(f.name)
	}
	for i, name := range order {
		places[i] = fmt.Sprint(position(r.fields, name) + 1)
	}
	sql := "SELECT " + strings.Join(items, ", ") + " FROM " + r.from
	if len(order) > 0 {
		sql += " ORDER BY " + strings.Join(places, ", ")
	}
	return sql
}

// addColumn appends a column of the output.
func addColumn(columns []field, at *spec.Value, f field) []field {
	if position(columns, f.name) >= 0 || f.name == "" || strings.EqualFold(f.name, segmentColumn) {
		at.Fail("the name %q is empty or taken; names ignore case", f.name)
	}
	return append(columns, f)
}

// columnsOf returns those of a query, without running it.
func (j *Job) columnsOf(ctx context.Context, query string) ([]vector.Field, error) {
	script, err := j.session.Prepare(query)
	if err != nil {
		return nil, err
	}
	return j.session.Columns(ctx, script, 0)
}

// checked returns v once the engine has accepted it, so that a fault is blamed on its part of the specification.
func (j *Job) checked(ctx context.Context, r records, at *spec.Value, v formula.Value, err error) formula.Value {
	at.Check(err)
	_, err = j.columnsOf(ctx, j.withInput("SELECT "+v.SQL+" FROM "+r.from))
	at.Check(err)
	return v
}
