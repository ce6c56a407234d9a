package main

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lakesql/lakesql/internal/suggest"
)

const usage = `lakesql runs SQL over the files in a folder or a bucket.

Usage:
  lakesql [flags]                     start a shell, or run the SQL on standard input
  lakesql query [flags] "SQL; SQL"    run statements; FROM '-' reads standard input
  lakesql serve [flags]               answer MySQL's clients; see lakesql serve --help
  lakesql search [flags] KQL FILE...  print the log events that match; see lakesql search --help
  lakesql segments [flags] SPEC.json  merge files into segments, by a specification of Pinot's
  lakesql ingest [flags] SPEC.json    load a stored table, by a specification of Druid's
  lakesql worker                      what Spark's executors run under the option spark
  lakesql version

Flags:
`

// call is what the arguments ask for.
type call struct {
	command   string // empty for the shell
	sql       string
	dsn       string
	initFiles []string
	output    outputOptions
	usage     string
}

var commandName = regexp.MustCompile(`^[a-zA-Z]+$`)

func parseCall(args []string) (c call, err error) {
	flags := pflag.NewFlagSet("lakesql", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.StringVar(&c.dsn, "dsn", "", "the `DSN`, [location][?option=value&...] (default: the working directory)")
	flags.StringArrayVar(&c.initFiles, "init", nil, "run the declarations in `FILE` first; may be repeated")
	flags.StringVar(&c.output.format, "format", "table", "the `FORMAT` of rows: table, csv, json or jsonl")
	flags.BoolVar(&c.output.rawCSV, "raw-csv", false, "write text in CSV as it is, even if a spreadsheet would run it as a formula")
	flags.BoolVar(&c.output.timing, "timing", false, "report each statement's rows and time, as the shell does")
	help, showVersion := flags.BoolP("help", "h", false, "show this text"), flags.Bool("version", false, "show the version")
	c.usage = usage + flags.FlagUsages()
	if err := flags.Parse(protectComments(args)); err != nil {
		return c, err
	}
	operands := flags.Args()
	if len(operands) > 0 {
		c.command, operands = operands[0], operands[1:]
	}
	switch {
	case *help || c.command == "help":
		c.command = "help"
	case *showVersion:
		c.command = "version"
	case c.command == "query" && len(operands) != 1:
		return c, errors.New(`query takes its SQL as one argument, in quotes: lakesql query "SELECT 1"`)
	case c.command == "query":
		c.sql = operands[0]
	case c.command != "" && !commandName.MatchString(c.command): // it may be a DSN, so it is not repeated
		return c, errors.New("the first argument is no command; a location goes after --dsn, and SQL after query")
	case subcommands[c.command] != nil:
		return c, fmt.Errorf("%s comes before its flags: lakesql %[1]s [flags]", c.command)
	case c.command != "" && c.command != "version":
		return c, fmt.Errorf("unknown command %q%s", c.command, suggest.Hint(c.command, []string{"query", "serve", "search", "segments", "ingest", "version", "help"}))
	case len(operands) > 0:
		return c, errors.New("too many arguments")
	}
	return c, checkFormat(c.output.format)
}

// protectComments ends the flags before a last argument that is SQL with a comment for its first line.
func protectComments(args []string) []string {
	last := len(args) - 1
	if last > 0 && args[last-1] != "--" && strings.HasPrefix(args[last], "--") && strings.Contains(args[last], "\n") {
		return append(args[:last:last], "--", args[last])
	}
	return args
}
