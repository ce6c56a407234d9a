package function

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Wildcards among a pattern's characters.
const (
	anyRun  rune = -1
	anyChar rune = -2
)

// likePattern is a compiled LIKE pattern. Without _ it is only text between
// %s, and leftmost searches decide it; otherwise chars is set.
type likePattern struct {
	prefix, suffix string
	middle         []string
	open           bool // it has a %
	chars          []rune
}

func compileLike(pattern, escape string, fold bool) (*likePattern, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return nil, sqlerr.New(sqlerr.Invalid, "the ESCAPE of LIKE must be one character or none")
	}
	var chars []rune
	var segments []string
	var segment []byte
	escaped, hasAnyChar := false, false
	for _, c := range pattern {
		switch {
		case !escaped && string(c) == escape:
			escaped = true
			continue
		case !escaped && c == '%':
			c, segments, segment = anyRun, append(segments, string(segment)), segment[:0]
		case !escaped && c == '_':
			c, hasAnyChar = anyChar, true
		default:
			if fold {
				c = unicode.ToLower(c)
			}
			segment = utf8.AppendRune(segment, c)
		}
		chars, escaped = append(chars, c), false
	}
	switch {
	case escaped:
		return nil, sqlerr.New(sqlerr.Invalid, "a LIKE pattern must not end with its escape character")
	case hasAnyChar:
		return &likePattern{chars: chars}, nil
	case segments == nil:
		return &likePattern{prefix: string(segment)}, nil
	}
	return &likePattern{prefix: segments[0], middle: segments[1:], suffix: string(segment), open: true}, nil
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (p *likePattern) match(text []byte) bool {
	if p.chars != nil {
		return matchWildcards(asString(text), p.chars)
	}
	if !p.open {
		return string(text) == p.prefix
	}
	end := len(text) - len(p.suffix)
	if end < len(p.prefix) || p.prefix != "" && string(text[:len(p.prefix)]) != p.prefix || p.suffix != "" && string(text[end:]) != p.suffix {
		return false
	}
	text = text[len(p.prefix):end]
	for _, segment := range p.middle {
		at := index(text, segment)
		if at < 0 {
			return false
		}
		text = text[at+len(segment):]
	}
	return true
}

// matchWildcards retries only from the last %, which is enough and keeps it quadratic at worst.
func matchWildcards(text string, chars []rune) bool {
	at, k, retryAt, retryK := 0, 0, 0, -1
	for at < len(text) {
		c, size := utf8.DecodeRuneInString(text[at:])
		switch {
		case k < len(chars) && chars[k] == anyRun:
			k++
			retryAt, retryK = at, k
		case k < len(chars) && (chars[k] == anyChar || chars[k] == c):
			at, k = at+size, k+1
		case retryK < 0:
			return false
		default:
			_, size = utf8.DecodeRuneInString(text[retryAt:])
			retryAt += size
			at, k = retryAt, retryK
		}
	}
	for k < len(chars) && chars[k] == anyRun {
		k++
	}
	return k == len(chars)
}

// index is bytes.Index for the short strings of a column. It tests the first
// and last bytes of part at eight places at once, and may read past the end of
// text into its capacity, which here is the rest of the vector's bytes.
func index(text []byte, part string) int {
	last := len(text) - len(part)
	if last < 0 {
		return -1
	}
	if len(part) < 2 || len(part) > 32 || cap(text)-len(text) < 8 {
		return strings.Index(asString(text), part)
	}
	heads, tails := text[:last+8], text[len(part)-1:len(text)+7]
	head, tail := lowBits*uint64(part[0]), lowBits*uint64(part[len(part)-1])
	for i := 0; i <= last; i += 8 {
		diff := (binary.LittleEndian.Uint64(heads[i:i+8]) ^ head) | (binary.LittleEndian.Uint64(tails[i:i+8]) ^ tail)
		for hits := (diff - lowBits) &^ diff & highBits; hits != 0; hits &= hits - 1 {
			if at := i + bits.TrailingZeros64(hits)/8; at <= last && string(text[at:at+len(part)]) == part {
				return at
			}
		}
	}
	return -1
}

// matchAll tests a flat or constant vector against one pattern.
func (p *likePattern) matchAll(out, in *vector.Vector) {
	nulls, mask := out.Nulls, in.Mask()
	if n := len(p.prefix); p.open && p.suffix == "" && len(p.middle) == 0 && n > 0 {
		for i := range out.Ints {
			span := in.Spans[i&mask]
			start := span.Start()
			out.Ints[i] = boolInt((nulls == nil || !nulls[i]) && span.Len() >= n &&
				in.Bytes[start] == p.prefix[0] && string(in.Bytes[start:start+n]) == p.prefix)
		}
		return
	}
	for i := range out.Ints {
		out.Ints[i] = boolInt((nulls == nil || !nulls[i]) && p.match(in.BytesAt(i&mask)))
	}
}

func like(fold bool) overload {
	return func(c *call) (*Scalar, error) {
		params := []vector.Type{varchar, varchar, varchar}[:min(max(len(c.args), 2), 3)]
		if !c.matches(params...) {
			return nil, nil
		}
		total := len(params) == 2
		if !total && c.args[1].Const != nil && c.args[2].Const != nil {
			_, err := compileLike(c.args[1].Const.Str, c.args[2].Const.Str, fold)
			total = err == nil
		}
		return &Scalar{Params: params, Result: boolean, Total: total, NewKernel: func() Kernel {
			return (&likeKernel{fold: fold}).run
		}}, nil
	}
}

type likeKernel struct {
	row
	fold            bool
	pattern, escape string
	compiled        *likePattern
}

// compile makes compiled the pattern of the current row.
func (k *likeKernel) compile() (err error) {
	if pattern, escape := k.str(1), k.strOr(2, ""); k.compiled == nil || pattern != k.pattern || escape != k.escape {
		k.pattern, k.escape = strings.Clone(pattern), strings.Clone(escape)
		k.compiled, err = compileLike(k.pattern, k.escape, k.fold)
	}
	return err
}

func (k *likeKernel) run(out *vector.Vector, args []*vector.Vector) error {
	if k.args, k.i = args, 0; len(args) == 2 && args[1].Const && !k.fold && !k.null(1) {
		if err := k.compile(); err != nil {
			return err
		}
		k.compiled.matchAll(out, args[0])
		return nil
	}
	return k.each(out, args, func(r *row) error {
		if err := k.compile(); err != nil {
			return err
		}
		text := r.bytes(0)
		if k.fold {
			r.buf = appendCased(r.buf[:0], r.str(0), unicode.LowerCase)
			text = r.buf
		}
		return r.setBool(k.compiled.match(text))
	})
}

// textTest is a test of one text against another that is a LIKE with a fixed shape.
func textTest(shape func(p *likePattern, part string)) overload {
	return takesBatch(boolean, func(out *vector.Vector, args []*vector.Vector) error {
		p, in, parts := &likePattern{open: true}, args[0], args[1]
		if parts.Const && !parts.IsNull(0) {
			shape(p, parts.StringAt(0))
			p.matchAll(out, in)
			return nil
		}
		for i := range out.Ints {
			if !out.IsNull(i) {
				shape(p, parts.StringAt(i))
				out.Ints[i] = boolInt(p.match(in.BytesAt(i & in.Mask())))
			}
		}
		return nil
	}, varchar, varchar).total()
}

func addMatching(r *registry) {
	r.add("like like_escape", "text LIKE pattern [ESCAPE c]", "Matches all of the text: % is any run of characters and _ is any one.",
		"'lakesql' LIKE 'l_ke%'", "true", like(false))
	r.add("ilike ilike_escape", "text ILIKE pattern [ESCAPE c]", "LIKE, ignoring case.", "'Lake' ILIKE 'LA%'", "true", like(true))
	r.add("starts_with prefix ^@", "(text, part)", "Whether the text starts with part.", "starts_with('lake', 'la')", "true",
		textTest(func(p *likePattern, part string) { p.prefix = part }))
	r.add("ends_with suffix", "(text, part)", "Whether the text ends with part.", "ends_with('lake', 'ke')", "true",
		textTest(func(p *likePattern, part string) { p.suffix = part }))
	r.add("contains", "(text, part), contains(list, value), contains(map, key)", "Whether the first argument holds the second.",
		"contains('lake', 'ak')", "true",
		textTest(func(p *likePattern, part string) { p.middle = append(p.middle[:0], part) }), listContains, mapContains)
}
