package engine

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/mysqltype"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// noSelectLimit is sql_select_limit's default, as near to MySQL's as a BIGINT comes.
const noSelectLimit = 1<<63 - 1

// fixedVariables describe the server. A bool is a switch, which reads as 0 or 1.
var fixedVariables = map[string]any{
	"version": mysqltype.Version, "version_comment": "lakesql", "version_compile_os": "Go", "version_compile_machine": "", "protocol_version": 10,
	"license": "Apache-2.0", "hostname": "lakesql", "init_connect": "", "system_time_zone": "UTC", "lower_case_table_names": 2, "lower_case_file_system": false,
	"max_allowed_packet": 64 << 20, "net_buffer_length": 16 << 10, "performance_schema": false, "read_only": false, "innodb_read_only": false,
	"character_set_server": textCharset, "character_set_database": textCharset, "character_set_system": "utf8mb3", "character_set_filesystem": "binary",
	"collation_server": textCollation, "collation_database": textCollation, "default_storage_engine": engineName, "server_id": 1,
	"query_cache_size": 0, "query_cache_type": "OFF", "have_query_cache": "NO", "local_infile": false, "default_week_format": 0, "lc_time_names": "en_US",
}

// settableVariables are those that clients set by habit. Only sql_select_limit changes a result.
var settableVariables = map[string]any{
	"sql_select_limit": noSelectLimit, "autocommit": true, "transaction_isolation": "READ-COMMITTED", "transaction_read_only": false,
	"sql_mode":             "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ENGINE_SUBSTITUTION",
	"character_set_client": textCharset, "character_set_connection": textCharset, "character_set_results": textCharset, "collation_connection": textCollation,
	"auto_increment_increment": 1, "auto_increment_offset": 1, "group_concat_max_len": 64 << 20, "max_join_size": noSelectLimit,
	"wait_timeout": 28800, "interactive_timeout": 28800, "net_read_timeout": 30, "net_write_timeout": 60, "lock_wait_timeout": 31536000, "innodb_lock_wait_timeout": 50,
	"sql_auto_is_null": false, "sql_safe_updates": false, "sql_big_selects": true, "sql_quote_show_create": true, "sql_notes": true, "sql_warnings": false,
	"foreign_key_checks": true, "unique_checks": true, "profiling": false, "information_schema_stats_expiry": 0, "lc_messages": "en_US",
	"session_track_schema": false, "session_track_state_change": false, "session_track_system_variables": "", "session_track_transaction_info": "OFF",
	"session_track_gtids": "OFF",
}

var variableSynonyms = map[string]string{
	"timezone": "time_zone", "default_null_order": "null_order", "tx_isolation": "transaction_isolation", "tx_read_only": "transaction_read_only",
}

// timeoutVariables are other names for the option timeout, each with its unit.
var timeoutVariables = map[string]time.Duration{"max_execution_time": time.Millisecond, "max_statement_time": time.Second}

func variableNames() []string {
	return slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(fixedVariables)), slices.Collect(maps.Keys(settableVariables)),
		slices.Collect(maps.Keys(sessionOptions)), []string{"max_execution_time", "tx_isolation", "tx_read_only"})))
}

// systemVariable returns a variable's value as listing.add takes it.
func (st *statement) systemVariable(name string, global bool) (value any, ok bool) {
	if synonym, ok := variableSynonyms[name]; ok {
		name = synonym
	}
	s := &st.settings
	if global {
		s = &st.session.defaults
	}
	switch {
	case sessionOptions[name] != nil:
		return s.spelled(name), true
	case timeoutVariables[name] != 0:
		return int64(s.timeout / timeoutVariables[name]), true
	case name == "warning_count":
		return st.warningsBefore, true
	case name == "read_only":
		return st.engine.options.readOnly, true
	case st.session.client.limit(name) > 0 && s.variables[name] == nil:
		return st.session.client.limit(name), true
	case fixedVariables[name] != nil:
		return fixedVariables[name], true
	}
	if value, ok = s.variables[name]; !ok {
		value, ok = settableVariables[name]
	}
	return value, ok
}

// limit returns the limit of the client's server that a variable stands for, or 0.
// Times are rounded down, since clients use them to act before the server does.
func (c *Client) limit(variable string) int {
	seconds := func(d time.Duration) int { return int(max(d/time.Second, min(d, 1))) }
	switch variable {
	case "max_allowed_packet":
		return c.MaxPacket
	case "wait_timeout", "interactive_timeout":
		return seconds(c.IdleTimeout)
	case "net_read_timeout", "net_write_timeout":
		return seconds(c.StallTimeout)
	}
	return 0
}

// Variable implements the planner's session.
func (t *tables) Variable(v *ast.Variable) (vector.Value, error) {
	if t.usesSession = true; !v.System {
		return cellValue(t.settings.variables["@"+v.Name]), nil
	}
	value, ok := t.systemVariable(v.Name, v.Global)
	if !ok {
		return vector.Value{}, sqlerr.New(sqlerr.UnknownVariable, "unknown system variable %q%s", v.Name, suggest.Hint(v.Name, variableNames()))
	} else if on, isSwitch := value.(bool); isSwitch {
		value = vector.BoolValue(on).Int
	}
	return cellValue(value), nil
}

// Function implements the planner's session.
func (t *tables) Function(name string) (vector.Value, error) {
	switch t.usesSession = true; name {
	case "connection_id":
		return vector.IntValue(int64(t.session.id)), nil
	case "last_insert_id":
		return vector.IntValue(0), nil
	case "version":
		return vector.StringValue(mysqltype.Version), nil
	case "database", "schema", "current_database", "current_schema", "current_catalog":
		return vector.StringValue(t.database), nil
	}
	return policySession{t.user}.Function(name)
}

// policySession gives a policy the name of its user, and nothing that the user can set.
type policySession struct{ user *access.User }

func (policySession) Variable(*ast.Variable) (vector.Value, error) {
	return vector.Value{}, sqlerr.New(sqlerr.Invalid, "a policy cannot use a variable, since its user could set that")
}

func (s policySession) Function(name string) (vector.Value, error) {
	if !strings.HasSuffix(name, "user") {
		return vector.Value{}, sqlerr.New(sqlerr.Invalid, "a policy can use current_user(), but not %s()", name)
	}
	return vector.StringValue(s.user.Name), nil
}

func (st *statement) showVariables(global bool) *Result {
	l := newListing("Variable_name Value")
	for _, name := range variableNames() {
		value, _ := st.systemVariable(name, global)
		switch value {
		case true:
			l.add(name, "ON")
		case false:
			l.add(name, "OFF")
		case nil:
			l.add(name, "")
		default:
			l.add(name, cellValue(value).String())
		}
	}
	return &l.Result
}
