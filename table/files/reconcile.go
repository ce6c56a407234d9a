package files

import (
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

// inference returns how much of each file is read to infer its columns. The limit is on the table as a whole.
func (l *Listing) inference() formats.Inference {
	var size int64
	for i := range l.files {
		size += l.files[i].Size
	}
	switch {
	case l.inferred != nil:
		return *l.inferred
	case l.options.declared != nil:
		return formats.InferSample
	case l.thorough:
		return formats.InferAll
	case size > formats.InferWholeBytes || l.brief:
		return formats.InferSample
	}
	return formats.InferDefault
}

// IsGuessed reports whether t is a table whose columns rest on a sample of its rows.
func IsGuessed(t table.Table) bool {
	if files, ok := t.(*fileTable); ok {
		return files.guessed
	}
	return t != nil && slices.ContainsFunc(t.Columns(), func(c table.Column) bool { return c.Guessed })
}

func (t *fileTable) reconciler(format *formats.Definition) (formats.Reconciler, error) {
	reader, err := t.inspector.reader(format)
	reconciler, _ := reader.(formats.Reconciler)
	return reconciler, err
}

// reconcile lets each format that infers its types choose them for all its files at once.
func (t *fileTable) reconcile(env formats.Env) error {
	present := t.inspector.present
	own := make([][]*member, len(present))
	for i := range t.members {
		if m := &t.members[i]; m.layout != nil {
			at := slices.IndexFunc(present, func(d *formats.Definition) bool { return d.Name == m.format.Name })
			inferred, ok := m.layout.(formats.InferredLayout)
			own[at], t.guessed = append(own[at], m), t.guessed || ok && inferred.Sampled()
		}
	}
	for i, format := range present {
		reconciler, err := t.reconciler(format)
		if err != nil {
			return err
		} else if reconciler == nil {
			continue
		}
		layouts := make([]formats.Layout, len(own[i]))
		for j, m := range own[i] {
			layouts[j] = m.layout
		}
		if layouts, err = reconciler.Reconcile(env, layouts, looseColumns(slices.Concat(slices.Concat(own[:i]...), slices.Concat(own[i+1:]...)))); err != nil {
			return err
		}
		for j, m := range own[i] {
			m.layout = layouts[j]
		}
	}
	return nil
}

// looseColumns merges the members' columns, and takes for text one on which they disagree.
func looseColumns(members []*member) (fields []vector.Field) {
	var previous []vector.Field
	for _, m := range members {
		columns := m.layout.Columns()
		if sameFields(columns, previous) {
			continue
		}
		previous = columns
		for i, at := range coerce.MatchFields(columns, fields) {
			if at < 0 {
				fields = append(fields, columns[i])
			} else if wider, ok := coerce.Widen(fields[at].Type, columns[i].Type); ok {
				fields[at].Type = wider
			} else {
				fields[at].Type = vector.Varchar.Type()
			}
		}
	}
	return fields
}

// reconcileLate makes the layout of a file past the sample agree, if it can, with the table's columns.
func (t *fileTable) reconcileLate(env formats.Env, c contents) (formats.Layout, error) {
	reconciler, err := t.reconciler(c.format)
	if reconciler == nil {
		return c.layout, err
	}
	layouts := []formats.Layout{c.layout}
	for i := range t.listing.inspected() {
		if m := &t.members[i]; m.layout != nil && m.format.Name == c.format.Name {
			layouts = append(layouts, m.layout)
		}
	}
	if layouts, err = reconciler.Reconcile(env, layouts, t.fields); err != nil {
		return nil, err
	}
	return layouts[0], nil
}

// typeEmptyColumns makes text of the inferred columns that are known to have no value.
// After a sample they keep the type of NULL, which any expression takes until a value turns up.
func (t *fileTable) typeEmptyColumns(env formats.Env) {
	infers := false
	for i := range t.members {
		_, ok := t.members[i].layout.(formats.InferredLayout)
		infers = infers || ok
	}
	if infers && len(t.fields) == 0 { // so that * has something to stand for
		env.Meter.Warn(t.members[0].URI + ": there is no record to take columns from")
		t.fields, t.partitionKeys = []vector.Field{{Name: "column0"}}, []string{""}
		t.columns = slices.Insert(t.columns, 0, table.Column{Name: t.fields[0].Name})
	}
	for i := 0; infers && !t.guessed && !t.listing.sampled && i < len(t.fields); i++ {
		if t.fields[i].Type.Kind == vector.Null {
			t.fields[i].Type, t.columns[i].Type = vector.Varchar.Type(), vector.Varchar.Type()
		}
	}
}
