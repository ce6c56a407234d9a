package engine

import (
	"strings"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
	"github.com/lakesql/lakesql/vector"
)

func (st *statement) destinationOf(n *ast.Copy) (*segments.Destination, *files.Lake, error) {
	if !st.user.IsAdmin() {
		return nil, nil, sqlerr.New(sqlerr.Denied, "only an admin may name a path or a URL")
	}
	options, err := st.writeOptions(n.Options, segments.CopyOptions)
	if err != nil {
		return nil, nil, err
	}
	path, err := st.constant(ast.Option{Value: n.Path})
	if err != nil {
		return nil, nil, err
	} else if path.Type.Kind != vector.Varchar || path.Str == "" || path.Str == "-" {
		return nil, nil, sqlerr.New(sqlerr.Invalid, "COPY needs the path of a file or a folder").At(n.Path.Offset())
	} else if catalog.HoldsSecret(path.Str) {
		return nil, nil, sqlerr.New(sqlerr.Invalid, "a URL to write to cannot have credentials or a query").At(n.Path.Offset())
	} else if note := suggest.Tilde(path.Str); note != "" {
		return nil, nil, sqlerr.New(sqlerr.Invalid, "%s", note).At(n.Path.Offset())
	}
	root, fence := st.engine.connections.base.Location, segments.Fence{State: st.engine.stateRoot}
	if st.isConfined() {
		fence.Within = root
	}
	uri, err := sources.Locate(root, path.Str)
	if err != nil {
		return nil, nil, err
	}
	lake, err := st.lakeFor([]string{path.Str})
	if err != nil {
		return nil, nil, err
	}
	store, err := lake.StoreOf(uri)
	if err != nil {
		return nil, nil, err
	}
	destination, err := segments.NewDestination(st.ctx, &st.meter, store, uri, strings.HasSuffix(path.Str, "/"), options, fence)
	return destination, lake, err
}

func (st *statement) copyTo(n *ast.Copy) (*Result, error) {
	destination, lake, err := st.destinationOf(n)
	if err != nil {
		return nil, err
	}
	var w *segments.Writer
	err = st.attempt(func(t *tables) error {
		t.noHints = t.noHints || destination.Replaces() // the files that a condition rules out are inputs too
		d, err := t.draft(n.Query, nil)
		if err != nil {
			return err
		}
		for _, l := range t.listed {
			if err := destination.Spares(l.listing.URIs()); err != nil {
				return err
			}
		}
		job, written, keys, err := destination.Plan(fieldsOf(d.Plan))
		if err == nil {
			err = t.reuseWork(d)
		}
		if err != nil {
			return err
		}
		job.Order = segments.Arrange(d, written, keys)
		if w, err = st.writeFiles(d, job, lake); err != nil && w != nil {
			destination.Undo(w.Files)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return filesResult(destination.ReturnFiles, w.Files), destination.Finish(w.Files)
}
