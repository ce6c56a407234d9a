// Package spec reads a JSON specification, and blames each fault on its path there.
package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lakesql/lakesql/sqlerr"
)

const maxDepth = 60

// Parse reads JSON that may have comments, commas before a closing bracket, and underscores among digits.
func Parse(file string, text []byte) (*Value, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), text)
	if err != nil || !utf8.Valid(text) {
		return nil, sqlerr.New(sqlerr.Syntax, "the text is not UTF-8").InFile(file)
	}
	text = standard(text)
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		before := text[:max(0, syntax.Offset-1)]
		e := sqlerr.New(sqlerr.Syntax, "%v", syntax).InFile(file)
		e.Line, e.Column = 1+bytes.Count(before, []byte("\n")), 1+utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
		return nil, e
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	root := &Value{file: file, path: "$"}
	return root, Catch(func() { root.read(decoder, 0) })
}

// standard returns the text with spaces for all that JSON lacks, so that every line and column stays where it was.
func standard(text []byte) []byte {
	text = bytes.Clone(text)
	blank := func(from, to int) {
		for i := from; i < to; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	isDigit := func(i int) bool { return i < len(text) && text[i] >= '0' && text[i] <= '9' }
	last := -1 // the place of the last byte that counts
	for i := 0; i < len(text); i++ {
		switch rest := text[i:]; {
		case rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r' || rest[0] == '\n':
			continue
		case bytes.HasPrefix(rest, []byte("//")):
			end := bytes.IndexAny(rest, "\r\n")
			if end < 0 {
				end = len(rest)
			}
			blank(i, i+end)
			continue
		case bytes.HasPrefix(rest, []byte("/*")) && bytes.Contains(rest[2:], []byte("*/")):
			blank(i, i+bytes.Index(rest[2:], []byte("*/"))+4)
			continue
		case rest[0] == '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case isDigit(i):
			end, kept := i, i
			for ; isDigit(end) || end < len(text) && (bytes.IndexByte([]byte(".eE+-"), text[end]) >= 0 || text[end] == '_' && isDigit(end-1) && isDigit(end+1)); end++ {
				if text[end] != '_' {
					text[kept], kept = text[end], kept+1
				}
			}
			blank(kept, end)
			i = kept - 1
		case (rest[0] == '}' || rest[0] == ']') && last >= 0 && text[last] == ',':
			text[last] = ' '
		}
		last = i
	}
	return text
}

func (v *Value) read(decoder *json.Decoder, depth int) {
	next := func() json.Token {
		token, err := decoder.Token()
		if err != nil && !errors.Is(err, io.EOF) {
			v.Fail("%v", err)
		}
		return token
	}
	if v.token = next(); v.token != json.Delim('{') && v.token != json.Delim('[') {
		return
	} else if depth == maxDepth {
		v.Fail("this is nested deeper than the limit of %d levels", maxDepth)
	}
	for decoder.More() {
		child := &Value{file: v.file, path: v.path + "[" + strconv.Itoa(len(v.children)) + "]"}
		if v.token == json.Delim('{') {
			name, _ := next().(string)
			if child = v.member(name); slices.ContainsFunc(v.children, func(other *Value) bool { return other.Name == name }) {
				child.Fail("this field is given twice")
			}
		}
		child.read(decoder, depth+1)
		v.children = append(v.children, child)
	}
	next()
}
