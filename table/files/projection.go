package files

import (
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

// projection restates a request in the columns and types of the files of one shape.
type projection struct {
	schema  *schema
	request *formats.Request
	shape   *shape
	// fileColumns is what to read from the file.
	fileColumns []formats.Column
	// origins has one entry for each of the request's columns.
	origins []origin
	// direct says that the file's batches are the table's as they are.
	direct bool
}

// origin says where a requested column's values come from.
type origin struct {
	position  int // in fileColumns; -1 for a constant
	converter *coerce.Converter
	value     vector.Value
	constant  *vector.Vector // holds value; made when first needed
}

func (s *schema) project(req *formats.Request, sh *shape) *projection {
	p := &projection{schema: s, request: req, shape: sh, origins: make([]origin, len(req.Columns)), direct: true}
	for i, c := range req.Columns {
		o := &p.origins[i]
		o.position = -1
		if c.Index < 0 {
			o.position, c.Search = len(p.fileColumns), p.translateSearch(c.Search)
			p.fileColumns = append(p.fileColumns, c)
		} else if c.Index < len(s.fields) && sh.positions[c.Index] >= 0 {
			o.position, c.Index = len(p.fileColumns), sh.positions[c.Index]
			c.Type, o.converter = p.newConverter(i)
			p.fileColumns = append(p.fileColumns, c)
		}
		p.direct = p.direct && o.position >= 0 && o.converter == nil
	}
	return p
}

// newConverter returns what to read for one of the request's columns that the file has, and how to convert it.
func (p *projection) newConverter(column int) (vector.Type, *coerce.Converter) {
	c := &p.request.Columns[column]
	if c.Index < 0 {
		return c.Type, nil
	}
	return coerce.NewConverter(c.Type, p.schema.fields[c.Index].Type, p.shape.fields[p.shape.positions[c.Index]].Type, p.schema.zone)
}

// moveTo takes the constants of another file of the same shape.
func (p *projection) moveTo(f *file) {
	for i, c := range p.request.Columns {
		if o := &p.origins[i]; o.position < 0 {
			var known bool
			if o.value, known = p.schema.constant(f, c.Index); !known {
				o.value = p.schema.absent(c.Index, c.Type)
			}
			o.constant = nil
		}
	}
}

// repeated returns n rows of a constant.
func (o *origin) repeated(n int) *vector.Vector {
	if o.constant == nil {
		o.constant = vector.Constant(o.value, n)
	}
	o.constant.Len = n
	return o.constant
}

// translate returns a filter's columns and predicate in the file's terms, without Select.
func (p *projection) translate(f *formats.Filter) formats.Filter {
	if p.direct && !slices.ContainsFunc(f.Columns, func(c int) bool { return p.request.Columns[c].Type.IsNested() }) {
		return formats.Filter{Columns: f.Columns, Predicate: f.Predicate, Exact: f.Exact}
	}
	out := formats.Filter{Predicate: p.translatePredicate(f.Predicate), Exact: f.Exact}
	for _, c := range f.Columns {
		if position := p.origins[c].position; position >= 0 {
			out.Columns = append(out.Columns, position)
		}
	}
	return out
}

// translatePredicate settles the terms about constants, and about members that the file lacks.
func (p *projection) translatePredicate(e predicate.Expr) predicate.Expr {
	switch e.Op {
	case predicate.Unknown:
		return e
	case predicate.And, predicate.Or:
		args := make([]predicate.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = p.translatePredicate(arg)
		}
		return predicate.Expr{Op: e.Op, Args: args}
	}
	o := &p.origins[e.Column]
	stats := constantStats(o.value)
	if o.position >= 0 {
		if path, stored, ordered := p.storedPath(e.Column, e.Path); stored && !ordered {
			return predicate.Expr{}
		} else if stored {
			e.Column, e.Path = o.position, path
			return e
		}
		stats = predicate.Stats{AllNulls: true}
	}
	switch e.Prune(func(int, []string) predicate.Stats { return stats }) {
	case predicate.All:
		return predicate.Expr{Op: predicate.And}
	case predicate.None:
		return predicate.Expr{Op: predicate.Or}
	}
	return predicate.Expr{}
}

// storedPath spells a path of struct members as the file does, if the file has it.
// ordered says that the file's values there compare as they do once they are converted.
func (p *projection) storedPath(column int, path []string) (_ []string, stored, ordered bool) {
	index := p.request.Columns[column].Index
	if index < 0 {
		return nil, true, true
	}
	whole, own := p.schema.fields[index].Type, p.shape.fields[p.shape.positions[index]].Type
	path = slices.Clone(path)
	for i, name := range path {
		at := vector.FindField(whole.Fields, name)
		if at < 0 {
			return nil, false, false
		}
		place := coerce.MatchFields(whole.Fields, own.Fields)[at]
		if place < 0 {
			return nil, false, false
		}
		path[i], whole, own = own.Fields[place].Name, whole.Fields[at].Type, own.Fields[place].Type
	}
	return path, true, !p.schema.declared || coerce.KeepsOrder(own, whole)
}
