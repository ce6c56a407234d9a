package function

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
)

// Doc is a function's entry in the reference.
type Doc struct {
	Name      string
	Aliases   []string
	Category  string
	Signature string
	Summary   string
	Example   string // a SQL expression
	Result    string // the example's value as text, in UTC
}

type definition struct {
	Doc
	overloads []overload
}

type registry struct {
	byName   map[string]*definition
	ordered  []*definition
	category string // of what is being added
}

// functions is built on first use, so that importing the package costs nothing.
var functions = sync.OnceValue(newRegistry)

func newRegistry() *registry {
	const mysqlNames, mysqlMeanings = "More of MySQL's functions", "What MySQL's dialect calls"
	r := &registry{byName: make(map[string]*definition, 512)}
	for _, family := range []struct {
		category string
		add      func(*registry)
	}{
		{"Operators", addArithmetic},
		{"Operators", addBits},
		{"Numbers", addMath},
		{"Text", addText},
		{"Text", addFormatting},
		{"Text", addSimilarity},
		{"Patterns", addMatching},
		{"Patterns", addRegexps},
		{"Patterns", addRegexpPosition},
		{"Encodings and digests", addEncodings},
		{"Dates and times", addDateParts},
		{"Dates and times", addDateMath},
		{"Dates and times", addDateBuilders},
		{"Dates and times", addDateText},
		{"Lists", addLists},
		{"Lists", addListSets},
		{"Lists", addListSummaries},
		{"Structs and maps", addStructs},
		{"Structs and maps", addMaps},
		{"JSON", addJSON},
		{"General", addGeneral},
		{mysqlNames, addMySQL},
		{mysqlNames, addMySQLTextNames},
		{mysqlNames, addMySQLDateNames},
		{mysqlNames, addMySQLTimeNames},
		{mysqlNames, addMySQLJSONNames},
		{mysqlMeanings, addMySQLConversions},
		{mysqlMeanings, addMySQLNumbers},
		{mysqlMeanings, addMySQLText},
		{mysqlMeanings, addMySQLRegexps},
		{mysqlMeanings, addMySQLDates},
		{mysqlMeanings, addMySQLTimes},
		{mysqlMeanings, addMySQLJSON},
	} {
		r.category = family.category
		family.add(r)
	}
	return r
}

// add defines a function. names is its main name and then its aliases, with
// spaces between. A signature that starts with "(" follows the main name, and
// only a function whose signature shows "=>" takes named arguments.
func (r *registry) add(names, signature, summary, example, result string, overloads ...overload) {
	all := strings.Fields(names)
	if signature[0] == '(' {
		signature = all[0] + signature
	}
	d := &definition{Doc{all[0], all[1:], r.category, signature, summary, example, result}, overloads}
	r.ordered = append(r.ordered, d)
	for _, name := range all {
		r.byName[name] = d
	}
}

// Exists reports whether a scalar function or operator has the given lower-case name.
func Exists(name string) bool { return functions().byName[name] != nil }

// Names returns every name and alias, sorted.
func Names() []string { return slices.Sorted(maps.Keys(functions().byName)) }

// Docs returns an entry for each function, grouped by category.
func Docs() []Doc {
	docs := make([]Doc, len(functions().ordered))
	for i, d := range functions().ordered {
		docs[i] = d.Doc
	}
	return docs
}

// Bind chooses the form of the function with the given lower-case name that suits args.
func Bind(name string, args []Arg, s *Settings) (*Scalar, error) {
	d := functions().byName[name]
	if d == nil {
		return nil, sqlerr.New(sqlerr.UnknownFunction, "there is no function %q%s", name, suggest.Hint(name, Names()))
	}
	for _, a := range args {
		if a.Name != "" && !strings.Contains(d.Signature, "=>") {
			return nil, sqlerr.New(sqlerr.Invalid, "%s has no argument named %q; its form is %s", name, a.Name, d.Signature)
		}
	}
	for _, coerce := range [...]bool{false, true} {
		c := &call{name: d.Name, args: args, Settings: s, coerceStrings: coerce}
		bound, err := c.first(d.overloads...)
		if err != nil {
			return nil, err
		}
		if bound != nil {
			if bound.Name == "" {
				bound.Name = d.Name
			}
			bound.Origin = func() any { return &Binding{Name: name, Args: args} }
			return bound, nil
		}
	}
	types := make([]string, len(args))
	for i, a := range args {
		types[i] = a.Type.String()
	}
	return nil, sqlerr.New(sqlerr.TypeMismatch, "%s does not take (%s); its form is %s, and a CAST may be needed",
		name, strings.Join(types, ", "), d.Signature)
}
