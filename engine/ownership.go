package engine

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/sqlerr"
)

// mayCreate checks the statement's declaration of a name, which old has now unless it is nil.
func (st *statement) mayCreate(name string, old *catalog.Object) error {
	if st.user.IsAdmin() {
		return nil
	}
	right := access.Administer
	switch n := st.Statement.(type) {
	case *ast.CreateView:
		right = access.CreateView
	case *ast.CreateConnection:
		right = access.CreateConnection
	case *ast.Insert:
		right = access.Write
	case *ast.CreateTable:
		if right = access.Write; n.Location != nil {
			return sqlerr.New(sqlerr.Denied, "only an admin may name a path or a URL")
		}
	}
	if err := st.require(right); err != nil {
		return err
	}
	if strings.Contains(name, ".") {
		return sqlerr.New(sqlerr.Denied, "only an admin may declare a name with a dot, since it may hide a file's")
	}
	taken := old != nil && !st.user.Owns(old.Owner) || old == nil && st.othersLookUp(name)
	if n, ok := st.Statement.(*ast.CreateConnection); ok && !taken {
		return checkUsersConnection(n.Location)
	} else if !taken && old == nil {
		// A declared name hides a file's, and takes over its grants.
		files, err := st.fileTables(database)
		if err != nil {
			return err
		}
		taken = st.catalog.Access.Mentions(access.Table{Database: database, Name: name}) ||
			slices.ContainsFunc(files, func(file string) bool { return access.Same(file, name) })
	}
	if taken {
		return sqlerr.New(sqlerr.Denied, "the name %q is taken", name)
	}
	return nil
}

// othersLookUp reports whether a policy or another user's view reads a name. Whoever took it would choose what they give.
func (st *statement) othersLookUp(name string) bool {
	return slices.ContainsFunc(st.catalog.PolicyConditions(), func(condition ast.Expr) bool { return usageOfExprs(condition).looksUp(name) }) ||
		slices.ContainsFunc(st.catalog.Objects, func(o *catalog.Object) bool {
			return o.View() != nil && !o.Automatic && !st.user.Owns(o.Owner) && usageOf(o.View().Query).looksUp(name)
		})
}

// usersConnectionOptions can neither send the server's credentials elsewhere nor make it read a file or a variable of its own.
var usersConnectionOptions = []string{"region", "anonymous", "requester_pays", "path_style", "profile", "role_arn"}

func checkUsersConnection(location ast.Location) error {
	if !strings.HasPrefix(location.Path, "s3://") {
		return sqlerr.New(sqlerr.Denied, "only an admin may connect to anything but an s3:// location")
	}
	for _, option := range location.Options {
		if !slices.Contains(usersConnectionOptions, option.Name) {
			return sqlerr.New(sqlerr.Denied, "only an admin may give a connection the option %q", option.Name).At(option.Offset())
		}
	}
	return nil
}

// mayChange checks that the user owns what a statement is about. It says the same whether or not that exists.
func (st *statement) mayChange(n ast.Named) error {
	if st.user.IsAdmin() {
		return nil
	}
	name, err := st.tableName(n.Name)
	if o := st.catalog.Find(n.Kind, name); err != nil || o == nil || !st.user.Owns(o.Owner) {
		return sqlerr.New(sqlerr.Denied, "the user %q has created no %s %q, and only an admin may do this to another's", st.user.Name, n.Kind, strings.Join(n.Name, "."))
	}
	return nil
}

// findOwn returns the object that a statement is about, if the user owns it.
func (st *statement) findOwn(n ast.Named) (*catalog.Object, error) {
	if err := st.mayChange(n); err != nil {
		return nil, err
	}
	return st.find(n)
}
