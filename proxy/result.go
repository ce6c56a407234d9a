package proxy

import (
	"fmt"
	"io"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// encoder appends a value of a flat vector, which is not NULL. It notes in the column what it could not send as it is.
type encoder func(out []byte, c *resultColumn, row int) []byte

// resultColumn is one column of a result that is being sent.
type resultColumn struct {
	*vector.Vector // that of the present batch
	encode         encoder
	zone           *time.Location
	lostNanos      bool
}

// rowFormat is the text protocol or the binary one.
type rowFormat struct {
	encoderFor func(vector.Type) encoder
	appendRow  func(out []byte, columns []resultColumn, row int) []byte
}

// run sends the result of one statement. After an error, that is all that is left to send.
func (c *conn) run(script *engine.Script, index int, params []vector.Value, format rowFormat) error {
	c.server.questions.Add(1)
	var flags uint16
	if index < script.Len()-1 {
		flags = mysql.SERVER_MORE_RESULTS_EXISTS
	}
	started := time.Now()
	result, err := c.session.Run(c.ctx, script, index, params)
	if err != nil {
		return err
	}
	defer result.Close()
	if len(result.Columns) == 0 {
		c.sendOK(result.RowsAffected, flags)
		return nil
	}
	c.end(mysql.AppendLengthEncodedInteger(c.begin(), uint64(len(result.Columns))))
	c.sendColumns(result.Columns, flags)
	columns := make([]resultColumn, len(result.Columns))
	for i, column := range result.Columns {
		columns[i] = resultColumn{encode: format.encoderFor(column.Type), zone: c.session.Zone()}
	}
	for rows := 0; c.broken == nil; {
		batch, err := result.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a store that hung up
			break
		} else if err != nil {
			return err
		}
		for i, v := range batch.Columns {
			if columns[i].Vector = v; !columns[i].withinYears() {
				return sqlerr.New(sqlerr.OutOfRange, "the column %q has a value outside the years 0 to 9999, which MySQL's types cannot hold; CAST it to VARCHAR", result.Columns[i].Name)
			}
		}
		for row := 0; row < batch.Len && c.broken == nil; row++ {
			c.end(format.appendRow(c.begin(), columns, row))
		}
		// A small and quick result takes one write. In any other, the next batch may be long in coming.
		if rows += batch.Len; rows > vector.BatchSize || time.Since(started) > watchDelay {
			c.flush()
		}
	}
	for i := range columns {
		if columns[i].lostNanos {
			c.session.Warn(fmt.Sprintf("the column %q was cut to microseconds, the most that MySQL's types hold; CAST it to VARCHAR for all digits", result.Columns[i].Name))
		}
	}
	c.sendEOF(flags)
	return nil
}

func (c *resultColumn) isNull(row int) bool { return c.Nulls != nil && c.Nulls[row] }
