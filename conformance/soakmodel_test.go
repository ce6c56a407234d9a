package conformance_test

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// reading is a row of the soak's tables. Each table is some parts, and the rows of a part follow from its
// number and its generation, so any row of a result tells which rows must come with it.
type reading struct {
	Part       int64  `parquet:"part"`
	Generation int64  `parquet:"generation"`
	N          int64  `parquet:"n"`
	Host       string `parquet:"host,dict"`
	MS         int64  `parquet:"ms"`
}

// readingCount is 0 for a generation in which the part is removed. Part 0 always stays, so that its table does.
func readingCount(part, generation int64) int64 {
	if part > 0 && (part+generation)%7 == 0 {
		return 0
	}
	return 1000 + (part*977+generation/2*613)%3000 // two generations in turn have as many rows
}

func readings(part, generation int64) (rows []reading) {
	for n := range readingCount(part, generation) {
		rows = append(rows, reading{part, generation, n, fmt.Sprint("h", (n*n+generation)%5), (n*31 + generation*17 + part) % 100})
	}
	return rows
}

// insertReadings makes the same rows in SQL.
const insertReadings = `INSERT INTO stored REPLACE WHERE part = %[1]d
	SELECT %[1]d, %[2]d, n, 'h' || ((n * n + %[2]d) %% 5), (n * 31 + %[2]d * 17 + %[1]d) %% 100 FROM range(%[3]d) r(n)`

// fileEncoders has the tables that are folders, by the extension of their files.
var fileEncoders = map[string]func([]reading) []byte{
	"parquet": func(rows []reading) []byte {
		var file bytes.Buffer
		must(0, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(1500), parquet.PageBufferSize(4<<10)))
		return file.Bytes()
	},
	"csv": func(rows []reading) []byte {
		return appendLines([]byte("part,generation,n,host,ms\n"), "%d,%d,%d,%s,%d\n", rows)
	},
	"jsonl": func(rows []reading) []byte {
		return gzipped(appendLines(nil, `{"part":%d,"generation":%d,"n":%d,"host":%q,"ms":%d}`+"\n", rows))
	},
}

func appendLines(text []byte, layout string, rows []reading) []byte {
	for _, r := range rows {
		text = fmt.Appendf(text, layout, r.Part, r.Generation, r.N, r.Host, r.MS)
	}
	return text
}

// soakQuery keeps the parts apart, and starts each row with its part and generation.
type soakQuery struct {
	// sql has @ for the table and # for a number below 100.
	sql string
	// model gives the rest of one part's rows, in order.
	model func(rows []reading, number int64) []string
}

var soakQueries = []soakQuery{
	{"SELECT part, generation, n, host FROM @ WHERE ms >= #", func(rows []reading, least int64) (lines []string) {
		for _, r := range rows {
			if r.MS >= least {
				lines = append(lines, fmt.Sprint(r.N, " ", r.Host))
			}
		}
		return lines
	}},
	{"SELECT part, generation, ms FROM @ WHERE n = # * 30", func(rows []reading, number int64) []string {
		if int(number*30) >= len(rows) {
			return nil
		}
		return []string{fmt.Sprint(rows[number*30].MS)}
	}},
	{"SELECT part, generation, host, count(*), sum(ms) FROM @ GROUP BY ALL ORDER BY ALL", totalsByHost},
	{"SELECT part, generation, host, readings, total FROM @_totals ORDER BY ALL", totalsByHost},
	{"SELECT part, generation, count(DISTINCT n * ms) FROM @ WHERE n > # GROUP BY ALL", func(rows []reading, after int64) []string {
		products := map[int64]bool{}
		for _, r := range rows[after+1:] {
			products[r.N*r.MS] = true
		}
		return []string{fmt.Sprint(len(products))}
	}},
	{"SELECT part, generation, n FROM @ ORDER BY (ms + #) % 100, n DESC", func(rows []reading, shift int64) (lines []string) {
		slices.SortFunc(rows, func(a, b reading) int {
			return cmp.Or(cmp.Compare((a.MS+shift)%100, (b.MS+shift)%100), cmp.Compare(b.N, a.N))
		})
		for _, r := range rows {
			lines = append(lines, fmt.Sprint(r.N))
		}
		return lines
	}},
	// The table is joined on its part alone, so two generations in one statement would show.
	{"SELECT part, a.generation, b.generation, sum(a.ms * b.ms) FROM @ a JOIN @ b USING (part) WHERE a.n = b.n + # GROUP BY ALL",
		func(rows []reading, gap int64) []string {
			var sum int64
			for i, r := range rows[gap:] {
				sum += r.MS * rows[i].MS
			}
			return []string{fmt.Sprint(rows[0].Generation, sum)}
		}},
	{"SELECT part, generation, sum(ms) OVER (PARTITION BY part ORDER BY n) AS so_far FROM @ QUALIFY ms = # ORDER BY n",
		func(rows []reading, wanted int64) (lines []string) {
			var sum int64
			for _, r := range rows {
				if sum += r.MS; r.MS == wanted {
					lines = append(lines, fmt.Sprint(sum))
				}
			}
			return lines
		}},
}

func totalsByHost(rows []reading, _ int64) (lines []string) {
	counts, sums := map[string]int{}, map[string]int64{}
	for _, r := range rows {
		counts[r.Host]++
		sums[r.Host] += r.MS
	}
	for host, count := range counts {
		lines = append(lines, fmt.Sprint(host, " ", count, sums[host]))
	}
	slices.Sort(lines)
	return lines
}

// expected returns the whole rows that a query gives for one generation of a part.
func (q soakQuery) expected(part, generation, number int64) []string {
	rows := readings(part, generation)
	if len(rows) == 0 {
		return nil
	}
	lines := q.model(rows, number)
	for i, line := range lines {
		lines[i] = fmt.Sprint(part, generation, " ", line)
	}
	return lines
}
