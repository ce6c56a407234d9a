package engine

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// A session's variables are outside the memory budget, so they have bounds of their own.
const (
	maxVariables     = 1000
	maxVariableBytes = 1 << 20
)

// set makes all of the assignments, each of which sees those before it, or none.
func (st *statement) set(items ...*ast.Set) error {
	variables := map[string]any{}
	maps.Copy(variables, st.settings.variables)
	st.settings.variables = variables
	for _, item := range items {
		if err := st.assign(item); err != nil {
			return sqlerr.From(err, sqlerr.Invalid).At(item.Offset())
		}
	}
	var bytes int
	for name, value := range variables {
		bytes += len(appendValue([]byte(name), cellValue(value)))
	}
	if len(variables) > maxVariables || bytes > maxVariableBytes {
		return sqlerr.New(sqlerr.Limit, "a connection's variables are past the limit of %d, or of %d MiB in all", maxVariables, maxVariableBytes>>20)
	}
	st.session.settings = st.settings
	return nil
}

func (st *statement) valueOf(e ast.Expr) (vector.Value, error) {
	result, err := st.collect(&ast.Query{Body: &ast.Select{Items: []ast.SelectItem{{Expr: e}}}})
	if err != nil {
		return vector.Value{}, err
	} else if len(result.batches) != 1 || result.batches[0].Len != 1 {
		return vector.Value{}, sqlerr.New(sqlerr.Invalid, "one value is wanted here").At(e.Offset())
	}
	return result.batches[0].Columns[0].Value(0), nil
}

func (st *statement) assign(set *ast.Set) (err error) {
	name, s := set.Name, &st.settings
	if synonym, ok := variableSynonyms[name]; ok {
		name = synonym
	}
	switch {
	case set.User, sessionOptions[name] != nil, timeoutVariables[name] != 0, settableVariables[name] != nil:
	case isOption(name):
		return sqlerr.New(sqlerr.Invalid, "the option %s is shared by all connections; give it in the DSN", name)
	case fixedVariables[name] != nil:
		return sqlerr.New(sqlerr.Invalid, "the variable %s cannot be set", name)
	case st.script.dialect == ast.MySQL:
		return sqlerr.New(sqlerr.UnknownVariable, "unknown system variable %q%s", name, suggest.Hint(name, variableNames()))
	default:
		return unknownOption(name)
	}
	var value vector.Value
	if set.Value != nil {
		if value, err = st.valueOf(set.Value); err != nil {
			return err
		}
	}
	switch text := value.String(); {
	case set.User:
		s.variables["@"+set.Name] = value
	case settableVariables[name] != nil && set.Value == nil:
		delete(s.variables, name)
	case settableVariables[name] != nil:
		s.variables[name], err = variableValue(name, value)
	case timeoutVariables[name] != 0 && set.Value == nil:
		s.timeout = st.session.defaults.timeout
	case timeoutVariables[name] != 0:
		count, failure := strconv.ParseFloat(text, 64)
		if s.timeout = time.Duration(min(count*float64(timeoutVariables[name]), 1<<62)); failure != nil || !(count >= 0) {
			err = errors.New("a number that is not negative")
		}
	case set.Value == nil || name == "time_zone" && strings.EqualFold(text, "system"):
		err = sessionOptions[name](s, st.session.defaults.spelled(name))
	default:
		err = sessionOptions[name](s, text)
	}
	if err != nil {
		return badOption(name, err)
	} else if !s.noCache && st.engine.cache == nil {
		return sqlerr.New(sqlerr.Invalid, "the DSN has cache=off, so there is no cache to turn on")
	}
	return nil
}

// lexicalModes would change how a text is read. To accept and ignore one would make a client's quoting wrong.
var lexicalModes = []string{"ANSI", "ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "PIPES_AS_CONCAT", "HIGH_NOT_PRECEDENCE", "ORACLE", "POSTGRESQL", "MSSQL"}

// variableValue converts a value to the type of a settable variable, or says what that takes.
func variableValue(name string, value vector.Value) (any, error) {
	text := value.String()
	switch settableVariables[name].(type) {
	case bool:
		var on bool
		err := parseSwitch(&on, text, true)
		return on, err
	case int:
		count, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return nil, errors.New("a whole number that is not negative")
		}
		return int64(min(count, noSelectLimit)), nil
	}
	isUTF8 := slices.Contains([]string{"utf8", "utf8mb3", "utf8mb4", "ascii", "binary"}, charsetOf(strings.ToLower(text)))
	switch {
	case value.Null && name == "character_set_results":
		return nil, nil
	case value.Null:
		return nil, errors.New("text")
	case !isUTF8 && (strings.HasPrefix(name, "character_set") || strings.HasPrefix(name, "collation")):
		return nil, errors.New("utf8mb4, since all text is UTF-8")
	case name == "sql_mode":
		var modes []string
		for mode := range strings.SplitSeq(strings.ToUpper(text), ",") {
			if mode = strings.TrimSpace(mode); slices.Contains(lexicalModes, mode) {
				return nil, errors.New("no mode that changes how text is read, such as " + mode + "; SET dialect = 'standard' gives standard SQL")
			} else if mode != "" && !slices.Contains(modes, mode) {
				modes = append(modes, mode)
			}
		}
		return strings.Join(modes, ","), nil
	}
	return text, nil
}

// selectLimit returns the most rows that a query without a LIMIT may give.
func (s *settings) selectLimit() int64 {
	if limit, ok := s.variables["sql_select_limit"]; ok {
		return limit.(int64)
	}
	return noSelectLimit
}

func (s *settings) limited(q *ast.Query) *ast.Query {
	if q.Limit != nil || s.selectLimit() == noSelectLimit {
		return q
	}
	limited := *q
	limited.Limit = &ast.Literal{Pos: q.Pos, Kind: ast.NumberLiteral, Text: strconv.FormatInt(s.selectLimit(), 10)}
	return &limited
}

func (s *settings) autocommit() bool { return s.variables["autocommit"] != false }
