package function

import (
	"regexp"
	"strings"

	"github.com/lakesql/lakesql/internal/regex"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func addRegexps(r *registry) {
	r.add("regexp_matches regexp_like", "(text, pattern[, options])",
		"Whether the RE2 pattern matches anywhere. Options: i ignores case, s lets . match a newline, l takes the pattern literally.",
		"regexp_matches('Lake', '^l', 'i')", "true", regexpTest(false))
	r.add("regexp_full_match", "(text, pattern[, options])", "Whether the pattern matches all of the text.",
		"regexp_full_match('lake', 'l.k')", "false", regexpTest(true))
	r.add("regexp_replace", "(text, pattern, replacement[, options])", `Replaces the first match, or every one with the option g. \1 is a group's text.`,
		`regexp_replace('a1b2', '(\d)', '<\1>', 'g')`, "a<1>b<2>", takesFrom(3, varchar, regexpReplace, varchar, varchar, varchar, varchar))
	r.add("regexp_extract", "(text, pattern[, group or list of names][, options])",
		"A group of the first match, 0 being all of it, or empty text. With names, a struct of the groups.",
		`regexp_extract('id=42', '=(\d+)', 1)`, "42", takesFrom(2, varchar, regexpExtract, varchar, varchar, bigint, varchar),
		takes(varchar, regexpExtract, varchar, varchar, varchar), regexpExtractStruct)
	r.add("regexp_substr", "(text, pattern)", "The first match, or NULL.", `regexp_substr('id=42', '\d+')`, "42", takes(varchar, func(r *row) error {
		re, err := r.regexp(2)
		if err != nil {
			return err
		}
		if at := re.First(r.str(0)); at != nil {
			return r.setString(r.str(0)[at[0]:at[1]])
		}
		return r.setNull()
	}, varchar, varchar))
	r.add("regexp_count", "(text, pattern)", "The number of matches.", `regexp_count('a1b22', '\d+')`, "2", takes(bigint, func(r *row) error {
		re, err := r.regexp(2)
		if err != nil {
			return err
		}
		return r.setInt(int64(len(re.All(r.str(0), -1))))
	}, varchar, varchar))
	r.add("regexp_extract_all", "(text, pattern[, group[, options]])", "A group of every match.", `regexp_extract_all('a1b22', '\d+')`, "[1, 22]",
		takesFrom(2, vector.ListOf(varchar), regexpExtractAll, varchar, varchar, bigint, varchar))
	r.add("regexp_split_to_array string_split_regex str_split_regex", "(text, pattern[, options])", "The pieces between matches.",
		`regexp_split_to_array('a1b22c', '\d+')`, "[a, b, c]", takesFrom(2, vector.ListOf(varchar), func(r *row) error {
			re, err := r.regexp(2)
			if err != nil {
				return err
			}
			items, start := r.items()
			for _, piece := range re.Pattern.Split(r.str(0), maxListLen+1) {
				items.SetString(items.Extend(1), piece)
			}
			return r.setList(start)
		}, varchar, varchar, varchar))
	r.add("regexp_escape", "(text)", "A pattern that matches the text literally.", "regexp_escape('a.b')", `a\.b`,
		takes(varchar, func(r *row) error { return r.setString(regexp.QuoteMeta(r.str(0))) }, varchar))
}

type compiledRegexp struct {
	*regex.Matcher
	pattern, options string
}

// regexp returns argument 1 compiled, with any options in argument k.
func (r *row) regexp(k int) (*regex.Matcher, error) {
	pattern, options := r.str(1), r.strOr(k, "")
	if last, ok := r.memoized.(*compiledRegexp); ok && last.pattern == pattern && last.options == options {
		return last.Matcher, nil
	}
	compiled := &compiledRegexp{pattern: strings.Clone(pattern), options: strings.Clone(options)}
	var flags string
	literal := false
	for _, option := range options {
		switch option {
		case 'i', 's':
			flags += "(?" + string(option) + ")"
		case 'c':
			flags += "(?-i)"
		case 'm', 'n', 'p':
			flags += "(?-s)"
		case 'l':
			literal = true
		case 'g', ' ':
		default:
			return nil, r.invalid("%q is not an option", option)
		}
	}
	if literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	re, err := regex.Compile(strings.Clone(flags + pattern))
	if err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "%s: %s", r.name, excerpt(err.Error()))
	}
	compiled.Matcher, r.memoized = re, compiled
	return re, nil
}

func regexpTest(whole bool) overload {
	return takesFrom(2, boolean, func(r *row) error {
		re, err := r.regexp(2)
		switch {
		case err != nil:
			return err
		case whole:
			return r.setBool(re.MatchesWhole(r.str(0)))
		}
		return r.setBool(re.Matches(r.str(0)))
	}, varchar, varchar, varchar)
}

// group returns a group's text in a match, and whether it took part.
func group(text string, match []int, n int64) (string, bool) {
	if n < 0 || n >= int64(len(match)/2) || match[2*n] < 0 {
		return "", false
	}
	return text[match[2*n]:match[2*n+1]], true
}

func regexpReplace(r *row) error {
	re, err := r.regexp(3)
	if err != nil {
		return err
	}
	text, replacement, limit := r.str(0), r.str(2), 1
	if strings.Contains(r.strOr(3, ""), "g") {
		limit = -1
	}
	dst, done := r.text(), 0
	for _, match := range re.All(text, limit) {
		dst, done = append(dst, text[done:match[0]]...), match[1]
		for i := 0; i < len(replacement) && !r.full(dst); i++ {
			c := replacement[i]
			if c == '\\' && i+1 < len(replacement) {
				if next := replacement[i+1]; next-'0' < 10 {
					if int(next-'0') > re.Pattern.NumSubexp() {
						return r.invalid("the pattern has no group %c", next)
					}
					captured, _ := group(text, match, int64(next-'0'))
					dst, i = append(dst, captured...), i+1
					continue
				} else if next == '\\' {
					i++
				}
			}
			dst = append(dst, c)
		}
	}
	return r.setText(append(dst, text[done:]...))
}

func regexpExtract(r *row) error {
	n, optionsAt := int64(0), 2
	if len(r.args) > 2 && r.args[2].Type.Kind == vector.Int64 {
		n, optionsAt = r.int(2), 3
	}
	re, err := r.regexp(optionsAt)
	if err != nil {
		return err
	}
	captured, _ := group(r.str(0), re.First(r.str(0)), n)
	return r.setString(captured)
}

func regexpExtractStruct(c *call) (*Scalar, error) {
	names := vector.ListOf(varchar)
	if !c.matches(varchar, varchar, names) && !c.matches(varchar, varchar, names, varchar) {
		return nil, nil
	}
	given, err := c.constant(2, names)
	if err != nil || len(given.Items) == 0 {
		return nil, err
	}
	members := make([]Arg, len(given.Items))
	for k, name := range given.Items {
		members[k] = Arg{Name: name.Str, Type: varchar}
	}
	fields, err := c.withMembers(nil, members)
	if err != nil {
		return nil, err
	}
	return takesFrom(3, vector.StructOf(fields...), func(r *row) error {
		re, err := r.regexp(3)
		if err != nil {
			return err
		}
		if re.Pattern.NumSubexp() < len(fields) {
			return r.invalid("the pattern has fewer groups than names")
		}
		match := re.First(r.str(0))
		for k, member := range r.out.Children {
			captured, _ := group(r.str(0), match, int64(k+1))
			member.SetString(r.i, captured)
		}
		return nil
	}, varchar, varchar, names, varchar)(c)
}

func regexpExtractAll(r *row) error {
	re, err := r.regexp(3)
	if err != nil {
		return err
	}
	n := r.intOr(2, 0)
	if n < 0 || n > int64(re.Pattern.NumSubexp()) {
		return r.invalid("the pattern has no group %d", n)
	}
	items, start := r.items()
	for _, match := range re.All(r.str(0), maxListLen+1) {
		if captured, ok := group(r.str(0), match, n); ok {
			items.SetString(items.Extend(1), captured)
		} else {
			items.AppendNulls(1)
		}
	}
	return r.setList(start)
}
