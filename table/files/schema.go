package files

import (
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/table/internal/logged"
	"github.com/lakesql/lakesql/vector"
)

const hiddenFileColumn = "_file"

// schema is a table's columns, and where their values come from.
type schema struct {
	columns []table.Column
	// fields are the first of columns: those that files or folders fill. The rest hold the file's URI.
	fields []vector.Field
	// partitionKeys has, for each of fields, the key of its partition folders, or "".
	partitionKeys []string
	// declared says that the user chose the fields, so that a file's may be wider. zone is for the times that have none.
	declared bool
	zone     *time.Location
	// snapshot is set if a log gives the fields. One more follows its columns, for a row's position.
	snapshot *logged.Snapshot
}

// shape places a file's columns in the table. Neighbouring files that are alike share one.
type shape struct {
	fields []vector.Field
	// positions has, for each of the schema's fields, its position among the file's, or -1.
	positions []int
}

func sameFields(a, b []vector.Field) bool { return vector.StructOf(a...).Equal(vector.StructOf(b...)) }

// mergeSchemas finds the columns of all the members that have a layout.
func mergeSchemas(members []member, listing *Listing) (*schema, error) {
	var fields, previous []vector.Field
	for i := range members {
		m := &members[i]
		if m.layout == nil || sameFields(m.layout.Columns(), previous) {
			continue
		}
		previous = m.layout.Columns()
		own := slices.Clone(previous)
		for j := range own {
			key := strings.ToLower(own[j].Name)
			if slices.ContainsFunc(listing.partitions, func(c partitionColumn) bool { return c.key == key }) {
				own[j].Type = vector.Type{} // it keeps its place, and gets the folders' type
			}
		}
		var conflict int
		if fields, conflict = coerce.WidenFields(fields, own); conflict >= 0 {
			return nil, conflictAmong(members[:i], m, own[conflict])
		}
	}
	s := &schema{fields: fields, partitionKeys: make([]string, len(fields))}
	for _, c := range listing.partitions {
		if i := vector.FindField(s.fields, c.name); i >= 0 {
			s.fields[i].Type, s.partitionKeys[i] = c.kind.Type(), c.key
		} else {
			s.fields = append(s.fields, vector.Field{Name: c.name, Type: c.kind.Type()})
			s.partitionKeys = append(s.partitionKeys, c.key)
		}
	}
	return s, s.nameColumns(&listing.options)
}

// nameColumns makes columns of the fields, and adds those for the file's name.
func (s *schema) nameColumns(o *options) error {
	for _, f := range s.fields {
		s.columns = append(s.columns, table.Column{Name: f.Name, Type: f.Type})
	}
	if name := o.fileNameColumn; name != "" {
		if vector.FindField(s.fields, name) >= 0 {
			return sqlerr.New(sqlerr.Invalid, "the files have a column %q already; give the option filename another name", name)
		}
		s.columns = append(s.columns, table.Column{Name: name, Type: vector.Varchar.Type()})
	}
	if !slices.ContainsFunc(s.columns, func(c table.Column) bool { return strings.EqualFold(c.Name, hiddenFileColumn) }) {
		s.columns = append(s.columns, table.Column{Name: hiddenFileColumn, Type: vector.Varchar.Type(), Hidden: true})
	}
	return nil
}

// conflictAmong names a file among others whose column disagrees with the field of m.
func conflictAmong(others []member, m *member, field vector.Field) error {
	var with *member
	var withType vector.Type
	for i := range others {
		other := &others[i]
		if other == m || other.layout == nil {
			continue
		}
		columns := other.layout.Columns()
		if at := vector.FindField(columns, field.Name); at >= 0 && !columns[at].Type.Equal(field.Type) {
			with, withType = other, columns[at].Type
			if _, ok := coerce.Widen(withType, field.Type); !ok {
				break
			}
		}
	}
	if with == nil {
		return sqlerr.New(sqlerr.SchemaConflict, "column %q, of type %s, does not fit the table", field.Name, field.Type).InFile(m.URI)
	}
	return sqlerr.New(sqlerr.SchemaConflict, "column %q is %s in %s but %s in %s", field.Name, withType, with.URI, field.Type, m.URI)
}

// shapeOf places a file's columns. It returns the position among them of one that does not fit, or -1.
func (s *schema) shapeOf(f *file, fields []vector.Field) (_ *shape, misfit int) {
	sh := &shape{fields, slices.Repeat([]int{-1}, len(s.fields))}
	for i, at := range coerce.MatchFields(fields, s.fields) {
		switch {
		case at >= 0 && s.partitionOf(f, at) != nil: // the folder's value wins
		case at < 0 || !coerce.Fits(fields[i].Type, s.fields[at].Type):
			return nil, i
		default:
			sh.positions[at] = i
		}
	}
	return sh, -1
}

// partitionOf returns the folder that gives a file its value for one of the schema's fields, or nil.
func (s *schema) partitionOf(f *file, field int) *partition {
	if key := s.partitionKeys[field]; key != "" {
		return findPartition(f.partitions, key)
	}
	return nil
}

// constant returns the value that a column has throughout a file, if its path or a log tells.
func (s *schema) constant(f *file, column int) (vector.Value, bool) {
	if column < 0 {
		return vector.Value{}, false
	} else if column >= len(s.fields) {
		return vector.StringValue(f.URI), true
	} else if f.logged != nil {
		value, ok := f.logged.Constants[column]
		return value, ok
	}
	p := s.partitionOf(f, column)
	if p == nil {
		return vector.Value{}, false
	}
	value, _ := s.valueOf(p, column) // checkPartitions has seen it
	return value, true
}

func (s *schema) valueOf(p *partition, field int) (vector.Value, *sqlerr.Error) {
	if s.declared {
		return p.declaredValue(s.fields[field].Type, s.zone)
	}
	return p.value(s.fields[field].Type.Kind)
}

// checkPartitions fails if a folder's value is not of its column's declared type.
func (s *schema) checkPartitions(f *file) error {
	for i := range s.fields {
		if p := s.partitionOf(f, i); p != nil {
			if _, err := s.valueOf(p, i); err != nil {
				return err.InFile(f.URI)
			}
		}
	}
	return nil
}
