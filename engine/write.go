package engine

import (
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

func (st *statement) checkMayWrite() error {
	_, isPrincipal := st.Statement.(*ast.Principal)
	_, isCopy := st.Statement.(*ast.Copy)
	switch {
	case st.engine.options.readOnly && !st.session.trusted:
		return sqlerr.New(sqlerr.ReadOnly, "the option read_only forbids this statement")
	case st.session.inTransaction:
		return sqlerr.New(sqlerr.ReadOnly, "a transaction may only read, since a write could not be rolled back")
	case st.database != database && !isPrincipal && !isCopy:
		return sqlerr.New(sqlerr.Invalid, "declarations belong to the database lake, and their names are looked up there; USE lake first")
	}
	return nil
}

func (st *statement) write() (*Result, error) {
	var result *Result
	err := st.checkMayWrite()
	if err == nil {
		result, err = st.dispatchWrite()
	}
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.IO).At(st.Statement.Offset())
	}
	st.session.wroteInTransaction = !st.settings.autocommit()
	if err := st.loadCatalog(); err == nil { // a new view may have an interval
		st.tidySoon()
	}
	return result, nil
}

func (st *statement) dispatchWrite() (*Result, error) {
	switch n := st.Statement.(type) {
	case *ast.Insert:
		return st.insert(n)
	case *ast.Copy:
		return st.copyTo(n)
	case *ast.Optimize:
		return st.optimize(n)
	}
	rows, err := st.change(st.Statement)
	return &Result{RowsAffected: rows}, err
}

func (st *statement) change(n ast.Statement) (rows int64, err error) {
	switch n := n.(type) {
	case *ast.CreateTable:
		return st.create(n.Create)
	case *ast.CreateView:
		return st.create(n.Create)
	case *ast.CreateConnection:
		return st.create(n.Create)
	case *ast.CreateIndex:
		return st.create(n.Create)
	case *ast.Refresh:
		return st.refresh(n.Named)
	case *ast.Alter:
		return 0, st.alter(n)
	case *ast.AddFile:
		return st.addFile(n)
	case *ast.Drop:
		return 0, st.drop(n)
	case *ast.Principal:
		return 0, st.principal(n)
	case *ast.Grant:
		return 0, st.grant(n)
	case *ast.Policy:
		return 0, st.policy(n)
	case *ast.DropAccess:
		return 0, st.dropAccess(n)
	}
	return 0, sqlerr.New(sqlerr.Unsupported, "this statement is not supported")
}
