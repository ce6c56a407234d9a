package worker

import (
	"context"
	"database/sql"
	"encoding/gob"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"runtime/pprof"
	"time"

	"github.com/lakesql/lakesql/bench/internal/answer"
)

// Converter turns what a driver scanned into a Value.
type Converter func(scanned any) (answer.Value, error)

// Main is a worker's main function. It answers the requests on standard input
// until that is closed.
func Main(driverName string, convert Converter) {
	dsn := flag.String("dsn", "", "what to open")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	s := server{driverName: driverName, dsn: *dsn, convert: convert}
	if err := s.serve(*profile); err != nil {
		log.Fatal(err)
	}
}

type server struct {
	driverName, dsn string
	convert         Converter
}

func (s server) serve(profile string) error {
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	db, err := sql.Open(s.driverName, s.dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	// SET and SHOW STATS belong to a connection, so all requests share one.
	db.SetMaxOpenConns(1)

	requests, responses := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := responses.Encode(s.measure(db, request)); err != nil {
			return err
		}
	}
}

func (s server) measure(db *sql.DB, request Request) Response {
	var response Response
	if request.Warm {
		if err := s.run(db, request, &response); err != nil {
			return Response{Error: err.Error()}
		}
	}
	repeat := max(request.Repeat, 1)
	resetPeakResident()
	startCPU, start := cpuTime(), time.Now()
	for range repeat {
		response = Response{}
		if err := s.run(db, request, &response); err != nil {
			return Response{Error: err.Error()}
		}
	}
	response.Wall = time.Since(start) / time.Duration(repeat)
	response.CPU = (cpuTime() - startCPU) / time.Duration(repeat)
	response.PeakResident = peakResident()
	return response
}

func (s server) run(db *sql.DB, request Request, response *Response) (err error) {
	if request.Reopen {
		if db, err = sql.Open(s.driverName, s.dsn); err != nil {
			return err
		}
		defer db.Close()
	}
	rows, err := db.QueryContext(context.Background(), request.SQL)
	if err != nil {
		return err
	}
	defer rows.Close()
	if request.Typed {
		return scanTyped(rows, &response.Digest)
	}
	columns, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	result := &response.Result
	scanned, targets := make([]any, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		result.Names = append(result.Names, column.Name())
		result.Types = append(result.Types, column.DatabaseTypeName())
		targets[i] = &scanned[i]
	}
	row := make(answer.Row, len(columns))
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i := range row {
			if row[i], err = s.convert(scanned[i]); err != nil {
				return err
			}
		}
		if request.Digest {
			response.Digest.Add(row)
		} else {
			result.Rows = append(result.Rows, row)
			row = make(answer.Row, len(columns))
		}
	}
	return rows.Err()
}
