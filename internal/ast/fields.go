package ast

import (
	"strconv"
	"strings"
)

// This file has what OpenSearch's languages need beyond SQL's syntax, and the nodes that both of them build.

// EditKind is the kind of a StarEdit.
type EditKind uint8

// The kinds of edit.
const (
	// KeepColumns leaves only what it and the other edits of its kind name, in their order.
	KeepColumns EditKind = iota
	DropColumns
	// SetColumn replaces the column Name with Value, or else adds it at the end.
	SetColumn
	// RenameColumn calls Value's column Name, and drops any other of that name.
	RenameColumn
)

// StarEdit changes the columns of a Star. Value is computed from the unchanged ones. Without one, Name is a pattern with *.
type StarEdit struct {
	Pos
	Kind  EditKind
	Name  string
	Value Expr
}

// Field returns the name of a field, whose dots may lead to members or be part of a column's or member's name.
func Field(at Pos, name string) *Name {
	return &Name{Pos: at, Parts: strings.Split(name, "."), IsField: true}
}

// String returns a string literal.
func String(at Pos, text string) *Literal { return &Literal{Pos: at, Kind: StringLiteral, Text: text} }

// Integer returns a number literal.
func Integer(at Pos, n int64) *Literal {
	return &Literal{Pos: at, Kind: NumberLiteral, Text: strconv.FormatInt(n, 10)}
}

// TimeBucket returns the start of a time's bucket of some milliseconds, or else months. They count from 1970 or, as weeks, from a Monday.
func TimeBucket(at Pos, time Expr, millis, months int64, weeks bool) Expr {
	const day = 86_400_000
	unit, count := "to_milliseconds", millis
	if months > 0 {
		unit, count = "to_months", months
	} else if millis%day == 0 {
		unit, count = "to_days", millis/day
	} else if millis%1000 == 0 {
		unit, count = "to_seconds", millis/1000
	}
	bucket := &Call{Pos: at, Name: "time_bucket", Args: []Expr{&Call{Pos: at, Name: unit, Args: []Expr{Integer(at, count)}}, time}}
	// time_bucket's own origins lie this long after 1970. Where they do as well, the call is the one that SQL would have.
	const originMonths, originMillis = 360, 10959 * day
	if months > 0 && originMonths%months != 0 || months == 0 && !weeks && originMillis%millis != 0 {
		bucket.Name = "ppl_time_bucket"
	}
	return bucket
}
