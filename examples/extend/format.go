package main

import (
	"bufio"
	"context"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func init() {
	formats.Register(formats.Definition{
		Name:       "properties",
		Extensions: []string{".properties"},
		New: func(options formats.Options) (formats.InputFormat, error) {
			if len(options) > 0 {
				return nil, sqlerr.New(sqlerr.Invalid, "the format properties has no options")
			}
			return properties{}, nil
		},
	})
}

// properties reads lines of name = value. Every file has the same columns and one split, so it is its own layout and scanner.
type properties struct{}

func (p properties) Inspect(context.Context, formats.Env, formats.Input) (formats.Layout, error) {
	return p, nil
}

func (properties) Columns() []vector.Field {
	return []vector.Field{{Name: "name", Type: vector.Varchar.Type()}, {Name: "value", Type: vector.Varchar.Type()}}
}

func (properties) Splits(formats.Env, *formats.Request) []formats.Split { return []formats.Split{{}} }
func (properties) MemorySize() int64                                    { return 0 }
func (p properties) NewScanner(formats.Env) formats.Scanner             { return p }
func (properties) Close()                                               {}

// Scan leaves filters to the engine.
func (properties) Scan(ctx context.Context, in formats.Input, _ formats.Layout, _ formats.Split, req *formats.Request, emit func(*vector.Batch) error) error {
	stream, err := in.Stream(ctx, 0)
	if err != nil {
		return err
	}
	defer stream.Close()
	batch := &vector.Batch{}
	for _, column := range req.Columns {
		batch.Columns = append(batch.Columns, vector.New(column.Type))
	}
	lines := bufio.NewScanner(stream)
	for lines.Scan() {
		fields := strings.SplitN(strings.TrimSpace(lines.Text()), "=", 2)
		if len(fields) < 2 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		for i, column := range req.Columns {
			batch.Columns[i].AppendValue(vector.StringValue(strings.TrimSpace(fields[column.Index])))
		}
		if batch.Len++; batch.Len == vector.BatchSize {
			if err := emit(batch); err != nil {
				return err
			}
			batch.Clear()
		}
	}
	if err := lines.Err(); err != nil || batch.Len == 0 {
		return err
	}
	return emit(batch)
}
