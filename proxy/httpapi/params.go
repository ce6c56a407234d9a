package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// parameter has a type by OpenSearch's name or by SQL's, or else that of its JSON value. One without a name is bound by its place.
type parameter struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value any    `json:"value"`
}

// fieldKinds has OpenSearch's names that SQL lacks, or reads otherwise.
var fieldKinds = map[string]vector.Kind{
	"byte": vector.Int8, "short": vector.Int16, "long": vector.Int64, "unsigned_long": vector.Uint64, "half_float": vector.Float,
	"scaled_float": vector.Double, "keyword": vector.Varchar, "constant_keyword": vector.Varchar, "wildcard": vector.Varchar,
	"match_only_text": vector.Varchar, "ip": vector.Varchar, "object": vector.JSON, "flat_object": vector.JSON, "null": vector.Null,
}

func typeNamed(name string) (vector.Type, error) {
	if kind, ok := fieldKinds[strings.ToLower(name)]; ok {
		return kind.Type(), nil
	} else if t, err := planner.ParseType(name); err == nil {
		return t, nil
	}
	return vector.Type{}, sqlerr.New(sqlerr.Unsupported, "the type %.200q is not supported", name)
}

func bindParameters(names []string, given []parameter) ([]vector.Value, error) {
	if len(given) != len(names) {
		return nil, sqlerr.New(sqlerr.Invalid, "the query has %d parameters, but the request has %d", len(names), len(given))
	}
	values, bound := make([]vector.Value, len(names)), make([]bool, len(names))
	for i, p := range given {
		at := i
		if p.Name != "" {
			at = slices.Index(names, p.Name)
		}
		if at < 0 || bound[at] {
			return nil, sqlerr.New(sqlerr.Invalid, "parameter %d: the query has no parameter :%s that lacks a value", i+1, p.Name)
		}
		value, err := p.value()
		if err != nil {
			return nil, sqlerr.New(sqlerr.Invalid, "parameter %d: %s", i+1, sqlerr.From(err, sqlerr.Invalid).Message)
		}
		values[at], bound[at] = value, true
	}
	return values, nil
}

func (p parameter) value() (v vector.Value, err error) {
	switch given := p.Value.(type) {
	case nil:
		v.Null = true
	case bool:
		v = vector.BoolValue(given)
	case string:
		v = vector.StringValue(given)
	case json.Number:
		if v, err = numberValue(given); err != nil {
			return v, err
		}
	default:
		return v, errors.New("the value must be a string, a number, a boolean or null")
	}
	if p.Type == "" {
		return v, nil
	}
	t, err := typeNamed(p.Type)
	if err != nil || v.Null {
		return vector.NullValue(t), err
	} else if _, isNumber := p.Value.(json.Number); isNumber && t.IsInteger() && v.Type.IsFloat() && v.Float != float64(int64(v.Float)) && v.Float < 1<<53 && v.Float > -1<<53 {
		return v, fmt.Errorf("%v is no whole number", p.Value)
	} else if isNumber {
		v = vector.StringValue(fmt.Sprint(p.Value)) // so that every digit reaches a decimal
	}
	return function.CastValue(v, t, &function.Settings{Zone: time.UTC})
}

func numberValue(n json.Number) (vector.Value, error) {
	if whole, err := n.Int64(); err == nil {
		return vector.IntValue(whole), nil
	} else if whole, err := strconv.ParseUint(n.String(), 10, 64); err == nil {
		return vector.Value{Type: vector.Uint64.Type(), Wide: vector.Int128{Lo: whole}}, nil
	}
	f, err := n.Float64()
	return vector.DoubleValue(f), err
}
