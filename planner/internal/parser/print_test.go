package parser

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/vector"
)

// shape prints a tree. What it has no short form for it prints by reflection,
// leaving out zero fields, so no field can be set or dropped unseen.
func shape(node any) string {
	switch n := node.(type) {
	case *ast.Literal:
		switch n.Kind {
		case ast.NullLiteral:
			return "null"
		case ast.StringLiteral:
			return "'" + n.Text + "'"
		case ast.BlobLiteral:
			return fmt.Sprintf("x'%x'", n.Text)
		}
		return n.Text
	case *ast.Name:
		return strings.Join(n.Parts, "·")
	case *ast.Param:
		return fmt.Sprintf("$%d%s", n.Index, n.Name)
	case *ast.Call:
		return n.Name + "(" + shapes(n.Args...) + ")" + fields(n, "Name", "Args")
	case *ast.Logical:
		return map[bool]string{false: "and(", true: "or("}[n.Or] + shapes(n.Args...) + ")"
	case *ast.Not:
		return "not(" + shape(n.Operand) + ")"
	case *ast.IsNull:
		return "isnull(" + shape(n.Operand) + ")"
	case *ast.Compare:
		return shape(n.Op) + "(" + shapes(n.Left, n.Right) + ")"
	case *ast.Between:
		return "between(" + shapes(n.Operand, n.Low, n.High) + ")"
	case *ast.In:
		return "in(" + shape(n.Operand) + " [" + shapes(n.List...) + "])"
	case *ast.Cast:
		return n.Type.String() + "(" + shape(n.Operand) + ")" + fields(n, "Type", "Operand")
	case *ast.Query:
		if n.IsBare() {
			return shape(n.Body)
		}
	case *ast.TableName:
		return strings.Join(n.Parts, "·") + fields(n, "Parts")
	case *ast.Join:
		kind := []string{"inner", "left", "right", "full", "cross", "semi", "anti"}[n.Kind]
		return kind + "(" + shapes(n.Left, n.Right) + ")" + fields(n, "Kind", "Left", "Right")
	case *ast.SetOperation:
		return []string{"union", "intersect", "except"}[n.Op] + "(" + shapes(n.Inputs...) + ")" + fields(n, "Op", "Inputs")
	case ast.SelectItem:
		return shape(n.Expr) + fields(n, "Expr", "Text")
	case ast.OrderItem:
		return shape(n.Expr) + fields(n, "Expr")
	case ast.CompareOp:
		return []string{"=", "<>", "<", "<=", ">", ">=", "distinct", "same"}[n]
	case vector.Type:
		return n.String()
	case nil:
		return "nil"
	}
	v := reflect.Indirect(reflect.ValueOf(node))
	switch v.Kind() {
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = v.Index(i).Interface()
		}
		return "[" + shapes(items...) + "]"
	case reflect.Struct:
		if reflect.TypeOf(node).Kind() == reflect.Pointer {
			return v.Type().Name() + fields(node)
		}
		return fields(node)
	}
	return fmt.Sprint(node)
}

func shapes[T any](nodes ...T) string {
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		texts[i] = shape(node)
	}
	return strings.Join(texts, " ")
}

func fields(node any, except ...string) string {
	var texts []string
	for field, value := range reflect.Indirect(reflect.ValueOf(node)).Fields() {
		switch {
		case value.IsZero(), strings.Contains(" Pos "+strings.Join(except, " ")+" ", " "+field.Name+" "):
		case value.Kind() == reflect.Bool:
			texts = append(texts, field.Name)
		default:
			texts = append(texts, field.Name+":"+shape(value.Interface()))
		}
	}
	if texts == nil {
		return ""
	}
	return "{" + strings.Join(texts, " ") + "}"
}

// eachNode visits everything in a tree that has a position.
func eachNode(v reflect.Value, visit func(node ast.Expr)) {
	switch v.Kind() {
	case reflect.Interface:
		eachNode(v.Elem(), visit)
	case reflect.Pointer:
		if !v.IsNil() {
			if node, ok := v.Interface().(ast.Expr); ok {
				visit(node)
			}
			eachNode(v.Elem(), visit)
		}
	case reflect.Slice:
		for i := range v.Len() {
			eachNode(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachNode(v.Field(i), visit)
		}
	}
}
