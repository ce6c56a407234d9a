// Package formula restates the expressions of Pinot, Groovy and Druid as SQL with the same meaning.
package formula

import (
	"strings"

	"github.com/lakesql/lakesql/vector"
)

// The types that expressions compute with.
var (
	Long    = vector.Int64.Type()
	Double  = vector.Double.Type()
	Text    = vector.Varchar.Type()
	Boolean = vector.Bool.Type()
	Instant = vector.TimestampTZ.Type()
)

// Value is an SQL expression that can be an operand as it stands.
type Value struct {
	SQL  string
	Type vector.Type
	// literal is the text of a constant string or number.
	literal *string
}

// Null has no type.
var Null = Value{SQL: "NULL"}

// Quote returns text as an SQL string.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Name returns a name as an SQL identifier, which is then never taken for a keyword.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// String returns a constant.
func String(text string) Value { return Value{SQL: Quote(text), Type: Text, literal: &text} }

// Make returns the value of a template in which $1 to $9 stand for args.
func Make(t vector.Type, template string, args ...Value) Value {
	var sql strings.Builder
	for i := 0; i < len(template); i++ {
		if template[i] == '$' && i+1 < len(template) && template[i+1] > '0' && template[i+1] <= '9' {
			i++
			sql.WriteString(args[template[i]-'1'].SQL)
		} else {
			sql.WriteByte(template[i])
		}
	}
	return Value{SQL: "(" + sql.String() + ")", Type: t}
}

// Join returns the values with a separator between them.
func Join(t vector.Type, separator string, values []Value) Value {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.SQL
	}
	return Value{SQL: "(" + strings.Join(parts, separator) + ")", Type: t}
}

// Call returns a call of an SQL function.
func Call(t vector.Type, name string, args ...Value) Value {
	return Value{SQL: name + Join(t, ", ", args).SQL, Type: t}
}

func (v Value) isTime() bool { return v.Type.IsTimestamp() || v.Type.Kind == vector.Date }

// As converts as the Java of both systems does: a fraction is cut off, and a time is its milliseconds. What does not convert is an error.
func (v Value) As(t vector.Type) Value { return v.convert(t, "CAST") }

// TryAs is As, with NULL for what does not convert.
func (v Value) TryAs(t vector.Type) Value { return v.convert(t, "TRY_CAST") }

func (v Value) convert(t vector.Type, cast string) Value {
	to := func(t vector.Type, v Value) Value {
		return Value{SQL: cast + "(" + v.SQL + " AS " + t.String() + ")", Type: t}
	}
	switch from := v.Type; {
	case from.Equal(t):
		return v
	case t.Kind == vector.JSON && from.Kind != vector.Varchar:
		return Call(t, "to_json", v)
	case from.Kind == vector.JSON && !t.IsNested():
		return Make(Text, "$1 ->> '$'", v).convert(t, cast)
	case from.IsNested() && t.Kind == vector.Varchar:
		return to(t, Call(vector.JSON.Type(), "to_json", v))
	case from.IsNested() && !t.IsNested():
		return v.convert(Text, cast).convert(t, cast)
	case v.isTime() && t.IsNumeric():
		return Call(Long, "epoch_ms", to(Instant, v)).convert(t, cast)
	case from.IsNumeric() && t.IsTimestamp():
		return to(t, Call(vector.Timestamp.Type(), "make_timestamp_ms", v.convert(Long, cast)))
	case from.Kind == vector.Varchar && t.IsInteger():
		return to(vector.DecimalOf(vector.MaxDecimal, 18), v).convert(t, cast)
	case from.IsNumeric() && !from.IsInteger() && t.IsInteger():
		return to(t, Call(from, "trunc", v))
	}
	return to(t, v)
}

// number returns v as a number, exact if it can be.
func (l *language) number(v Value) Value {
	switch {
	case v.Type.IsInteger() && v.Type.Class() == vector.WideClass:
		return v
	case v.Type.IsInteger() || v.Type.Kind == vector.Bool || v.Type.Kind == vector.Null || v.isTime():
		return v.As(Long)
	}
	return l.convert(v, Double)
}

// alike returns the values in one type.
func (l *language) alike(values ...Value) []Value {
	var common vector.Type
	for _, v := range values {
		switch isNumber := func(t vector.Type) bool { return t.IsNumeric() || t.Kind == vector.Bool }; {
		case v.Type.Kind == vector.Null || v.Type.Equal(common):
		case common.Kind == vector.Null:
			common = v.Type
		case !isNumber(common) || !isNumber(v.Type):
			common = Text
		case l.number(v).Type.IsInteger() && l.number(Value{Type: common}).Type.IsInteger():
			common = Long
		default:
			common = Double
		}
	}
	converted := make([]Value, len(values))
	for i, v := range values {
		converted[i] = l.convert(v, common)
	}
	return converted
}

// comparable returns two values in types that compare. Text that meets a number is read as one, without rounding a long integer.
func (l *language) comparable(a, b Value) (Value, Value) {
	isText := func(v Value) bool { return v.Type.Kind == vector.Varchar || v.Type.Kind == vector.JSON }
	switch {
	case a.Type.Kind == vector.Null || b.Type.Kind == vector.Null || a.Type.Equal(b.Type) && !isText(a):
		return a, b
	case isText(a) && !isText(b):
		b, a = l.comparable(b, a)
		return a, b
	case !isText(b):
		return l.number(a), l.number(b)
	case a.Type.IsInteger():
		return a, l.convert(b, vector.DecimalOf(vector.MaxDecimal, 18))
	case a.Type.IsNumeric() || a.isTime():
		return a, l.convert(b, a.Type)
	}
	return a.As(Text), b.As(Text)
}
