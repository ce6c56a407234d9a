// Package driver registers lakesql with database/sql: SQL over the files in a folder or a bucket.
//
//	import _ "github.com/lakesql/lakesql/driver"
//
//	db, err := sql.Open("lakesql", "s3://bucket/lake?region=eu-west-1")
//	rows, err := db.QueryContext(ctx, "SELECT host, count(*) FROM logs WHERE ts >= ? GROUP BY host", since)
//
// NewConnector takes what a DSN cannot spell:
//
//	connector, err := driver.NewConnector(driver.Config{Location: "s3://bucket/lake", AWS: &awsConfig})
//	db := sql.OpenDB(connector)
//
// One sql.DB is one engine: its connections share the catalog, the cache and the memory budget.
package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io/fs"
	"log/slog"
	"maps"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/lent"
)

func init() { sql.Register("lakesql", lakeDriver{}) }

// Error is the type of every error that lakesql returns. Package sqlerr has its codes.
type Error = sqlerr.Error

// Stats says what a statement used.
type Stats = engine.Stats

// Progress says how far a running statement is.
type Progress = engine.Progress

// WithStats returns a context that has observe called when a statement that runs under it ends.
func WithStats(ctx context.Context, observe func(Stats)) context.Context {
	return engine.WithStats(ctx, observe)
}

// WithProgress returns a context that has observe called, from another goroutine, about ten times a second while a statement runs, and once as it ends.
func WithProgress(ctx context.Context, observe func(Progress)) context.Context {
	return engine.WithProgress(ctx, observe)
}

// Config is the typed form of a DSN. A zero field leaves its option to Options, or to its default.
type Config struct {
	// Location is a path or URL. Empty means the working directory.
	Location string
	// Options holds any option of a DSN, by name.
	Options map[string]string

	// CacheSize is in bytes. A negative size turns the cache off.
	CacheSize int64
	// Memory is in bytes.
	Memory       int64
	Threads      int
	Timeout      time.Duration
	MaxStaleness time.Duration
	TimeZone     string
	TempDir      string
	// State is the folder or S3 URL that keeps declarations, views and indexes.
	State    string
	Confine  bool
	ReadOnly bool
	// User is the user whose grants and policies bind every connection. Empty means admin.
	User string

	// AWS replaces the SDK's own chain of settings and credentials.
	AWS *aws.Config
	// Databases are read by SQL as db://NAME. They stay the program's to close.
	Databases map[string]*sql.DB
	// Mounts serve the URLs under each prefix from a file system, such as an embed.FS.
	Mounts map[string]fs.FS
	// Init holds SQL that runs once, before the first connection is used and before Confine and ReadOnly apply.
	Init []string
	// Logger gets retries and, at the debug level, a line for each statement. Without one, nothing is logged.
	Logger *slog.Logger
	// Clock gives now() its value.
	Clock func() time.Time
}

// ParseDSN returns the Location and Options of a DSN.
func ParseDSN(dsn string) (Config, error) {
	parsed, err := engine.ParseDSN(dsn)
	return Config{Location: parsed.Location, Options: parsed.Options}, err
}

func (c *Config) options() map[string]string {
	options := map[string]string{}
	maps.Copy(options, c.Options)
	set := func(name string, given bool, value string) {
		if given {
			options[name] = value
		}
	}
	set("cache", c.CacheSize != 0, strconv.FormatInt(max(c.CacheSize, 0), 10)+"B")
	set("memory", c.Memory != 0, strconv.FormatInt(c.Memory, 10))
	set("threads", c.Threads != 0, strconv.Itoa(c.Threads))
	set("timeout", c.Timeout != 0, c.Timeout.String())
	set("max_staleness", c.MaxStaleness != 0, c.MaxStaleness.String())
	set("time_zone", c.TimeZone != "", c.TimeZone)
	set("temp_dir", c.TempDir != "", c.TempDir)
	set("state", c.State != "", c.State)
	set("user", c.User != "", c.User)
	set("confine", c.Confine, "true")
	set("read_only", c.ReadOnly, "true")
	return options
}

// NewConnector returns a connector for sql.OpenDB. It checks the configuration, and reads no data.
func NewConnector(config Config) (driver.Connector, error) {
	settings := engine.Config{
		Location: config.Location, Options: config.options(), Mounts: config.Mounts, Init: config.Init, Logger: config.Logger, Clock: config.Clock,
	}
	if config.AWS != nil {
		settings.SourceConfigs = []any{*config.AWS}
	}
	if config.Databases != nil {
		settings.SourceConfigs = append(settings.SourceConfigs, lent.Databases(maps.Clone(config.Databases)))
	}
	e, err := engine.Open(settings)
	if err != nil {
		return nil, err
	}
	return connector{e}, nil
}

type connector struct{ engine *engine.Engine }

func (c connector) Driver() driver.Driver { return lakeDriver{} }
func (c connector) Close() error          { return c.engine.Close() }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	session, err := c.engine.NewSession(ctx)
	if err != nil {
		return nil, withoutBadConn(err)
	}
	return &conn{session: session}, nil
}

type lakeDriver struct{}

func (lakeDriver) OpenConnector(dsn string) (driver.Connector, error) {
	config, err := ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return NewConnector(config)
}

// Open serves wrappers that know nothing of connectors. Its connection has an engine to itself.
func (d lakeDriver) Open(dsn string) (driver.Conn, error) {
	opened, err := d.OpenConnector(dsn)
	if err != nil {
		return nil, err
	}
	e := opened.(connector).engine
	session, err := e.NewSession(context.Background())
	if err != nil {
		_ = e.Close() // why no session started matters more
		return nil, withoutBadConn(err)
	}
	return &conn{session: session, owned: e}, nil
}
