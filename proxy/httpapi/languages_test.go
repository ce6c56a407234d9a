package httpapi

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/opensearch-project/opensearch-go/v4"
	"github.com/opensearch-project/opensearch-go/v4/opensearchapi"
)

// phrase is one thing said in each language.
type phrase struct{ sql, ppl, dsl string }

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func addRandomEvents(s testServer, random *rand.Rand) {
	orNull := func(value any) any {
		if random.IntN(8) == 0 {
			return ""
		}
		return value
	}
	for file := range 3 {
		text := "id,ts,host,n\n"
		for row := range 60 {
			ts := epoch.Add(time.Duration(random.IntN(3*86_400)) * time.Second).Format(time.DateTime)
			text += fmt.Sprintf("%d,%v,%v,%v\n", 60*file+row, orNull(ts), orNull(fmt.Sprintf("%c%d", 'a'+random.IntN(3), random.IntN(3))), orNull(random.IntN(60)-20))
		}
		s.addFile(fmt.Sprintf("events/zone=%d/rows.csv", file), text)
	}
}

func randomFilter(random *rand.Rand, depth int) phrase {
	same := func(condition, dsl string) phrase { return phrase{condition, condition, dsl} }
	n, letter := random.IntN(60)-20, 'a'+random.IntN(3)
	op := [][2]string{{">", "gt"}, {">=", "gte"}, {"<", "lt"}, {"<=", "lte"}}[random.IntN(4)]
	switch kind := random.IntN(6 + 3*depth); kind {
	case 0:
		return same(fmt.Sprintf("n %s %d", op[0], n), fmt.Sprintf(`{"range": {"n": {%q: %d}}}`, op[1], n))
	case 1:
		at := epoch.Add(time.Duration(n+20) * time.Hour)
		return same(fmt.Sprintf("ts %s '%s'", op[0], at.Format(time.DateTime)), fmt.Sprintf(`{"range": {"ts": {%q: %d}}}`, op[1], at.UnixMilli()))
	case 2:
		return same(fmt.Sprintf("host IN ('%c0', 'b1')", letter), fmt.Sprintf(`{"terms": {"host": ["%c0", "b1"]}}`, letter))
	case 3:
		return same(fmt.Sprintf("host LIKE '%c%%'", letter), fmt.Sprintf(`{"prefix": {"host": "%c"}}`, letter))
	case 4:
		return same(fmt.Sprintf("zone = %d", letter-'a'), fmt.Sprintf(`{"term": {"zone": %d}}`, letter-'a'))
	case 5:
		return phrase{"n IS NOT NULL", "isnotnull(n)", `{"exists": {"field": "n"}}`}
	default:
		a, b := randomFilter(random, depth-1), randomFilter(random, depth-1)
		if kind%3 == 0 {
			return phrase{"(" + a.sql + ") IS NOT TRUE", "not ifnull(" + a.ppl + ", false)", `{"bool": {"must_not": ` + a.dsl + `}}`}
		}
		word, clause := []string{"", " AND ", " OR "}[kind%3], []string{"", "filter", "should"}[kind%3]
		return phrase{"(" + a.sql + word + b.sql + ")", "(" + a.ppl + word + b.ppl + ")", fmt.Sprintf(`{"bool": {%q: [%s, %s]}}`, clause, a.dsl, b.dsl)}
	}
}

// groupings each give a key, as a number or as text.
var groupings = []phrase{
	{"host", "host | rename host as k", `"terms": {"field": "host", "size": 100, "order": {"_key": "asc"}}`},
	{"floor(n / 7) * 7", "span(n, 7) as k", `"histogram": {"field": "n", "interval": 7, "min_doc_count": 1}`},
	{"epoch_ms(ts) // 18000000 * 18000000", "span(ts, 5h) as k | eval k = unix_timestamp(k) * 1000", `"date_histogram": {"field": "ts", "fixed_interval": "5h", "min_doc_count": 1}`},
}

// sameRows compares numbers by value, and returns the number of rows.
func sameRows(t *testing.T, question phrase, answers phrase) int {
	t.Helper()
	var sql, ppl, dsl [][]any
	for text, rows := range map[*string]*[][]any{&answers.sql: &sql, &answers.ppl: &ppl, &answers.dsl: &dsl} {
		if json.Unmarshal([]byte(*text), rows) != nil {
			t.Fatalf("%+v gave %s", question, *text)
		}
	}
	if fmt.Sprint(sql) != fmt.Sprint(ppl) || fmt.Sprint(sql) != fmt.Sprint(dsl) {
		t.Errorf("%+v gave\n%v\n%v\n%v", question, sql, ppl, dsl)
	}
	return len(sql)
}

// rowsOf flattens a search's hits or buckets.
func rowsOf(a answer) string {
	type value struct{ Value any }
	var response struct {
		Hits         struct{ Hits []struct{ Sort []any } }
		Aggregations struct {
			G struct {
				Buckets []struct {
					Key       any
					Count     int `json:"doc_count"`
					Sum, High value
				}
			}
		}
	}
	if a.StatusCode != 200 || json.Unmarshal([]byte(a.text), &response) != nil {
		return a.at()
	}
	rows := [][]any{}
	for _, hit := range response.Hits.Hits {
		rows = append(rows, hit.Sort)
	}
	for _, b := range response.Aggregations.G.Buckets {
		rows = append(rows, []any{b.Key, b.Count, b.Sum.Value, b.High.Value})
	}
	return string(appendJSON(nil, rows))
}

func TestThreeLanguagesAgree(t *testing.T) {
	s, random := start(t, "", Config{}), rand.New(rand.NewPCG(1, 2))
	addRandomEvents(s, random)
	ann := s.addUser("ann")
	s.exec("GRANT SELECT ON events TO ann; CREATE POLICY p ON events USING (id % 3 = 0)")
	rounds, rows := 90, 0
	if testing.Short() {
		rounds = 30
	}
	for round := range rounds {
		// The admin's SQL states the policy itself, so the restricted user's other languages are held to it.
		user, policy, filter, by := s, "true", randomFilter(random, 2), groupings[round%3]
		if round%2 == 1 {
			user, policy = ann, "id % 3 = 0"
		}
		for _, q := range []phrase{{
			fmt.Sprintf("SELECT n, id FROM events WHERE %s AND %s ORDER BY n DESC NULLS LAST, id LIMIT 7 OFFSET 2", policy, filter.sql),
			"source=events | where " + filter.ppl + " | sort - n, id | head 7 from 2 | fields n, id",
			`{"query": ` + filter.dsl + `, "sort": [{"n": "desc"}, "id"], "from": 2, "size": 7}`,
		}, {
			fmt.Sprintf("SELECT %s AS k, count(*), sum(id), max(n) FROM events WHERE %s AND %s AND k IS NOT NULL GROUP BY k ORDER BY k", by.sql, policy, filter.sql),
			"source=events | where " + filter.ppl + " | stats bucket_nullable=false count() as c, sum(id) as s, max(n) as m by " + by.ppl + " | fields k, c, s, m",
			`{"size": 0, "query": ` + filter.dsl + `, "aggs": {"g": {` + by.dsl + `, "aggs": {"sum": {"sum": {"field": "id"}}, "high": {"max": {"field": "n"}}}}}}`,
		}} {
			rows += sameRows(t, q, phrase{s.sql(q.sql), user.ppl(q.ppl), rowsOf(user.ask("POST /events/_search", q.dsl))})
		}
	}
	if rows < 5*rounds {
		t.Errorf("the questions found only %d rows", rows)
	}
}

func TestARestrictedUserInEachLanguage(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("sales.csv", "region,amount,card\neu,1,1111\nus,20,2222\neu,300,3333\n")
	s.addFile("salaries.csv", "amount\n1\n")
	ann := s.addUser("ann")
	s.exec("GRANT SELECT (region, amount) ON sales TO ann; CREATE POLICY p ON sales USING (region = 'eu')")
	expect(t, s.ask("GET /sales/_search", "").at("hits", "total", "value"), "3")

	expect(t, ann.sql("FROM sales"), `[["eu",1],["eu",300]]`)
	expect(t, ann.ppl("source=sales | fields *"), `[["eu",1],["eu",300]]`)
	a := ann.ask("GET /sales/_search", `{"size": 1, "aggs": {"r": {"terms": {"field": "region", "size": 1}}}}`)
	expect(t, a.at("hits"), `{"hits":[{"_id":"0","_index":"sales","_score":1.0,"_source":{"region":"eu","amount":1}}],"max_score":1.0,"total":{"relation":"eq","value":2}}`)
	expect(t, a.at("aggregations", "r", "sum_other_doc_count")+a.at("lakesql", "rows_scanned")+a.at("lakesql", "withheld"), "00true")

	expect(t, ann.ppl("source=sales | where card > 0"), `400 unknown_column: unknown field "card"...`)
	for _, body := range []string{`{"query": {"exists": {"field": "card"}}}`, `{"sort": "card"}`, `{"aggs": {"a": {"max": {"field": "card"}}}}`} {
		expect(t, ann.ask("GET /sales/_search", body).at(), `400 unknown_column: unknown field "card"`)
	}
	expect(t, ann.ppl("source=salaries"), "403 denied: ...")
	expect(t, ann.ask("GET /salaries/_search", "").at(), "403 denied: ...")
}

func TestOpenSearchGoClient(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("_logs/1.csv", "@timestamp,\"it\"\"s\"\n2022-12-01T10:00:00Z,1\n2022-12-01T12:30:00Z,2\n")
	client := must(opensearchapi.NewClient(opensearchapi.Config{Client: opensearch.Config{
		Addresses: []string{"http://" + s.Addr().String()}, Username: "admin", Password: password, CompressRequestBody: true, DiscoverNodesOnStart: new(false),
	}}))
	defer client.Close()
	must(client.Indices.Create(t.Context(), opensearchapi.IndicesCreateReq{Index: "logs", Body: strings.NewReader(virtualIndex)}))
	expect(t, must(client.Index(t.Context(), opensearchapi.IndexReq{Index: "logs", Body: strings.NewReader(`{"path": "_logs/1.csv", "region": "iad"}`)})).Result, "created")
	found := must(client.Search(t.Context(), &opensearchapi.SearchReq{Indices: []string{"logs"}, Params: opensearchapi.SearchParams{Size: new(1)}, Body: strings.NewReader(
		`{"query": {"term": {"region": "iad"}}, "_source": "region", "aggs": {"hours": {"date_histogram": {"field": "@timestamp", "calendar_interval": "1h", "format": "HH"}}}}`)}))
	expect(t, fmt.Sprintf("%d %d %s", found.Hits.Total.Value, len(found.Hits.Hits), found.Hits.Hits[0].Source), `2 1 {"region":"iad"}`)
	expect(t, string(found.Aggregations), `{"hours":{"buckets":[{"doc_count":1,"key":1669888800000,"key_as_string":"10"},`+
		`{"doc_count":0,"key":1669892400000,"key_as_string":"11"},{"doc_count":1,"key":1669896000000,"key_as_string":"12"}]}}`)
	_, err := client.Search(t.Context(), &opensearchapi.SearchReq{Indices: []string{"none"}})
	expect(t, err, "status: 404, type: index_not_found_exception...")
}
