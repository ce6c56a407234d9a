package worker

import (
	"database/sql"
	"math"
	"time"

	"github.com/lakesql/lakesql/bench/internal/answer"
)

// scanTyped reads rows as a program does, into variables of its own types. The general digest would
// cost more than the drivers, so the values only go through a few multiplications.
func scanTyped(rows *sql.Rows, digest *answer.Digest) error {
	var (
		number int64
		moment time.Time
		text   string
		amount float64
	)
	for rows.Next() {
		if err := rows.Scan(&number, &moment, &text, &amount); err != nil {
			return err
		}
		letters := uint64(len(text))
		for i := range len(text) {
			letters = letters*257 + uint64(text[i])
		}
		digest.AddWords(uint64(number), uint64(moment.UnixNano()), letters, math.Float64bits(amount))
	}
	return rows.Err()
}
