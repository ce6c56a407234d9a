package engine

import (
	"context"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// constant returns the value of an option that may be a parameter.
func (st *statement) constant(option ast.Option) (vector.Value, error) {
	param, ok := option.Value.(*ast.Param)
	if !ok {
		return planner.OptionValue(option, &st.functions)
	} else if param.Index >= len(st.params) {
		return vector.Value{}, sqlerr.New(sqlerr.Invalid, "the parameter has no value").At(param.Offset())
	}
	return st.params[param.Index], nil
}

// writeOptions reads the options of a statement that writes files.
func (st *statement) writeOptions(given []ast.WriteOption, known []string) (*segments.Options, error) {
	options, err := segments.ParseOptions(given, known, st.constant)
	if err == nil && options.ReturnFiles && !st.user.IsAdmin() {
		return nil, sqlerr.New(sqlerr.Denied, "only an admin may see the paths that RETURN_FILES gives")
	}
	return options, err
}

// writeFiles runs an arranged draft into files, and makes them appear. check, if set, may refuse rows.
// After an error the files are gone, and the writer, if there is one, says which they were.
func (st *statement) writeFiles(d *planner.Draft, job segments.Job, check func(*vector.Batch) error) (*segments.Writer, error) {
	w, err := segments.NewWriter(st.ctx, st.execEnv(), job)
	if err != nil {
		return nil, err
	}
	committed := false
	defer func() {
		if !committed {
			w.Abort()
		}
	}()
	err = st.run(st.ctx, d.Finish(), nil, func(ctx context.Context, b *vector.Batch) error {
		if check != nil {
			if err := check(b); err != nil {
				return err
			}
		}
		return w.Write(ctx, b)
	})
	if err == nil {
		err = w.Commit()
	}
	committed = err == nil
	return w, err
}

// filesResult counts the rows of some files, and lists the files if that is wanted.
func filesResult(listed bool, files []*segments.File) *Result {
	l := &listing{}
	if listed {
		l = newListing("file rows# bytes#")
	}
	for _, f := range files {
		if l.RowsAffected += f.Rows; listed {
			l.add(f.URI, f.Rows, f.Bytes)
		}
	}
	return &l.Result
}
