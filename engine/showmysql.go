package engine

import (
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/mysqltype"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/vector"
)

// showQueries are the SHOW statements that only rename a table of information_schema. $1 is the database.
var showQueries = map[string]string{
	"character set": `SELECT CHARACTER_SET_NAME AS Charset, DESCRIPTION AS Description, DEFAULT_COLLATE_NAME AS "Default collation", MAXLEN AS Maxlen
		FROM information_schema.CHARACTER_SETS`,
	"collation": `SELECT COLLATION_NAME AS "Collation", CHARACTER_SET_NAME AS Charset, ID AS Id, IS_DEFAULT AS "Default", IS_COMPILED AS Compiled,
		SORTLEN AS Sortlen, PAD_ATTRIBUTE AS Pad_attribute FROM information_schema.COLLATIONS`,
	"engines":     `SELECT * FROM information_schema.ENGINES AS e(Engine, Support, Comment, Transactions, XA, Savepoints)`,
	"processlist": `SELECT * FROM information_schema.PROCESSLIST AS p(Id, "User", Host, db, Command, "Time", State, Info)`,
	"table status": `SELECT * EXCLUDE (c, s, t) FROM information_schema.TABLES AS t(c, s, Name, t, Engine, Version, Row_format, "Rows", Avg_row_length,
		Data_length, Max_data_length, Index_length, Data_free, Auto_increment, Create_time, Update_time, Check_time, "Collation", Checksum, Create_options, Comment)
		WHERE s = $1`,
}

const routineColumns = "Db Name Type Definer Modified@ Created@ Security_type Comment character_set_client collation_connection Database+Collation"

// showsOfNothing list kinds of object that lakesql does not have.
var showsOfNothing = map[string]string{
	"plugins": "Name Status Type Library License", "procedure status": routineColumns, "function status": routineColumns,
	"triggers": "Trigger Event Table Statement Timing Created@ sql_mode Definer character_set_client collation_connection Database+Collation",
	"events":   "Db Name Definer Time+zone Type Execute+at@ Interval+value Interval+field Starts@ Ends@ Status Originator#",
	"keys": "Table Non_unique# Key_name Seq_in_index# Column_name Collation Cardinality# Sub_part# Packed Null Index_type Comment Index_comment " +
		"Visible Expression",
}

// showMySQL returns nil for a SHOW that is not one of MySQL's. Where both have one, the dialect decides its columns.
func (st *statement) showMySQL(n *ast.Show) (*Result, error) {
	in, err := st.findDatabase(n.Database)
	if err != nil {
		return nil, err
	}
	var columns []vector.Field
	var described access.Table
	if n.What == "columns" || n.What == "keys" {
		if described, columns, err = st.describeNamed(n.Table, n.Database); err != nil {
			return nil, err
		}
	}
	switch isMySQL := st.script.dialect == ast.MySQL; {
	case showQueries[n.What] != "":
		return st.collectOwn(showQueries[n.What], vector.StringValue(in))
	case showsOfNothing[n.What] != "":
		return &newListing(showsOfNothing[n.What]).Result, nil
	case n.What == "columns":
		return st.showColumns(described, columns, n.Full), nil
	case n.What == "variables":
		return st.showVariables(n.Global), nil
	case n.What == "status":
		return st.showStatus(), nil
	case n.What == "create database":
		return &newListing("Database Create+Database").add(in, "CREATE DATABASE "+backticked(in)+" DEFAULT CHARACTER SET "+textCharset).Result, nil
	case n.What == "databases" && isMySQL:
		return textResult("Database", st.allDatabases()...), nil
	case n.What == "warnings" && isMySQL:
		l := newListing("Level Code# Message")
		for _, warning := range st.session.previous.warnings() {
			l.add("Warning", otherWarning, warning)
		}
		return &l.Result, nil
	}
	return nil, nil
}

// otherWarning is MySQL's code for what has none of its own.
const otherWarning = 1105

// collectOwn runs a query of the engine's own as a part of the statement.
func (st *statement) collectOwn(sql string, params ...vector.Value) (*Result, error) {
	statements, err := planner.Parse(ast.Standard, sql)
	if err != nil {
		return nil, err
	}
	defer func(given []vector.Value) { st.params = given }(st.params)
	st.params = params
	return st.collect(statements[0].Statement.(*ast.Query))
}

// describeNamed returns a table and its columns. in, if it is set, replaces the database of the name.
func (st *statement) describeNamed(name []string, in string) (_ access.Table, _ []vector.Field, err error) {
	t := access.Table{Database: in, Name: name[len(name)-1]}
	if in == "" && len(name) > 1 {
		t.Database = name[len(name)-2]
	} else if in == "" {
		t.Database = st.database
	}
	columns, err := st.columnsOf(t, false)
	return t, columns, err
}

func (st *statement) showColumns(t access.Table, columns []vector.Field, full bool) *Result {
	l := newListing("Field Type Null Key Default Extra")
	if full {
		l = newListing("Field Type Collation Null Key Default Extra Privileges Comment")
	}
	for _, c := range columns {
		if m := mysqltype.Of(c.Type); full {
			l.add(c.Name, m.Full, onlyIf(isMySQLText(m), textCollation), st.nullability(t, c.Name), "", nil, "", access.Select, "")
		} else {
			l.add(c.Name, m.Full, st.nullability(t, c.Name), "", nil, "")
		}
	}
	return &l.Result
}

func backticked(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// showCreateTable keeps to MySQL's layout line for line, since SQLAlchemy and others take a table's columns from it.
func (st *statement) showCreateTable(name []string) (*Result, error) {
	t, columns, err := st.describeNamed(name, "")
	if err != nil {
		return nil, err
	}
	lines := make([]string, len(columns))
	for i, c := range columns {
		lines[i] = "  " + backticked(c.Name) + " " + mysqltype.Of(c.Type).Full
		if st.nullability(t, c.Name) == "NO" {
			lines[i] += " NOT NULL"
		} else {
			lines[i] += " DEFAULT NULL"
		}
	}
	text := "CREATE TABLE " + backticked(t.Name) + " (\n" + strings.Join(lines, ",\n") + "\n) ENGINE=" + engineName + " DEFAULT CHARSET=" + textCharset + " COLLATE=" + textCollation
	return &newListing("Table Create+Table").add(t.Name, text).Result, nil
}

func (st *statement) showStatus() *Result {
	e, running := st.engine, 0
	processes := e.sessions.processes()
	for _, p := range processes {
		if p.text != "" {
			running++
		}
	}
	l := newListing("Variable_name Value")
	for _, count := range []namedCount{
		{"Questions", e.history.total()}, {"Threads_connected", int64(len(processes))}, {"Threads_running", int64(running)},
		{"Uptime", int64(time.Since(e.started) / time.Second)},
	} {
		l.add(count.name, vector.IntValue(count.value).String())
	}
	return &l.Result
}
