package files

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// template is the option path: what the folders below a location are called, and which columns their names hold.
type template struct {
	segments []segment
	// fields are the columns' names, as written and in order.
	fields []string
}

// segment describes the folders of one level.
type segment struct {
	parts   []part
	pattern *regexp.Regexp // with a group for each field
	// hive says that the segment is key={field}, whose value may be escaped or NULL.
	hive bool
}

// part is literal text if it has no name.
type part struct {
	literal   string
	name, key string
	// padded says that a number touches another field, so that only its width tells where it ends.
	padded bool
}

// timeField is a field whose name gives it a meaning.
type timeField struct {
	pattern     string // a 0? in it is the padding
	first, last int64  // of a field with few values
	within      string // the field without which it places no time
}

var timeFields = map[string]timeField{
	"year":   {pattern: `\d{4}`},
	"date":   {pattern: `\d{4}-\d\d-\d\d`},
	"month":  {`1[0-2]|0?[1-9]`, 1, 12, "year"},
	"day":    {`[12]\d|3[01]|0?[1-9]`, 1, 31, "month"},
	"hour":   {`1\d|2[0-3]|0?\d`, 0, 23, "day"},
	"minute": {`[1-5]\d|0?\d`, 0, 59, "hour"},
}

func isTimeField(key string) bool { return timeFields[key].pattern != "" }

// naturalKind is the type of a field that has none declared. It never depends on which folders were listed.
func naturalKind(key string) vector.Kind {
	switch {
	case key == "date":
		return vector.Date
	case isTimeField(key):
		return vector.Int64
	}
	return vector.Varchar
}

var (
	fieldName = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
	plainText = regexp.MustCompile(`^[\w.-]+$`)
)

func parseTemplate(text string) (*template, error) {
	t := &template{}
	for name := range strings.SplitSeq(strings.TrimSuffix(text, "/"), "/") {
		if problem := t.addSegment(name); problem != "" {
			return nil, sqlerr.New(sqlerr.Invalid, "the option path %s; it describes the folders below the location, as '{region}/{year}/{month}/{day}' does", problem)
		}
	}
	if len(t.fields) == 0 {
		return nil, sqlerr.New(sqlerr.Invalid, "the option path has no field such as {year}; fixed folders belong in the location")
	}
	return t, nil
}

func (t *template) has(key string) bool {
	return slices.ContainsFunc(t.fields, func(name string) bool { return strings.ToLower(name) == key })
}

func (t *template) addSegment(text string) (problem string) {
	switch {
	case text == "" || text == "." || text == "..":
		return "has a segment that is empty, . or .."
	case strings.ContainsAny(text, "*?"):
		return "has a wildcard, where a field such as {name} would match any text"
	}
	var s segment
	for text != "" {
		literal, rest, opens := strings.Cut(text, "{")
		name, rest, closes := strings.Cut(rest, "}")
		key := strings.ToLower(name)
		switch {
		case opens != closes || strings.Contains(literal, "}"):
			return "has a brace without its partner"
		case opens && !fieldName.MatchString(name):
			return "has the field {" + name + "}, which is no plain name"
		case opens && t.has(key):
			return "has the field {" + name + "} twice"
		case literal != "":
			s.parts = append(s.parts, part{literal: literal})
		}
		if text = rest; !opens {
			break
		}
		p := part{name: name, key: key}
		if last := len(s.parts) - 1; last >= 0 && s.parts[last].name != "" {
			if !isTimeField(key) && !isTimeField(s.parts[last].key) {
				return "has nothing between {" + s.parts[last].name + "} and {" + name + "}"
			}
			p.padded, s.parts[last].padded = true, true
		}
		s.parts, t.fields = append(s.parts, p), append(t.fields, name)
	}
	s.hive = len(s.parts) == 2 && strings.HasSuffix(s.parts[0].literal, "=")
	if err := s.compile(); err != nil {
		return "is too long, or no UTF-8"
	}
	t.segments = append(t.segments, s)
	return ""
}

func (s *segment) compile() (err error) {
	whole := ""
	for _, p := range s.parts {
		pattern := timeFields[p.key].pattern
		switch {
		case p.name == "":
			whole += regexp.QuoteMeta(p.literal)
			continue
		case pattern == "":
			pattern = `[^/]+?`
		case p.padded:
			pattern = strings.ReplaceAll(pattern, "0?", "0")
		case s.hive:
			pattern += "|" + hiveNull
		}
		whole += "(" + pattern + ")"
	}
	s.pattern, err = regexp.Compile("^" + whole + "$")
	return err
}

// match returns a parent's partitions with those of a folder's name added.
func (s *segment) match(parent []partition, name string) (_ []partition, ok bool) {
	values := s.pattern.FindStringSubmatch(name)
	if values == nil || name == "." || name == ".." || s.parts[0].name != "" && isHidden(name, true) {
		return nil, false
	}
	partitions := slices.Clip(parent)
	for _, p := range s.parts {
		if p.name == "" {
			continue
		}
		values = values[1:]
		text := values[0]
		null := s.hive && text == hiveNull
		// No writer escapes plain text. Leaving such escapes alone gives that text one spelling, which a listing can go straight to.
		if plain := unescape(text); s.hive && !plainText.MatchString(plain) {
			text = plain
		}
		if p.key == "date" && !null && readValue(text).Type.Kind != vector.Date {
			return nil, false
		}
		partitions = append(partitions, partition{name: p.name, key: p.key, text: strings.ToValidUTF8(text, "\uFFFD"), null: null})
	}
	return partitions, true
}

// checkPlacesTime fails unless the time fields narrow a time down step by step.
func (t *template) checkPlacesTime() error {
	if !t.has("year") && !t.has("date") {
		return sqlerr.New(sqlerr.Invalid, "the option time_column needs {year} or {date} in the option path")
	}
	for _, name := range t.fields {
		if within := timeFields[strings.ToLower(name)].within; within != "" && !t.has(within) && (within == "hour" || !t.has("date")) {
			return sqlerr.New(sqlerr.Invalid, "the option path has {%s} without {%s}, which time_column needs", name, within)
		}
	}
	return nil
}
