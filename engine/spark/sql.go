package spark

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/engine/internal/cluster"
)

const delimited = ` ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' `

// jobSQL returns a query for the lines of the last stage. It has no LIMIT, which could pass off half a line as a whole one.
func jobSQL(last *cluster.Stage, tasks int, worker string) string {
	// Spark runs this with bash. If the input were left unread, it would report the closed pipe and not the status.
	command := fmt.Sprintf("command -v '%s' >/dev/null && exec '%[1]s' worker; cat >/dev/null; exit 127", strings.ReplaceAll(worker, "'", `'\''`))
	w := &sqlWriter{tasks: tasks, keys: partitionKeys(tasks), command: literal(command)}
	w.WriteString(`SELECT concat_ws('\t', task, input, sender, number, data) FROM (`)
	w.stage(last)
	w.WriteString(")")
	return w.String()
}

type sqlWriter struct {
	strings.Builder
	tasks         int
	keys, command string
}

func (w *sqlWriter) stage(s *cluster.Stage) {
	// The hint keeps adaptive execution from merging tasks. Fillers get their length only after the shuffle.
	fmt.Fprintf(w, "SELECT TRANSFORM(task, input, sender, number, if(input = %d, repeat('x', %d), data))%sUSING %s AS (task int, input int, sender int, number int, data string)%[3]s"+
		"FROM (SELECT /*+ REPARTITION(%[5]d, route) */ * FROM (SELECT element_at(array(%s), receiver + 1) AS route, receiver AS task, input, sender, number, data FROM (",
		cluster.Filler, cluster.FillerBytes, delimited, w.command, w.tasks, w.keys)
	fmt.Fprintf(w, "SELECT /*+ COALESCE(1) */ * FROM (SELECT %d AS task, %d AS input, 0 AS sender, CAST(id AS int) AS number, '' AS data FROM range(0, %d, 1, 1) UNION ALL VALUES ",
		cluster.Everyone, cluster.Filler, cluster.Fillers)
	for i, l := range s.Given {
		fmt.Fprintf(w, "%s(%d, %d, %d, %d, '%s')", strings.Repeat(", ", min(i, 1)), l.Task, l.Input, l.Sender, l.Number, l.Data)
	}
	w.WriteString(")")
	for _, input := range s.Inputs {
		w.WriteString(" UNION ALL (")
		w.stage(input)
		w.WriteString(")")
	}
	fmt.Fprintf(w, ") LATERAL VIEW explode(if(task = %d, sequence(0, %d), array(task))) receivers AS receiver) SORT BY task, input, sender, number)", cluster.Everyone, w.tasks-1)
}

// literal escapes all but plain characters, since Spark also replaces ${names} inside strings.
func literal(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune(" /._-", r) || r > 0x7f {
			quoted.WriteRune(r)
		} else {
			fmt.Fprintf(&quoted, `\u%04x`, r)
		}
	}
	return "'" + quoted.String() + "'"
}

// partitionKeys returns, for each partition, a number that Spark's hash sends there. Any others would be right too, but would leave some partitions with several tasks and some with none.
func partitionKeys(partitions int) string {
	keys := make([]string, partitions)
	for key, left := int32(0), partitions; left > 0; key++ {
		if at := (int(murmur3(key))%partitions + partitions) % partitions; keys[at] == "" {
			keys[at], left = strconv.Itoa(int(key)), left-1
		}
	}
	return strings.Join(keys, ", ")
}

// murmur3 is the 32-bit MurmurHash3 of four bytes, with Spark's seed.
func murmur3(key int32) int32 {
	h := 42 ^ bits.RotateLeft32(uint32(key)*0xcc9e2d51, 15)*0x1b873593
	h = (bits.RotateLeft32(h, 13)*5 + 0xe6546b64) ^ 4
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}
