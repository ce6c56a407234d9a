package ingest

import (
	"encoding/base64"
	"maps"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

// firehoses are the older names of input sources.
var firehoses = map[string]string{"static-s3": "s3", "static-google-blobstore": "google", "static-azure-blobstore": "azure", "ingestSegment": "druid"}

// prefetching tunes a firehose's downloads.
const prefetching = "maxCacheCapacityBytes maxFetchCapacityBytes prefetchTriggerBytes fetchTimeout maxFetchRetry"

func (j *druidJob) read(source *spec.Value, format *druidFormat) records {
	j.input = j.source(source, format)
	columns, err := j.columnsOf(j.ctx, j.input)
	source.Check(err)
	return recordsOf("input", columns)
}

// source returns the query for an input source's records.
func (j *druidJob) source(at *spec.Value, format *druidFormat) string {
	kind := at.Get("type").Choice("", "local inline http s3 google azure azureStorage hdfs kafka kinesis iceberg delta sql druid combining "+
		"static-s3 static-google-blobstore static-azure-blobstore ingestSegment")
	if firehoses[kind] != "" {
		kind = firehoses[kind]
	}
	var queries []string
	switch kind {
	case "combining":
		for _, delegate := range at.Only("type delegates").Get("delegates").Required().Items() {
			queries = append(queries, j.source(delegate, format))
		}
	case "sql":
		queries = j.databaseQueries(at)
	case "druid":
		return j.storedTable(at)
	case "iceberg", "delta":
		in := reading{[]string{located(at.Only("type tablePath options").Get("tablePath"))}, map[string]string{"format": formula.Quote(kind)}}
		in.set(at.Get("options"))
		return in.query()
	default:
		in := reading{paths(at, kind), maps.Clone(format.options)}
		if kind == "kafka" || kind == "kinesis" {
			delete(in.options, "hive_partitioning") // a stream has no folders, and refuses the option
		}
		return j.decoded(at, in, format)
	}
	if queries == nil {
		at.Fail("this names no input")
	}
	return strings.Join(queries, " UNION ALL BY NAME ")
}

var globCharacter = regexp.MustCompile(`[*?\[]`)

// below returns the glob for files at any depth of a folder.
func below(folder, pattern string) string {
	return sources.Child(globCharacter.ReplaceAllString(folder, "[$0]"), "**/"+strings.TrimPrefix(strings.TrimPrefix(pattern, "**"), "/"))
}

var objectSchemes = map[string]string{"s3": "s3", "google": "gs", "azure": "az", "azureStorage": "az"}

func paths(at *spec.Value, kind string) (paths []string) {
	each := func(list *spec.Value) {
		for _, path := range list.Each() {
			paths = append(paths, located(path))
		}
	}
	switch kind {
	case "inline":
		return []string{"data:;base64," + base64.StdEncoding.EncodeToString([]byte(at.Only("type data").Get("data").Required().Text("")))}
	case "kafka":
		servers := at.Only("type topic consumerProperties").Get("consumerProperties").Required().Only("bootstrap.servers").Get("bootstrap.servers")
		return []string{"kafka://" + servers.Required().Text("") + "/" + at.Get("topic").Required().Text("")}
	case "kinesis":
		return []string{"kinesis://" + at.Only("type stream").Get("stream").Required().Text("")}
	case "local":
		if folder := at.Only("type baseDir filter files").Get("baseDir"); folder.Given() {
			paths = append(paths, below(located(folder), at.Get("filter").Text("*")))
		}
		each(at.Get("files"))
	case "hdfs":
		if list := at.Only("type paths", prefetching).Get("paths"); list.IsArray() {
			each(list)
		} else {
			paths = strings.Split(list.Required().Text(""), ",")
		}
	case "http":
		at.Only("type uris httpAuthenticationUsername httpAuthenticationPassword", prefetching)
		for _, uri := range at.Get("uris").Items() {
			paths = append(paths, withLogin(uri, uri.Text(""), at.Get("httpAuthenticationUsername"), at.Get("httpAuthenticationPassword")))
		}
	default:
		paths = objectPaths(at.Only("type uris prefixes objects blobs objectGlob", prefetching), kind)
	}
	if paths == nil {
		at.Fail("this names no input")
	}
	return paths
}

func objectPaths(at *spec.Value, kind string) (paths []string) {
	respell := func(uri *spec.Value) string {
		scheme, rest, found := strings.Cut(uri.Required().Text(""), "://")
		if !found {
			uri.Fail("this must be a URL")
		} else if scheme == "azureStorage" {
			account, path, _ := strings.Cut(rest, "/")
			container, path, _ := strings.Cut(path, "/")
			return "abfss://" + container + "@" + account + ".dfs.core.windows.net/" + path
		}
		return when(scheme == "azure", "az", scheme) + "://" + rest
	}
	for _, uri := range at.Get("uris").Items() {
		paths = append(paths, respell(uri))
	}
	for _, object := range at.Get("objects", "blobs").Items() {
		bucket := object.Only("bucket container path").Get("bucket", "container").Required().Text("")
		paths = append(paths, objectSchemes[kind]+"://"+bucket+"/"+strings.TrimPrefix(object.Get("path").Required().Text(""), "/"))
	}
	glob := at.Get("objectGlob")
	if name := strings.TrimPrefix(glob.Text("**"), "**"); glob.Given() && (paths != nil || name == glob.Text("") || strings.Contains(strings.TrimPrefix(name, "/"), "/")) {
		glob.Fail("only a pattern for the names of files below prefixes is supported, such as **.json")
	}
	for _, prefix := range at.Get("prefixes").Items() {
		pattern := strings.TrimPrefix(glob.Text("**"), "**")
		paths = append(paths, below(strings.TrimSuffix(respell(prefix), "/"), when(strings.HasPrefix(pattern, "/"), pattern, "*"+pattern)))
	}
	return paths
}

// withLogin puts a user and a password, which may be Druid's reference to an environment variable, in a URL.
func withLogin(at *spec.Value, location string, user, password *spec.Value) string {
	parsed, err := url.Parse(location)
	if err != nil || parsed.Scheme == "" {
		at.Fail("this must be a URL")
	} else if !user.Given() {
		return location
	}
	switch parsed.User = url.User(user.Text("")); {
	case password.IsObject() && password.Only("type variable password").Get("type").Choice("", "environment default") == "environment":
		secret := os.Getenv(password.Get("variable").Required().Text(""))
		if parsed.User = url.UserPassword(user.Text(""), secret); secret == "" {
			password.Get("variable").Fail("this environment variable is not set")
		}
	case password.IsObject():
		parsed.User = url.UserPassword(user.Text(""), password.Get("password").Text(""))
	case password.Given():
		parsed.User = url.UserPassword(user.Text(""), password.Text(""))
	}
	return parsed.String()
}

func (j *druidJob) databaseQueries(at *spec.Value) (queries []string) {
	database := at.Only("type database sqls foldCase", prefetching).Get("database").Required().Only("type connectorConfig")
	config := database.Get("connectorConfig").Required().Only("connectURI user password", "createTables")
	uri := config.Get("connectURI").Required()
	location := withLogin(uri, strings.TrimPrefix(uri.Text(""), "jdbc:"), config.Get("user"), config.Get("password"))
	for _, query := range at.Get("sqls").Texts() {
		queries = append(queries, reading{[]string{location}, map[string]string{"query": formula.Quote(query)}}.query())
	}
	return queries
}

func (j *druidJob) storedTable(at *spec.Value) string {
	name := at.Only("type dataSource interval filter dimensions metrics").Get("dataSource").Required()
	from := formula.Name(name.Text(""))
	columns, err := j.columnsOf(j.ctx, "SELECT * FROM "+from)
	name.Check(err)
	r := recordsOf(from, columns)
	time, err := r.get(timeColumn)
	name.Check(err)
	condition := within(time, []interval{parseInterval(at.Get("interval"))})
	if filter := at.Get("filter"); filter.Given() {
		condition += " AND " + j.filter(r.with(field{timeColumn, time.As(formula.Long)}), filter).SQL
	}
	if at.Get("dimensions").Given() && at.Get("metrics").Given() {
		fields := []field{{timeColumn, time}}
		for _, column := range append(at.Get("dimensions").Items(), at.Get("metrics").Items()...) {
			fields = addColumn(fields, column, field{column.Text(""), r.named(column)})
		}
		r.fields = fields
	} else if one := at.Get("dimensions", "metrics"); one.Given() {
		one.Fail("dimensions and metrics must be given together, since a stored table does not tell them apart")
	}
	return r.query(nil) + " WHERE " + condition
}

// decoded returns the query that reads files or messages in a format.
func (j *druidJob) decoded(at *spec.Value, in reading, format *druidFormat) string {
	if format.at.Required(); format.name != "json" || in.options["columns"] != "" {
		return in.query()
	}
	// To Druid a JSON string is a string, however much it looks like a date.
	in.options["sample_size"] = "-1"
	columns, err := j.columnsOf(j.ctx, in.query())
	at.Check(err)
	for i := range columns {
		columns[i].Type = withoutTimes(columns[i].Type)
	}
	delete(in.options, "sample_size")
	delete(in.options, "types")
	in.options["columns"] = declaration(columns)
	return in.query()
}

func withoutTimes(t vector.Type) vector.Type {
	if t.IsTimestamp() || t.Kind == vector.Date || t.Kind == vector.Time || t.Kind == vector.Null {
		return formula.Text
	}
	t.Fields = append([]vector.Field(nil), t.Fields...)
	for i := range t.Fields {
		t.Fields[i].Type = withoutTimes(t.Fields[i].Type)
	}
	return t
}
