package engine

import (
	"errors"
	"maps"
	"net/url"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/bytesize"
	"github.com/lakesql/lakesql/internal/function/calendar"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
)

// settings are the options that can differ between sessions.
type settings struct {
	dialect         ast.Dialect
	threads         int
	timeout         time.Duration
	maxStaleness    time.Duration
	zone            *time.Location
	nullsFirst      [2]bool // ascending and descending
	integerDivision bool
	noCache         bool
	noPushdown      bool
	noRewrite       bool
	alwaysSpill     bool
	// variables has those that were set, and user variables under @name. The map is replaced, never changed.
	variables map[string]any
}

type options struct {
	settings
	cacheSize, memory int64
	tempDir, state    string
	user              string
	maxRunning        int
	slowQuery         time.Duration
	autoViews         bool
	autoViewsSize     int64
	confine, readOnly bool
	javascript        bool
	source, spark     map[string]string
}

const (
	defaultCacheSize     = 256 << 20
	defaultAutoViewsSize = 1 << 30
	minMemory            = 4 << 20
	maxThreads           = 4096
	// assumedMemory stands in where the system does not say how much it has.
	assumedMemory = 4 << 30
)

var sessionOptions = map[string]func(s *settings, value string) error{
	"threads": func(s *settings, value string) (err error) {
		if s.threads, err = strconv.Atoi(value); err != nil || s.threads < 1 || s.threads > maxThreads {
			return errors.New("a whole number from 1 to 4096")
		}
		return nil
	},
	"timeout":       func(s *settings, value string) error { return parseDuration(&s.timeout, value) },
	"max_staleness": func(s *settings, value string) error { return parseDuration(&s.maxStaleness, value) },
	"time_zone": func(s *settings, value string) error {
		zone, ok := calendar.LoadZone(value)
		if s.zone = zone; !ok {
			return errors.New("a zone such as UTC, Europe/Paris or +02:00")
		}
		return nil
	},
	"null_order": func(s *settings, value string) error {
		orders := map[string][2]bool{"last": {}, "first": {true, true}, "first_on_asc_last_on_desc": {true, false}, "last_on_asc_first_on_desc": {false, true}}
		order, ok := orders[strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(value), " ", "_"), "nulls_")]
		if s.nullsFirst = order; !ok {
			return errors.New("last, first, first_on_asc_last_on_desc or last_on_asc_first_on_desc")
		}
		return nil
	},
	"dialect": func(s *settings, value string) error {
		dialect, ok := map[string]ast.Dialect{"standard": ast.Standard, "mysql": ast.MySQL}[strings.ToLower(value)]
		if s.dialect = dialect; !ok {
			return errors.New("standard or mysql")
		}
		return nil
	},
	"integer_division": func(s *settings, value string) error { return parseSwitch(&s.integerDivision, value, true) },
	"pushdown":         func(s *settings, value string) error { return parseSwitch(&s.noPushdown, value, false) },
	"rewrite":          func(s *settings, value string) error { return parseSwitch(&s.noRewrite, value, false) },
	"cache":            func(s *settings, value string) error { return parseSwitch(&s.noCache, value, false) },
	"spill": func(s *settings, value string) error {
		if s.alwaysSpill = strings.EqualFold(value, "always"); !s.alwaysSpill && !strings.EqualFold(value, "auto") {
			return errors.New("auto or always")
		}
		return nil
	},
}

var engineOptions = map[string]func(o *options, value string) error{
	"cache": func(o *options, value string) error {
		if parseSwitch(&o.noCache, value, false) == nil {
			return nil
		}
		return bytesize.Parse(&o.cacheSize, value)
	},
	"memory":     func(o *options, value string) error { return parseMemory(&o.memory, value) },
	"slow_query": func(o *options, value string) error { return parseDuration(&o.slowQuery, value) },
	"max_running": func(o *options, value string) (err error) {
		if o.maxRunning, err = strconv.Atoi(value); err != nil || o.maxRunning < 0 {
			return errors.New("a whole number, or 0 for no limit")
		}
		return nil
	},
	"user": func(o *options, value string) error {
		if o.user = value; value == "" { // an unset variable must not make an admin
			return errors.New("the name of a user")
		}
		return nil
	},
	"temp_dir": func(o *options, value string) error {
		o.tempDir = value
		return nil
	},
	"state": func(o *options, value string) error {
		o.state = value
		return nil
	},
	"auto_views":      func(o *options, value string) error { return parseSwitch(&o.autoViews, value, true) },
	"auto_views_size": func(o *options, value string) error { return bytesize.Parse(&o.autoViewsSize, value) },
	"javascript":      func(o *options, value string) error { return parseSwitch(&o.javascript, value, true) },
	"confine":         func(o *options, value string) error { return parseSwitch(&o.confine, value, true) },
	"read_only":       func(o *options, value string) error { return parseSwitch(&o.readOnly, value, true) },
}

// ParseDSN splits [location][?option=value&...]. In a value, %XX is an escape and + is itself.
func ParseDSN(dsn string) (Config, error) {
	location, query, _ := strings.Cut(dsn, "?")
	config := Config{Location: location, Options: map[string]string{}}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, escaped, ok := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		if isWebURL(location) && !isOption(name) { // the name is not repeated, since it may be a secret itself
			return Config{}, sqlerr.New(sqlerr.Invalid, "what follows ? in a DSN must be lakesql's options; a URL with a query of its own goes in FROM '...', or in Config.Location")
		} else if !ok || err != nil {
			return Config{}, sqlerr.New(sqlerr.Invalid, "what follows ? in a DSN must have the form option=value&option=value, with %% written as %%25")
		} else if _, repeated := config.Options[name]; repeated {
			return Config{}, sqlerr.New(sqlerr.Invalid, "the option %q is given twice", name)
		}
		config.Options[name] = value
	}
	return config, nil
}

func isWebURL(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

func isOption(name string) bool {
	return engineOptions[name] != nil || sessionOptions[name] != nil || files.IsSourceOption(name)
}

func parseOptions(given map[string]string) (options, error) {
	o := options{settings: settings{threads: runtime.GOMAXPROCS(0), zone: time.UTC}, cacheSize: defaultCacheSize, autoViewsSize: defaultAutoViewsSize, source: map[string]string{}, spark: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		var err error
		switch value := given[name]; {
		case engineOptions[name] != nil:
			err = engineOptions[name](&o, value)
		case sessionOptions[name] != nil:
			err = sessionOptions[name](&o.settings, value)
		case files.IsSourceOption(name):
			o.source[name] = value
		default:
			return o, unknownOption(name)
		}
		if err != nil {
			return o, badOption(name, err)
		}
	}
	if o.memory == 0 {
		o.memory = max(availableMemory()/4, minMemory)
	}
	if o.noCache || o.cacheSize == 0 {
		o.noCache, o.cacheSize = true, 0
	}
	return o, nil
}

func unknownOption(name string) *sqlerr.Error {
	known := slices.Concat(slices.Sorted(maps.Keys(engineOptions)), slices.Sorted(maps.Keys(sessionOptions)), files.OptionNames())
	return sqlerr.New(sqlerr.Invalid, "unknown option %q%s", name, suggest.Hint(name, known))
}

func badOption(name string, wanted error) *sqlerr.Error {
	return sqlerr.New(sqlerr.Invalid, "the option %s takes %w", name, wanted)
}

// parseSwitch sets target to ifOn for a word that means yes, and to its opposite for one that means no.
func parseSwitch(target *bool, value string, ifOn bool) error {
	switch strings.ToLower(value) {
	case "true", "on", "1":
		*target = ifOn
	case "false", "off", "0":
		*target = !ifOn
	default:
		return errors.New("on or off")
	}
	return nil
}

func parseDuration(target *time.Duration, value string) error {
	if strings.EqualFold(value, "none") || strings.EqualFold(value, "off") {
		value = "0"
	}
	d, err := time.ParseDuration(value)
	if *target = d; err != nil || d < 0 {
		return errors.New("a duration such as 500ms, 30s or 5m")
	}
	return nil
}

func parseMemory(target *int64, value string) error {
	if bytesize.Parse(target, value) != nil || *target < minMemory {
		return errors.New("a size of at least 4MiB, such as 512MiB or 8GiB")
	}
	return nil
}

// spelled returns the text that sets a session option to its value in s.
func (s *settings) spelled(name string) string {
	choose := func(first bool, a, b string) string {
		if first {
			return a
		}
		return b
	}
	return map[string]string{
		"threads": strconv.Itoa(s.threads), "timeout": s.timeout.String(), "max_staleness": s.maxStaleness.String(), "time_zone": s.zone.String(),
		"null_order": choose(s.nullsFirst[0], choose(s.nullsFirst[1], "first", "first_on_asc_last_on_desc"),
			choose(s.nullsFirst[1], "last_on_asc_first_on_desc", "last")),
		"integer_division": choose(s.integerDivision, "on", "off"), "pushdown": choose(s.noPushdown, "off", "on"),
		"dialect": choose(s.dialect == ast.MySQL, "mysql", "standard"),
		"rewrite": choose(s.noRewrite, "off", "on"), "cache": choose(s.noCache, "off", "on"), "spill": choose(s.alwaysSpill, "always", "auto"),
	}[name]
}
