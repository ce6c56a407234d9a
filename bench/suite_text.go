package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

// text names each file in its query, so that both engines infer its schema
// inside the timing. Each format gets fresh processes, for its resident size.
func (b *bench) text() error {
	formats := []struct {
		name, file, header string
		rows               int
		writeRecord        func(w io.Writer, row int, random *rand.Rand)
		sql                string
	}{
		{"csv", "sales.csv", salesHeader, salesRows, writeSale,
			"SELECT region, count(*), sum(quantity), avg(price) FROM %s GROUP BY region"},
		{"json", "requests.jsonl", "", 2_000_000, writeRequest,
			"SELECT service, count(*), avg(http.latency_ms) FROM %s WHERE http.status >= 500 GROUP BY service"},
	}
	r := b.newReport("text")
	for _, format := range formats {
		if !b.wants(format.name) {
			continue
		}
		folder, err := b.dataset(format.name, func(folder string) error {
			return writeRecords(filepath.Join(folder, format.file), format.header, b.scaled(format.rows), format.writeRecord)
		})
		if err != nil {
			return err
		}
		sql := fmt.Sprintf(format.sql, worker.Quote(filepath.Join(folder, format.file)))
		if err := b.compare(r, folder, "", query{name: format.name, Request: worker.Request{SQL: sql}}); err != nil {
			return err
		}
	}
	return nil
}

func writeRecords(path, header string, rows int, writeRecord func(io.Writer, int, *rand.Rand)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	w := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprint(w, header)
	random := rand.New(rand.NewPCG(1, 1))
	for row := range rows {
		writeRecord(w, row, random)
	}
	return errors.Join(w.Flush(), file.Close())
}

var firstDay = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	salesHeader = "id,day,region,product,quantity,price,note\n"
	salesRows   = 5_000_000
)

func writeSale(w io.Writer, row int, random *rand.Rand) {
	notes := [...]string{"", "paid by card", "gift", "second attempt", `"left at the door, no signature"`, `"marked ""fragile"""`}
	fmt.Fprintf(w, "%d,%s,region-%d,product-%d,%d,%d.%02d,%s\n",
		row, firstDay.AddDate(0, 0, random.IntN(365)).Format(time.DateOnly), random.IntN(40), random.IntN(20_000),
		1+random.IntN(50), random.IntN(900), random.IntN(100), notes[random.IntN(len(notes))])
}

func writeRequest(w io.Writer, row int, random *rand.Rand) {
	statuses := [...]int{200, 200, 200, 200, 200, 200, 204, 302, 404, 500, 200, 200, 200, 200, 304, 503}
	methods := [...]string{"GET", "GET", "POST", "PUT"}
	messages := [...]string{"request finished", "served from cache", `upstream said \"retry\"`, "slow query on the primary"}
	fmt.Fprintf(w, `{"ts":"%s","service":"service-%d","user":{"id":%d,"plan":"tier-%d"},`+
		`"http":{"method":"%s","path":"/api/items/%d","status":%d,"latency_ms":%d.%d},"tags":["zone-%d","v%d"],"message":"%s"}`+"\n",
		firstDay.Add(time.Duration(row)*time.Second).Format(time.RFC3339), random.IntN(30), random.IntN(1_000_000), random.IntN(4),
		methods[random.IntN(len(methods))], random.IntN(100_000), statuses[random.IntN(len(statuses))], random.IntN(2000), random.IntN(10),
		random.IntN(6), random.IntN(9), messages[random.IntN(len(messages))])
}
