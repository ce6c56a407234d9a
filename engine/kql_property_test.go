package engine_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/formats/kvir"
	"github.com/lakesql/lakesql/internal/kvirtest"
)

// numbers returns the first column of a query, sorted.
func numbers(db *sql.DB, query string, args ...any) (found []int, _ error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		found = append(found, 0)
		must(0, rows.Scan(&found[len(found)-1]))
	}
	slices.Sort(found)
	return found, rows.Err()
}

// streamMatches returns the places, from 0, of the events that the Go API finds.
func streamMatches(stream []byte, query string, ignoreCase bool) (found []int, _ error) {
	search, err := kvir.NewSearch(query, kvir.Options{IgnoreCase: ignoreCase})
	if err != nil {
		return nil, err
	}
	for event, err := range search.Events(bytes.NewReader(stream)) {
		found = append(found, int(must(event, err).Number-1))
	}
	return found, nil
}

// inArchives says whether event 12, {"a": [1, "x", {"b": 1}]}, matches the queries for which the makers'
// stream search, which does not enter arrays, says otherwise.
var inArchives = map[string]bool{
	`a: 1`: true, `a: "1"`: true, `a: 1.0`: true, `a: +1`: true, `a: 01`: true, `a: 1e0`: true, `a: ?`: true, `a: x`: true, `a: x*`: true,
	`NOT NOT a: 1`: true, `a >= 1`: true, `a < 1.5`: true, `a <= 1.5`: true, `a > 0.5`: true, `NOT a > 1`: true, `a: (1 2)`: true, `a: (OR 1 2)`: true,
	`a.b: 1`: true, `a: {b: 1}`: true, `a: {b: 1 OR c.b: 1}`: true, `a: {NOT b: 2}`: true, `"a.b": 1`: true, `a.*: 1`: true, `a.*.b: 1`: true, `*.b: 1`: true,
	`NOT a: 1`: false, `NOT a: x`: false, `NOT a: x*`: false, `NOT (a: 1 AND b: 2)`: false, `a: (NOT 1 2)`: false, `NOT *: 1`: false,
}

func TestKQLGivesTheStoredAnswers(t *testing.T) {
	made := os.Getenv("LAKESQL_CORPUS") + "/kvir/made/"
	if made == "/kvir/made/" {
		t.Skip("LAKESQL_CORPUS is not set")
	}
	f, stream := folder(t.TempDir()), must(os.ReadFile(made+"kql.clp.zst"))
	var lines []byte
	for event, err := range must(kvir.NewSearch("", kvir.Options{})).Events(bytes.NewReader(stream)) {
		lines = append(append(lines, must(event, err).JSON...), '\n')
	}
	f.put("stream.clp.zst", stream)
	f.put("lines.jsonl", lines)
	db, queries, arrayCases := open(t, string(f)), 0, 0
	for line := range bytes.Lines(must(os.ReadFile(made + "kql.queries.jsonl"))) {
		var c struct {
			Query       string
			CLP         json.RawMessage
			Rules       []int
			CaseMatters []int `json:"rules_case_sensitive"`
		}
		must(0, json.Unmarshal(line, &c))
		var want []int
		fails := json.Unmarshal(c.CLP, &want) != nil
		if queries++; c.Rules != nil {
			want = c.Rules
		}
		if matches, differs := inArchives[c.Query]; differs && matches == slices.Contains(want, 12) {
			t.Errorf("%s is no exception", c.Query)
		} else if differs && matches {
			want, arrayCases = append(want, 12), arrayCases+1
		} else if differs {
			want, arrayCases = slices.DeleteFunc(want, func(event int) bool { return event == 12 }), arrayCases+1
		}
		for event := range 42 { // a is an object in 11, 13 and 14
			if c.Query == "NOT missing: *" || c.Query == "NOT a: *" && (event == 11 || event > 12 && event != 16 && event != 17) {
				want = append(want, event)
			}
		}
		slices.Sort(want)
		for _, ignoreCase := range []bool{true, false} {
			if !ignoreCase && c.CaseMatters != nil {
				want = c.CaseMatters
			}
			check := func(way string, got []int, err error) {
				if (err != nil) != fails || !slices.Equal(got, want) {
					t.Errorf("%s, %s, ignoring case %v: got %v, %v; want %v", c.Query, way, ignoreCase, got, err, want)
				}
			}
			got, err := streamMatches(stream, c.Query, ignoreCase)
			check("in Go", got, err)
			for _, table := range []string{"stream", "lines"} {
				got, err = numbers(db, "SELECT place FROM (SELECT row_number() OVER () - 1 AS place, kql(?, ignore_case => ?) AS found FROM "+table+") WHERE found", c.Query, ignoreCase)
				check("over "+table, got, err)
			}
		}
	}
	if queries < 108 || arrayCases != len(inArchives) {
		t.Errorf("%d queries, of which %d of the %d about arrays", queries, arrayCases, len(inArchives))
	}
}

// kqlWorld draws events and queries from few keys and values, so that they meet.
type kqlWorld struct {
	*rand.Rand
	// nulls allows null in events and in queries. Columns cannot tell it from a missing key.
	nulls bool
}

func (w kqlWorld) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w kqlWorld) scalar(kind string) string {
	if w.nulls && w.IntN(8) == 0 {
		return "null"
	}
	return map[string]string{
		"i": w.pick("1", "2", "-3", "300"), "f": w.pick("1.0", "1.5", "-2.5"), "b": w.pick("true", "false"),
		"s": w.pick(`"x"`, `"Xy"`, `"x y 2"`, `"1"`, `"true"`, `"null"`, `""`, `"é\n"`),
	}[kind]
}

func (w kqlWorld) object(depth int, keys ...string) string {
	var members []string
	for _, i := range w.Perm(len(keys)) {
		if w.IntN(3) > 0 {
			members = append(members, fmt.Sprintf("%q:%s", keys[i], w.value(keys[i], depth)))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

// value goes by the key: m takes any type, and the others one each.
func (w kqlWorld) value(key string, depth int) string {
	list := func(element func() string) string {
		elements := make([]string, w.IntN(3))
		for i := range elements {
			elements[i] = element()
		}
		return "[" + strings.Join(elements, ",") + "]"
	}
	switch choice := w.IntN(4); {
	case key == "o":
		return w.object(depth+1, "i", "s", "m")
	case key == "l":
		return list(func() string { return w.object(depth+1, "i", "s") })
	case key != "m":
		return w.scalar(key)
	case choice == 0 && depth < 3:
		return w.object(depth+1, "i", "m")
	case choice == 1 && depth < 3:
		return list(func() string { return w.value("m", depth+1) })
	}
	return w.scalar(w.pick("i", "f", "b", "s"))
}

// query returns a query, and the plainest reading of docs/kql.md that there is for it.
func (w kqlWorld) query(depth int, ignoreCase bool) (string, func(event any, negated bool) bool) {
	switch choice := w.IntN(5); {
	case depth == 0 || choice > 2:
		return w.filter(ignoreCase)
	case choice == 0:
		text, matches := w.query(depth-1, ignoreCase)
		return "NOT (" + text + ")", func(event any, negated bool) bool { return matches(event, !negated) }
	}
	left, leftMatches := w.query(depth-1, ignoreCase)
	right, rightMatches := w.query(depth-1, ignoreCase)
	op := w.pick("AND", "OR")
	return left + " " + op + " (" + right + ")", func(event any, negated bool) bool {
		if (op == "AND") != negated {
			return leftMatches(event, negated) && rightMatches(event, negated)
		}
		return leftMatches(event, negated) || rightMatches(event, negated)
	}
}

func (w kqlWorld) filter(ignoreCase bool) (string, func(event any, negated bool) bool) {
	key := w.pick("i", "f", "b", "s", "m", "m", "o", "o.i", "o.s", "o.m", "l", "l.i", "l.s", "m.i", "m.m", "*", "*.i", "o.*", "m.*.i", "*.*", "@i", "@*.s", "absent", "I")
	op := w.pick(":", ":", ":", ":", ":", "<", "<=", ">", ">=")
	literal := w.pick("1", "1", "2", "1.0", "1.5", "-2.7", "true", "x", "x*", "*Y*", "?", "x ? *", "*", "*", "", "null", "null")
	if literal == "null" && !w.nulls {
		literal = "false"
	} else if op != ":" && w.IntN(8) > 0 {
		literal = w.pick("1", "1.5", "-2.7")
	}
	number, err := strconv.ParseFloat(literal, 64)
	expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(literal))
	text := regexp.MustCompile(map[bool]string{false: "(?s)", true: "(?is)"}[ignoreCase] + "^" + expression + "$")
	judge := func(value any) (looks, matches bool) {
		switch v := value.(type) {
		case json.Number:
			x := must(v.Float64())
			looks = err == nil && (op != ":" || strings.Contains(v.String(), ".") || number == float64(int(number)))
			return looks, looks && map[string]bool{":": x == number, "<": x < number, "<=": x <= number, ">": x > number, ">=": x >= number}[op]
		case string:
			return op == ":", op == ":" && text.MatchString(strings.ReplaceAll(v, "é", "##"))
		case bool:
			looks = op == ":" && (literal == "true" || literal == "false")
			return looks, looks && fmt.Sprint(v) == literal
		}
		return false, op == ":" && value == nil && literal == "null"
	}
	return fmt.Sprintf("%s %s %q", key, op, literal), func(event any, negated bool) bool {
		var values []any
		for name, member := range event.(map[string]any) {
			if name != "_auto" || key == "*" || key[0] == '@' {
				values = valuesAt(values, map[string]any{name: member}, strings.Split(strings.Replace(key, "@", "_auto.", 1), "."))
			}
		}
		switch {
		case op == ":" && literal == "*":
			return (values != nil) != negated
		case op == ":" && literal == "null" && negated:
			return slices.ContainsFunc(values, func(v any) bool { return v != nil })
		}
		matches := slices.ContainsFunc(values, func(v any) bool { _, matches := judge(v); return matches })
		return matches != negated && (matches || slices.ContainsFunc(values, func(v any) bool { looks, _ := judge(v); return looks }))
	}
}

// valuesAt appends the values other than objects that a path leads to: an array, and also each of its elements.
func valuesAt(found []any, value any, path []string) []any {
	if len(path) > 0 && path[0] == "*" {
		found = valuesAt(found, value, path[1:])
	}
	members, isObject := value.(map[string]any)
	for name, member := range members {
		if len(path) > 0 && path[0] == "*" {
			found = valuesAt(found, member, path)
		} else if len(path) > 0 && path[0] == name {
			found = valuesAt(found, member, path[1:])
		}
	}
	elements, _ := value.([]any)
	for _, element := range elements {
		found = valuesAt(found, element, path)
	}
	if len(path) == 0 && !isObject {
		return append(found, value)
	}
	return found
}

func TestKQLMeansTheSameEverywhere(t *testing.T) {
	for seed := range uint64(sized(4, 2)) {
		w, f := kqlWorld{rand.New(rand.NewPCG(seed, 7)), seed%2 == 0}, folder(t.TempDir())
		var lines []string
		var events []any
		for id := range 80 {
			members := []string{fmt.Sprint(`"id":`, id), w.object(0, "i", "f", "b", "s", "m", "o", "l"), `"_auto":` + w.object(0, "i", "s")}
			members[1] = members[1][1 : len(members[1])-1]
			lines = append(lines, "{"+strings.Join(slices.DeleteFunc(members, func(m string) bool { return m == "" || m == `"_auto":{}` }), ",")+"}")
			decoder := json.NewDecoder(strings.NewReader(lines[id]))
			decoder.UseNumber()
			events = append(events, nil)
			must(0, decoder.Decode(&events[id]))
		}
		stream := kvirtest.Zstd(kvirtest.Stream(lines...))
		f.put("stream.clp.zst", stream)
		f.put("lines.jsonl", []byte(strings.Join(lines, "\n")))
		f.put("parts/a.clp", kvirtest.Stream(lines[:30]...))
		f.put("parts/b.clp", kvirtest.Stream(lines[30:]...))
		settle()
		db, unpushed := open(t, string(f)), open(t, string(f)+"?pushdown=off&cache=off")
		ways := []string{
			"SELECT id FROM stream WHERE %s",
			"SELECT id FROM lines WHERE %s",
			"SELECT id FROM parts WHERE %s OR id < 0",
			"SELECT id FROM lines EXCEPT SELECT id FROM lines WHERE NOT %s",
			"SELECT unnest(list(id) FILTER (%s)) FROM parts",
			"SELECT id FROM (SELECT id, s, o, _auto FROM stream) JOIN (SELECT * EXCLUDE (s, o, _auto) FROM lines) USING (id) WHERE %s",
			"WITH c AS (FROM stream ORDER BY id LIMIT 99) SELECT id FROM (FROM c WHERE id < 9 UNION ALL FROM c WHERE id >= 9) WHERE %s",
		}
		if !w.nulls {
			run(t, db, "CREATE TABLE of_stream AS FROM stream; CREATE TABLE of_lines AS FROM lines")
			ways = append(ways, "SELECT id FROM of_stream WHERE %s", "SELECT id FROM of_lines WHERE NOT NOT %s IS TRUE",
				"SELECT id FROM (SELECT id, i, m FROM stream) JOIN (SELECT * EXCLUDE (i, m) FROM of_lines) USING (id) WHERE %s")
		}
		selective := 0
		for range sized(200, 15) {
			ignoreCase := w.IntN(3) == 0
			query, matches := w.query(3, ignoreCase)
			var want []int
			for id, event := range events {
				if matches(event, false) {
					want = append(want, id)
				}
			}
			if len(want) > 0 && len(want) < len(events) {
				selective++
			}
			if got, err := streamMatches(stream, query, ignoreCase); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d: %s in Go\n got %v, %v\nwant %v", seed, query, got, err, want)
			}
			for i, way := range slices.Concat(ways[:2], ways) {
				sql, on := fmt.Sprintf(way, "kql(?, ignore_case => ?)"), db
				if i < 2 {
					on = unpushed
				}
				if got, err := numbers(on, sql, query, ignoreCase); err != nil || !slices.Equal(got, want) {
					t.Fatalf("seed %d: %s, %v in %s\n got %v, %v\nwant %v", seed, query, ignoreCase, sql, got, err, want)
				}
			}
		}
		if selective < sized(80, 3) {
			t.Errorf("seed %d: only %d queries told events apart", seed, selective)
		}
	}
}
