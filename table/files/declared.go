package files

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

// declare makes columns the table's. No file will be opened to try the formats' options, so it checks them here.
func (o *options) declare(columns []vector.Field) error {
	if len(columns) == 0 {
		return nil
	}
	for _, name := range []string{"columns", "types", "column_types", "dtypes", "names", "column_names"} {
		if _, given := o.forFormats[name]; given {
			return sqlerr.New(sqlerr.Invalid, "the option %s cannot be used where the table's columns are declared", name)
		}
	}
	if o.partitionTypes != nil || o.sampleRecords != nil {
		return sqlerr.New(sqlerr.Invalid, "the options hive_types and sample_records cannot be used where the table's columns are declared")
	}
	o.declared = columns
	o.id = string(appendText(appendText([]byte(o.id), "declared"), vector.StructOf(columns...).String()))
	if o.format != nil {
		if _, err := o.format.New(o.forFormats); err != nil {
			return sqlerr.From(err, sqlerr.Invalid)
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(o.forFormats)) {
		takes := func(d formats.Definition) bool {
			_, err := d.New(formats.Options{name: o.forFormats[name]})
			return err == nil
		}
		if !slices.ContainsFunc(formats.Registered(), takes) {
			return sqlerr.New(sqlerr.Invalid, "no format takes the option %q with this value; with the option format, the error says more", name)
		}
	}
	return nil
}

// folderKind returns the kind that a folder's text is read as on its way to a declared type.
// It is Null for the types whose values have too many spellings for a hint to judge the text.
func folderKind(t vector.Type) vector.Kind {
	switch {
	case t.IsInteger() && t.Class() == vector.IntClass:
		return vector.Int64
	case t.Kind == vector.Varchar, t.Kind == vector.Date, t.Kind == vector.Timestamp && !t.Nanos:
		return t.Kind
	}
	return vector.Null
}

// usableHints leaves out those about undeclared names, which belong to another table even if a folder has them.
func (o *options) usableHints(hints []Hint) []Hint {
	if o.declared == nil {
		return hints
	}
	return slices.DeleteFunc(slices.Clone(hints), func(h Hint) bool {
		at := vector.FindField(o.declared, h.Column)
		return at < 0 || folderKind(o.declared[at].Type) == vector.Null && !strings.EqualFold(h.Column, o.timeColumn)
	})
}

// declaredValue returns the partition's value in a type of any kind.
func (p *partition) declaredValue(to vector.Type, zone *time.Location) (vector.Value, *sqlerr.Error) {
	if p.null || p.text == spelledNull && to.Kind != vector.Varchar {
		return vector.NullValue(to), nil
	}
	v, ok := vector.StringValue(p.text), true
	if kind := folderKind(to); kind != vector.Null {
		var err *sqlerr.Error
		v, err = p.value(kind)
		ok = err == nil
	}
	if ok && !v.Type.Equal(to) {
		v, ok = coerce.Exactly(v, to, zone)
	}
	if !ok {
		return v, sqlerr.New(sqlerr.Conversion, "the value %q of partition %q is no %s", p.text, p.name, to)
	}
	return v, nil
}

// takeDeclared gives the table its declared columns. Each file is opened only if it is scanned.
func (t *fileTable) takeDeclared() error {
	l := t.listing
	t.schema = &schema{fields: l.options.declared, declared: true, zone: l.zone}
	for _, f := range t.fields {
		key := strings.ToLower(f.Name)
		if !slices.ContainsFunc(l.partitions, func(c partitionColumn) bool { return c.key == key }) {
			key = ""
		}
		t.partitionKeys = append(t.partitionKeys, key)
	}
	for i := range t.members {
		m := &t.members[i]
		m.deferred, t.remote = i < l.inspected(), t.remote || m.store.Remote()
		if i == 0 || !slices.Equal(m.partitions, t.members[i-1].partitions) {
			if err := t.checkPartitions(m.file); err != nil {
				return err
			}
		}
	}
	t.rows = t.estimateRows()
	return t.nameColumns(&l.options)
}

// hasStatistics tells from a file's name alone whether its format states types, as those with statistics do.
func (t *fileTable) hasStatistics(f *file) bool {
	format := t.listing.options.format
	if format == nil {
		format, _ = formatByName(f.URI)
	}
	if format == nil || format.Certainty != formats.ByMagic {
		return false
	}
	reconciler, _ := t.reconciler(format) // a scan reports the error
	return reconciler == nil
}

// inspectDeclared reads the layout of a file whose format is known, and places its columns among the declared ones.
func (t *fileTable) inspectDeclared(ctx context.Context, env formats.Env, f *file, format *formats.Definition) (c contents, err error) {
	c.format = format
	reconciler, err := t.reconciler(format)
	if err != nil {
		return c, err
	}
	var stored []vector.Field
	for i, field := range t.fields {
		if t.partitionOf(f, i) == nil {
			stored = append(stored, field)
		}
	}
	if reconciler == nil || len(stored) == 0 || format.Certainty == formats.LastResort { // plain lines have no types to choose
		c.layout, err = t.inspector.layout(ctx, env, f, format)
	} else {
		c.layout, err = t.inspector.layoutAs(ctx, env, f, format, stored)
	}
	if err == nil && f.logged != nil {
		c.layout, err = t.mapped(f, c.layout)
	}
	if err != nil {
		return c, err
	}
	if reconciler != nil {
		layouts, err := reconciler.Reconcile(env, []formats.Layout{c.layout}, nil) // for its warnings
		if err != nil {
			return c, inFile(err, f)
		}
		c.layout = layouts[0]
	}
	own := c.layout.Columns()
	c.shape = &shape{own, coerce.MatchFields(t.fields, own)}
	for i, at := range c.shape.positions {
		if t.partitionOf(f, i) != nil {
			c.shape.positions[i] = -1
		} else if at >= 0 && !coerce.MayBecome(own[at].Type, t.fields[i].Type) {
			return c, sqlerr.New(sqlerr.SchemaConflict, "column %q is declared as %s, and the file has it as %s", t.fields[i].Name, t.fields[i].Type, own[at].Type).InFile(f.URI)
		}
	}
	if previous := t.lastShape.Load(); previous != nil && sameFields(previous.fields, own) && slices.Equal(previous.positions, c.shape.positions) {
		c.shape = previous // so that scanners keep their plan
	}
	t.lastShape.Store(c.shape)
	return c, nil
}

// byPosition are the formats whose option columns goes by position, or fails, unless a file has every name.
var byPosition = []string{"csv", "tsv", "regex"}

// madeUpName is what such a format calls a field that has no name.
var madeUpName = regexp.MustCompile(`^column\d+$`)

// layoutAs has a format that would infer its types read the given columns instead: those that the file names, or all if it names none.
func (n *inspector) layoutAs(ctx context.Context, env formats.Env, f *file, format *formats.Definition, columns []vector.Field) (formats.Layout, error) {
	if slices.Contains(byPosition, format.Name) {
		found, err := n.layout(ctx, env, f, format)
		if err != nil {
			return nil, err
		}
		named := slices.DeleteFunc(slices.Clone(columns), func(c vector.Field) bool { return vector.FindField(found.Columns(), c.Name) < 0 })
		if slices.ContainsFunc(named, func(c vector.Field) bool { return !madeUpName.MatchString(c.Name) }) {
			columns = named
		}
	}
	declaration := vector.Value{Type: vector.StructOf(columns...)}
	return cached(env, f, "files.declared", format.Name+" "+n.options.id+declaration.Type.String(), func() (formats.Layout, int64, error) {
		for _, c := range columns {
			declaration.Items = append(declaration.Items, vector.NullValue(c.Type))
		}
		options := formats.Options{"columns": declaration}
		maps.Copy(options, n.optionsOf(format))
		reader, err := format.New(options)
		if err != nil {
			return nil, 0, inFile(err, f)
		}
		env.Inference = n.inference
		return inspectWith(ctx, env, f, reader)
	})
}
