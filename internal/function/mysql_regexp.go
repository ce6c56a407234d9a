package function

import (
	"strings"

	"github.com/lakesql/lakesql/internal/regex"
)

func addMySQLRegexps(r *registry) {
	r.add("mysql_regexp_like", "(text, pattern[, options])", "regexp_matches with MySQL's options: i ignores case, m lets ^ and $ match at lines, n lets . match a newline.",
		"mysql_regexp_like('Lake', '^l', 'i')", "true", r.same("regexp_matches").arity(2), takes(boolean, func(r *row) error {
			re, err := r.mysqlRegexp(2)
			if err != nil {
				return err
			}
			return r.setBool(re.Matches(r.str(0)))
		}, varchar, varchar, varchar))
	r.add("mysql_regexp_substr", "(text, pattern[, start[, n[, options]]])", "The nth match from start on, or NULL.", `mysql_regexp_substr('a1b22', '\d+', 1, 2)`, "22",
		takesFrom(2, varchar, func(r *row) error {
			matches, err := r.mysqlMatches(2, 4, max(r.intOr(3, 1), 1))
			if len(matches) == 0 {
				r.out.SetNull(r.i)
				return err
			}
			return r.setString(r.str(0)[matches[0][0]:matches[0][1]])
		}, varchar, varchar, bigint, bigint, varchar))
	r.add("mysql_regexp_replace", "(text, pattern, replacement[, start[, n[, options]]])", "Replaces the nth match from start on, or every one. $1 is a group's text.",
		`mysql_regexp_replace('a1b2', '(\d)', '<$1>')`, "a<1>b<2>", takesFrom(3, varchar, mysqlRegexpReplace, varchar, varchar, varchar, bigint, bigint, varchar))
}

func addRegexpPosition(r *registry) {
	r.add("regexp_instr", "(text, pattern[, start[, n[, end[, options]]]])", "Where the nth match from start on begins or, if end is 1, what follows it; 0 if there is none.",
		`regexp_instr('a1b22', '\d+', 1, 2)`, "4", takesFrom(2, bigint, func(r *row) error {
			matches, err := r.mysqlMatches(2, 5, max(r.intOr(3, 1), 1))
			if r.out.Ints[r.i] = 0; len(matches) == 0 {
				return err
			}
			return r.setInt(charCount(r.str(0)[:matches[0][boolInt(r.intOr(4, 0) != 0)]]) + 1)
		}, varchar, varchar, bigint, bigint, bigint, varchar))
}

// mysqlRegexp returns argument 1 compiled, with any options in argument k.
func (r *row) mysqlRegexp(k int) (*regex.Matcher, error) {
	r.buf = r.buf[:0]
	for _, option := range r.strOr(k, "") {
		at := strings.IndexRune("cimnu", option)
		if at < 0 {
			return nil, r.invalid("%q is not an option", option)
		}
		r.buf = append(r.buf, [...]string{"(?-i)", "(?i)", "(?m)", "(?s)", ""}[at]...)
	}
	r.buf = append(r.buf, r.str(1)...)
	re, err := memo(r, asString(r.buf), regex.Compile)
	if err != nil {
		return nil, r.invalid("%s", excerpt(err.Error()))
	}
	return re, nil
}

// mysqlMatches returns the nth match or, if n is 0, all. The start and the options are the arguments at those places.
func (r *row) mysqlMatches(startAt, optionsAt int, n int64) ([][]int, error) {
	re, err := r.mysqlRegexp(optionsAt)
	if err != nil {
		return nil, err
	}
	start, limit := r.intOr(startAt, 1), -1
	if start < 1 {
		return nil, r.invalid("the start must be 1 or more")
	} else if n > 0 {
		limit = int(min(n, int64(len(r.str(0))+2)))
	}
	from := skipChars(r.str(0), start-1)
	matches := re.All(r.str(0)[from:], limit)
	matches = matches[min(max(limit-1, 0), len(matches)):]
	for _, match := range matches {
		for k, at := range match {
			if at >= 0 {
				match[k] += from
			}
		}
	}
	return matches, nil
}

func mysqlRegexpReplace(r *row) error {
	matches, err := r.mysqlMatches(3, 5, r.intOr(4, 0))
	if err != nil {
		return err
	}
	text, replacement, dst, done := r.str(0), r.str(2), r.text(), 0
	for _, match := range matches {
		dst, done = append(dst, text[done:match[0]]...), match[1]
		for i := 0; i < len(replacement) && !r.full(dst); i++ {
			c, last := replacement[i], i+1 == len(replacement)
			if c == '$' && !last && replacement[i+1]-'0' < 10 {
				n := int64(replacement[i+1] - '0')
				if n >= int64(len(match)/2) {
					return r.invalid("the pattern has no group %d", n)
				}
				captured, _ := group(text, match, n)
				dst, i = append(dst, captured...), i+1
				continue
			} else if c == '\\' && !last {
				i++
			}
			dst = append(dst, replacement[i])
		}
	}
	return r.setText(append(dst, text[done:]...))
}
