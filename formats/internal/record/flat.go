package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/scalar"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// surveyRows is the size of inference's batches. They are small since most files are.
const surveyRows = 128

// Syntax is how a file of flat records is cut into fields.
type Syntax interface {
	// NewParser returns a parser that fills the grid.
	NewParser(env formats.Env, f *File, g *Grid) Parser
	// Decoder returns a decoder that lacks only its Reading, Rules and Zone.
	Decoder() scalar.Decoder
}

// Flat is the Layout of records that are a row of fields, each of them text.
type Flat struct {
	*File
	Syntax Syntax
	// Width is the number of fields in a record, and Delimiter the byte between them, if there is one.
	Width     int
	Delimiter byte
	// Fields has the field that each column reads, and Names the column's name.
	Fields []int
	Names  []string

	options  *Options
	rules    *scalar.Rules
	evidence []scalar.Evidence
	readings []scalar.Reading
	columns  []vector.Field
}

// Infer surveys the file and gives the columns their types.
func (l *Flat) Infer(env formats.Env, p *Probe, o *Options, rules *scalar.Rules) error {
	if l.Width > MaxColumns {
		return sqlerr.New(sqlerr.Limit, "the file has %d columns, and the limit is %d", l.Width, MaxColumns)
	}
	for _, f := range slices.Concat(o.Columns, o.Types) {
		if f.Type.IsNested() {
			return sqlerr.New(sqlerr.Unsupported, "column %q cannot be read as %s; read it as VARCHAR or JSON, and cast that", f.Name, f.Type)
		}
	}
	l.File, l.options, l.rules, l.evidence = p.File, o, rules, make([]scalar.Evidence, len(l.Names))
	var grid Grid
	account := Account{Memory: env.Meter.Memory}
	defer account.Release()
	if err := grid.init(&account, surveyRows, l.Width, l.Fields); err != nil {
		return err
	}
	parser := l.Syntax.NewParser(env, nil, &grid)
	parser.Begin(true)
	err := p.Survey(parser, o.SkipBad, func(w *Window, b *Batch) {
		for i := 0; o.Columns == nil && i < len(l.Fields); i++ {
			l.evidence[i].ObserveCells(rules, w.Data, grid.field(l.Fields[i], b))
		}
	})
	if err != nil && !IsUnreadable(err) { // the columns are known, so sample() can show what is wrong
		return err
	}
	l.resolve()
	return nil
}

// DropLastIfEmpty drops the last column if it is known to have no value.
func (l *Flat) DropLastIfEmpty() {
	if last := len(l.Names) - 1; last > 0 && !l.sampled && l.rows > 0 && l.evidence[last].IsEmpty() && !l.IsDeclared(last) {
		l.Fields, l.Names, l.evidence = l.Fields[:last], l.Names[:last], l.evidence[:last]
		l.resolve()
	}
}

func (l *Flat) resolve() {
	resolver := scalar.NewResolver(l.rules, l.Delimiter, l.evidence)
	readings := make([]scalar.Reading, len(l.Names))
	for i := range readings {
		readings[i] = resolver.Resolve(l.evidence[i])
	}
	for i, f := range l.options.Columns {
		readings[i] = l.rules.Declare(f.Type, scalar.Plain(f.Type))
	}
	for _, f := range l.options.Types {
		if i := slices.IndexFunc(l.Names, func(name string) bool { return strings.EqualFold(name, f.Name) }); i >= 0 {
			readings[i] = l.rules.Declare(f.Type, readings[i])
		}
	}
	l.setReadings(readings)
}

func (l *Flat) setReadings(readings []scalar.Reading) {
	l.readings, l.columns = readings, make([]vector.Field, len(readings))
	for i := range readings {
		l.columns[i] = vector.Field{Name: l.Names[i], Type: readings[i].Type}
	}
}

// Columns returns the columns.
func (l *Flat) Columns() []vector.Field { return l.columns }

// IsDeclared reports whether the user chose a column's type.
func (l *Flat) IsDeclared(column int) bool { return l.readings[column].Declared }

// MemorySize approximates the bytes that the layout occupies.
func (l *Flat) MemorySize() int64 { return l.Size() + 256*int64(len(l.Names)) }

// NewParser returns a parser of the plan's columns.
func (l *Flat) NewParser(plan Plan) (Parser, error) {
	chosen := make([]int, len(plan.Columns))
	for i, c := range plan.Columns {
		chosen[i] = l.Fields[c.Index]
	}
	g := &Grid{columns: make([]gridColumn, len(chosen))}
	rows := vector.BatchSize
	if !l.sampled {
		rows = int(min(l.rows, vector.BatchSize))
	}
	if err := g.init(plan.Account, rows, l.Width, chosen); err != nil {
		return nil, err
	}
	for i, c := range plan.Columns {
		g.columns[i] = gridColumn{name: l.Names[c.Index], place: g.Places[chosen[i]], decoder: l.Syntax.Decoder()}
		d := &g.columns[i].decoder
		d.Reading, d.Rules, d.Zone = l.readings[c.Index], l.rules, plan.Env.Zone
	}
	return l.Syntax.NewParser(plan.Env, l.File, g), nil
}

// sharedColumn is what all of a table's files say about one name.
type sharedColumn struct {
	name     string
	evidence scalar.Evidence
	reading  scalar.Reading
	// own is the type that the files with values came to by themselves, unless they differ or are in doubt.
	own    vector.Type
	differ bool
}

// ReconcileFlat is formats.Reconciler.Reconcile for layouts that are Flat.
func ReconcileFlat(env formats.Env, layouts []formats.Layout, others []vector.Field) ([]formats.Layout, error) {
	first := layouts[0].(*Flat)
	shared, places := shareColumns(layouts)
	if err := checkTypes(first.options.Types, shared, others); err != nil {
		return nil, err
	}
	evidence := make([]scalar.Evidence, len(shared))
	for i := range shared {
		evidence[i] = shared[i].evidence
	}
	resolver := scalar.NewResolver(first.rules, first.Delimiter, evidence)
	for i := range shared {
		c := &shared[i]
		if c.reading = resolver.Resolve(c.evidence); NeedsText(c.name, c.reading.Type, others) {
			c.reading, c.differ = scalar.Plain(vector.Varchar.Type()), true
		}
	}
	reconciled := make([]formats.Layout, len(layouts))
	var doubts []string
	for n, layout := range layouts {
		l := *layout.(*Flat)
		readings := slices.Clone(l.readings)
		for i, place := range places[n] {
			switch c := &shared[place]; {
			case readings[i].Declared:
			case l.ofMessages || c.differ || c.own.Kind == vector.Null || c.reading.Type.Kind != vector.Varchar:
				readings[i] = c.reading
			} // otherwise the files spell one type in different ways
			if doubt := readings[i].Doubt; doubt != "" && !slices.Contains(doubts, l.Names[i]+doubt) {
				doubts = append(doubts, l.Names[i]+doubt)
				env.Meter.Warn(fmt.Sprintf("%s: column %q %s", l.URI, l.Names[i], doubt))
			}
		}
		l.setReadings(readings)
		l.Warn(env)
		reconciled[n] = &l
	}
	return reconciled, nil
}

// shareColumns merges the layouts' columns by name, and returns where each went.
func shareColumns(layouts []formats.Layout) (shared []sharedColumn, places [][]int) {
	byName := map[string]int{}
	places = make([][]int, len(layouts))
	for n, layout := range layouts {
		l := layout.(*Flat)
		if n > 0 && slices.Equal(l.Names, layouts[n-1].(*Flat).Names) {
			places[n] = places[n-1]
		} else {
			for _, name := range l.Names {
				place, known := byName[strings.ToLower(name)]
				if !known {
					place, shared = len(shared), append(shared, sharedColumn{name: name})
					byName[strings.ToLower(name)] = place
				}
				places[n] = append(places[n], place)
			}
		}
		for i, place := range places[n] {
			c, t := &shared[place], l.readings[i].Type
			if c.evidence.Merge(l.evidence[i]); t.Kind != vector.Null {
				c.differ = c.differ || t.Kind == vector.Varchar || c.own.Kind != vector.Null && !c.own.Equal(t)
				c.own = t
			}
		}
	}
	return shared, places
}

func checkTypes(types []vector.Field, shared []sharedColumn, others []vector.Field) error {
	if len(types) == 0 {
		return nil
	}
	var names []string
	for i := range shared {
		names = append(names, shared[i].name)
	}
	for _, f := range types {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, f.Name) }) && vector.FindField(others, f.Name) < 0 {
			return sqlerr.New(sqlerr.Invalid, "the option types names the column %q, which no file has%s", f.Name, suggest.Hint(f.Name, names))
		}
	}
	return nil
}

// NeedsText reports whether a column has to be text in order to go with that of the same name in other formats.
func NeedsText(name string, t vector.Type, others []vector.Field) bool {
	at := vector.FindField(others, name)
	if at < 0 || t.Kind == vector.Null || t.Kind == others[at].Type.Kind {
		return false
	}
	return others[at].Type.Kind == vector.Varchar || others[at].Type.Kind == vector.JSON
}
