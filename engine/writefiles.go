package engine

import (
	"context"

	"github.com/lakesql/lakesql/engine/internal/cluster"
	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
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

// writeFiles runs an arranged draft into files, and makes them appear. lake is the one that the job's store is from.
// After an error the files are gone, and the writer, if there is one, says which they were.
func (st *statement) writeFiles(d *planner.Draft, job segments.Job, lake *files.Lake) (*segments.Writer, error) {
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
	err = st.fill(w, d.Finish(), lake)
	if err == nil {
		err = w.Commit()
	}
	committed = err == nil
	return w, err
}

// fill gives a writer the rows of a plan, or the files that the cluster's workers make of them.
func (st *statement) fill(w *segments.Writer, p *plan.Plan, lake *files.Lake) error {
	if err := st.admit(st.ctx, p); err != nil {
		return err
	}
	distributed, workersWrite := st.distributedWrite(p, w, lake)
	switch {
	case st.explaining && workersWrite:
		return st.explainWrite(distributed, "The files are committed here")
	case st.explaining:
		return st.explainWrite(distributed, "The files are written and committed here")
	case !workersWrite:
		return st.runDistributed(st.ctx, p, distributed, nil, w.Write, w.Write)
	}
	if err := w.Stage(); err != nil {
		return err
	}
	warnings := st.meter.Warnings()
	err := st.runDistributed(st.ctx, p, distributed, nil, func(_ context.Context, b *vector.Batch) error { return cluster.Adopt(w, b) }, w.Write)
	if !cluster.CannotWrite(err) {
		return err
	}
	st.runAgain(warnings, sqlerr.From(err, sqlerr.IO).Message+"; they were written here")
	return st.runDistributed(st.ctx, p, st.distributed(st.ctx, p), nil, w.Write, w.Write)
}

// filesResult counts the rows of some files, and lists the files if that is wanted.
func filesResult(listed bool, written []*segments.File) *Result {
	l := &listing{}
	if listed {
		l = newListing("file rows# bytes#")
	}
	for _, f := range written {
		if l.RowsAffected += f.Rows; listed {
			l.add(f.URI, f.Rows, f.Bytes)
		}
	}
	return &l.Result
}
