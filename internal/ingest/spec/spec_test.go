package spec

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestLenientSyntax(t *testing.T) {
	root, err := Parse("s.json", []byte("\ufeff{ // one\r\n \"a//b\": \"1_0 /* \\\" */\", /* two\n */ \"n\": [200_000, 1_000_000.0,], }"))
	if err != nil {
		t.Fatal(err)
	}
	if text, n := root.Get("a//b").Text(""), root.Get("n").Items(); text != `1_0 /* " */` || len(n) != 2 || n[0].Int(0, 0) != 200000 || n[1].Int(0, 0) != 1000000 {
		t.Errorf("got %q and %v", text, n)
	}
}

func TestFaultsHaveAPlace(t *testing.T) {
	for text, want := range map[string]string{
		"{\n /* é */ \"a\": 1_, }": "s.json, line 2",
		"":                         "unexpected end",
		`{"a": 1} x`:               "column 10",
		`{"a": {"b": 1, "b": 2}}`:  "$.a.b: this field is given twice",
		`{"a": [{"nmae": 1}]}`:     `$.a[0].nmae: this field is unknown or not supported; did you mean "name"?`, //nolint:misspell // the typo is the input
		`{"a": [{"name": 1}]}`:     "$.a[0].name: this must be a string",
		`{"a": [{}]}`:              "$.a[0].name: this field is required",
		`[]`:                       "$: this must be an object",
		strings.Repeat("[", 61) + strings.Repeat("]", 61): "limit of 60",
	} {
		root, err := Parse("s.json", []byte(text))
		if err == nil {
			err = Catch(func() { root.Get("a").Items()[0].Only("name").Get("name").Required().Text("") })
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a": [1_0, "x\"//", -2e+5], /* c */ "b": null,} // d`))
	f.Fuzz(func(t *testing.T, text []byte) {
		if json.Valid(text) && !bytes.Equal(standard(text), text) {
			t.Errorf("standard JSON became %q", standard(text))
		}
		if root, err := Parse("s.json", text); root == nil && err == nil {
			t.Error("neither a value nor an error")
		}
	})
}
