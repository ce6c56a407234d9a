package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
	"github.com/lakesql/lakesql/vector"
)

// connections holds the lake behind each connection that has been used, by its declaration.
type connections struct {
	// base is the DSN's configuration, with its location made absolute.
	base  files.Config
	mu    sync.Mutex
	lakes map[string]*connected
}

type connected struct {
	*files.Lake
	root string
}

func (c *connections) close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, lake := range c.lakes {
		err = errors.Join(err, lake.Close())
	}
	return err
}

// credentialOptions each say where credentials come from. A connection that has one takes none of them from the DSN.
var credentialOptions = []string{
	"profile", "role_arn", "anonymous", "access_key_env", "secret_key_env", "session_token_env", "credentials_file",
	"gcs_anonymous", "gcs_credentials_file", "gcs_token_env", "azure_anonymous", "azure_connection_string_env", "azure_key_env", "azure_sas_env",
}

// lakeOf returns a connection's lake, whose source options are the DSN's with its own on top.
func (st *statement) lakeOf(o *catalog.Object) (*connected, error) {
	c, location := &st.engine.connections, o.Declaration.(*ast.CreateConnection).Location
	c.mu.Lock()
	defer c.mu.Unlock()
	if lake := c.lakes[o.SQL]; lake != nil {
		return lake, nil
	}
	options, err := st.optionValues(location.Options)
	if err != nil { // it may quote a secret that was pasted without quotes
		return nil, sqlerr.New(sqlerr.Invalid, "a connection's options must be constants, with text in single quotes")
	}
	config := c.base
	if config.Location, err = sources.Locate(c.base.Location, location.Path); err != nil {
		return nil, err
	}
	config.SourceOptions = map[string]string{}
	maps.Copy(config.SourceOptions, c.base.SourceOptions)
	// Unlike a signature, a password tells another server the secret.
	maps.DeleteFunc(config.SourceOptions, func(name, _ string) bool { return strings.Contains(name, "password_") })
	if slices.ContainsFunc(credentialOptions, func(name string) bool { _, given := options[name]; return given }) {
		maps.DeleteFunc(config.SourceOptions, func(name, _ string) bool { return slices.Contains(credentialOptions, name) })
		config.SourceConfigs = config.SourceConfigs[:1] // the temporary folder
	}
	for name, value := range options {
		if !files.IsSourceOption(name) {
			return nil, sqlerr.New(sqlerr.Invalid, "a connection has no option %q, and holds no secret: name a profile, environment variables or a file%s",
				name, suggest.Hint(name, files.OptionNames()))
		}
		config.SourceOptions[name] = value.String()
	}
	lake, err := files.NewLake(config)
	if err != nil {
		return nil, err
	}
	if c.lakes == nil {
		c.lakes = map[string]*connected{}
	}
	c.lakes[o.SQL] = &connected{lake, config.Location}
	return c.lakes[o.SQL], nil
}

// lakeFor returns the lake whose credentials apply to some paths: that of the innermost connection that has all of them, or else the DSN's.
func (st *statement) lakeFor(paths []string) (*files.Lake, error) {
	best := &connected{Lake: st.engine.lake}
	for _, o := range st.catalog.Objects {
		if !o.Is(ast.ConnectionObject) || !st.isAdmins(o.Owner) { // nobody else may choose the credentials for a declared table
			continue
		}
		lake, err := st.lakeOf(o)
		if err != nil {
			return nil, err
		}
		if len(lake.root) > len(best.root) && !slices.ContainsFunc(paths, func(path string) bool { return !strings.Contains(path, "://") || !sources.Within(lake.root, path) }) {
			best = lake
		}
	}
	return best.Lake, nil
}

func (st *statement) optionValues(options []ast.Option) (formats.Options, error) {
	values := formats.Options{}
	for _, option := range options {
		value, err := planner.OptionValue(option, &st.functions)
		if err != nil {
			return nil, err
		}
		values[option.Name] = value
	}
	return values, nil
}

// place is where a statement finds a table's files.
type place struct {
	lake *files.Lake
	ref  files.Ref
	// name is the table's, as an index on it has it. It is empty for paths.
	name string
	// trusted says that the table was declared where confine did not apply.
	trusted bool
}

// connectionOf returns the connection that a name such as c.t starts with, or nil.
func (st *statement) connectionOf(parts []string) *catalog.Object {
	if len(parts) != 2 {
		return nil
	}
	return st.catalog.Find(ast.ConnectionObject, parts[0])
}

// withoutSchema restates c.schema.table as the connection's table "schema.table".
func (st *statement) withoutSchema(parts []string) []string {
	if len(parts) == 3 && st.connectionOf(parts[:2]) != nil {
		return []string{parts[0], parts[1] + "." + parts[2]}
	}
	return parts
}

// tableName returns the name by which the catalog knows a table.
func (st *statement) tableName(parts []string) (string, error) {
	if connection := st.connectionOf(parts); connection != nil {
		return connection.Name + "." + parts[1], nil
	}
	return objectName(parts)
}

// locate returns the declared table or view that a reference names, or else where its files are.
func (st *statement) locate(wanted planner.Ref) (_ *catalog.Object, p place, err error) {
	if p.ref.Zone = st.settings.zone; wanted.Name == nil {
		p.ref.Paths, p.ref.Options = wanted.Paths, wanted.Options
		p.lake, err = st.lakeFor(wanted.Paths)
		return nil, p, err
	}
	if p.name, err = st.tableName(wanted.Name); err != nil {
		return nil, p, err
	}
	if connection := st.connectionOf(wanted.Name); connection != nil {
		lake, err := st.lakeOf(connection)
		if err == nil {
			p.lake, p.ref.Name = lake.Lake, wanted.Name[1]
		}
		return nil, p, err
	}
	o := st.catalog.Find(ast.TableObject, p.name)
	if o == nil {
		p.lake, p.ref.Name = st.engine.lake, p.name
		return nil, p, nil
	}
	declared, ok := o.Declaration.(*ast.CreateTable)
	if !ok {
		return o, p, nil
	}
	p.trusted, p.ref.Paths, p.ref.Register = o.Trusted, []string{declared.Location.Path}, registerOf(declared)
	for _, c := range declared.Columns {
		p.ref.Columns = append(p.ref.Columns, vector.Field{Name: c.Name, Type: c.Type})
	}
	if p.ref.Options, err = st.optionValues(declared.Location.Options); err == nil {
		p.lake, err = st.lakeFor(p.ref.Paths)
	}
	return nil, p, err
}
