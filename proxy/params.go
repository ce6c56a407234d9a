package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/function/calendar"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// readParams reads the rest of COM_STMT_EXECUTE: a bitmap of NULLs, perhaps new types, and the values that were not sent ahead.
func (p *prepared) readParams(f *fields) ([]vector.Value, error) {
	count := uint64(len(p.script.Params()))
	nulls := f.bytes((count + 7) / 8)
	if count > 0 && f.uint(1) != 0 {
		p.types = append(p.types[:0], f.bytes(2*count)...)
	}
	if f.short {
		return nil, errMalformed
	} else if p.longErr != nil {
		return nil, p.longErr
	}
	values := make([]vector.Value, count)
	for i := range values {
		var err error
		switch long, sentAhead := p.long[i]; {
		case !sentAhead && nulls[i/8]&(1<<(i%8)) != 0:
			values[i].Null = true
		case p.types == nil:
			return nil, refusal(mysql.ER_WRONG_ARGUMENTS, "the statement's first execution must give the types of its parameters")
		case sentAhead:
			values[i], err = stringParam(p.types[2*i], long)
		default:
			values[i], err = readParam(f, p.types[2*i], p.types[2*i+1]&mysql.PARAM_UNSIGNED != 0)
		}
		if f.short || errors.Is(err, errMalformed) {
			return nil, errMalformed
		} else if err != nil {
			cause := sqlerr.From(err, sqlerr.Conversion)
			return nil, sqlerr.New(cause.Code, "parameter %d: %s", i+1, cause.Message)
		}
	}
	return values, nil
}

// readParam gives a number the type that package driver would, whatever width the client found enough for it.
func readParam(f *fields, code byte, unsigned bool) (vector.Value, error) {
	switch code {
	case mysql.MYSQL_TYPE_NULL:
		return vector.Value{Null: true}, nil
	case mysql.MYSQL_TYPE_TINY:
		return integerParam(f, 1, unsigned), nil
	case mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_YEAR:
		return integerParam(f, 2, unsigned), nil
	case mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_INT24:
		return integerParam(f, 4, unsigned), nil
	case mysql.MYSQL_TYPE_LONGLONG:
		return integerParam(f, 8, unsigned), nil
	case mysql.MYSQL_TYPE_FLOAT:
		return vector.Value{Type: vector.Float.Type(), Float: float64(math.Float32frombits(uint32(f.uint(4))))}, nil
	case mysql.MYSQL_TYPE_DOUBLE:
		return vector.DoubleValue(math.Float64frombits(f.uint(8))), nil
	case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
		return dateParam(f.counted(), code == mysql.MYSQL_TYPE_DATE)
	case mysql.MYSQL_TYPE_TIME:
		return timeParam(f.counted())
	}
	return stringParam(code, f.counted())
}

func integerParam(f *fields, size uint64, unsigned bool) vector.Value {
	bits, unused := f.uint(size), 64-8*size
	if !unsigned {
		return vector.IntValue(int64(bits<<unused) >> unused)
	} else if bits > math.MaxInt64 {
		return vector.Value{Type: vector.Uint64.Type(), Wide: vector.Int128{Lo: bits}}
	}
	return vector.IntValue(int64(bits))
}

var utc = &function.Settings{Zone: time.UTC}

func stringParam(code byte, data []byte) (vector.Value, error) {
	if len(data) > vector.MaxValueBytes {
		return vector.Value{}, sqlerr.New(sqlerr.Limit, "it is longer than the limit of %d MiB for one value", vector.MaxValueBytes>>20)
	}
	text := vector.StringValue(string(data))
	switch code {
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		return decimalParam(text.Str)
	case mysql.MYSQL_TYPE_JSON:
		return function.CastValue(text, vector.JSON.Type(), utc)
	case mysql.MYSQL_TYPE_VARCHAR, mysql.MYSQL_TYPE_VAR_STRING, mysql.MYSQL_TYPE_STRING, mysql.MYSQL_TYPE_ENUM, mysql.MYSQL_TYPE_SET:
		// Some clients send bytes under these types too.
		if utf8.Valid(data) {
			return text, nil
		}
	case mysql.MYSQL_TYPE_TINY_BLOB, mysql.MYSQL_TYPE_MEDIUM_BLOB, mysql.MYSQL_TYPE_LONG_BLOB, mysql.MYSQL_TYPE_BLOB, mysql.MYSQL_TYPE_BIT:
	default:
		return vector.Value{}, sqlerr.New(sqlerr.Unsupported, "its type, number %d, is not supported", code)
	}
	return vector.Value{Type: vector.Blob.Type(), Str: text.Str}, nil
}

var decimalForm = regexp.MustCompile(`^[-+]?0*(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,4}))?$`)

// decimalParam gives the narrowest DECIMAL that holds every digit.
func decimalParam(text string) (vector.Value, error) {
	parts := decimalForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return vector.Value{}, errors.New("it is no decimal number")
	}
	exponent, _ := strconv.Atoi(cmp.Or(parts[3], "0")) // the form has let only digits through
	whole, scale := max(len(parts[1])+exponent, 0), max(len(parts[2])-exponent, 0)
	spareZeros := len(parts[2]) - len(strings.TrimRight(parts[2], "0"))
	if scale -= min(max(whole+scale-vector.MaxDecimal, 0), spareZeros, scale); whole+scale <= vector.MaxDecimal {
		return function.CastValue(vector.StringValue(text), vector.DecimalOf(max(whole+scale, 1), scale), utc)
	} else if scale == 0 {
		return function.CastValue(vector.StringValue(text), vector.HugeInt.Type(), utc)
	}
	return vector.Value{}, sqlerr.New(sqlerr.OutOfRange, "it has more than the %d digits of a DECIMAL", vector.MaxDecimal)
}

// dateParam gives a TIMESTAMP, which the engine reads in the session's zone wherever it meets an instant.
// A client leaves off the fields at the end that are zero, and may add an offset in minutes.
func dateParam(data []byte, onlyDate bool) (vector.Value, error) {
	if n := len(data); n != 0 && n != 4 && n != 7 && n != 11 && n != 13 {
		return vector.Value{}, errMalformed
	}
	f := fields{rest: data}
	year, month, day := int64(f.uint(2)), int64(f.uint(1)), int64(f.uint(1))
	days, isDate := calendar.MakeDate(year, month, day)
	micros, err := readClock(&f, 23)
	switch {
	case !isDate:
		return vector.Value{}, fmt.Errorf("%04d-%02d-%02d is no date", year, month, day)
	case onlyDate:
		return vector.Value{Type: vector.Date.Type(), Int: days}, nil
	case len(f.rest) > 0:
		offset := int64(int16(f.uint(2))) * calendar.Minute
		return vector.Value{Type: vector.TimestampTZ.Type(), Int: days*calendar.Day + micros - offset}, err
	}
	return vector.Value{Type: vector.Timestamp.Type(), Int: days*calendar.Day + micros}, err
}

// timeParam takes what is no time of day too, since MySQL's TIME is also the result of TIMEDIFF.
func timeParam(data []byte) (vector.Value, error) {
	if n := len(data); n != 0 && n != 8 && n != 12 {
		return vector.Value{}, errMalformed
	}
	f := fields{rest: data}
	negative, days := f.uint(1) != 0, int64(f.uint(4))
	micros, err := readClock(&f, math.MaxUint8) // the C library leaves whole days in the hours
	const mostHours = 838
	if days*24+micros/calendar.Hour > mostHours {
		return vector.Value{}, sqlerr.New(sqlerr.OutOfRange, "a TIME has at most %d hours", mostHours)
	}
	if micros += days * calendar.Day; negative {
		micros = -micros
	}
	return vector.Value{Type: vector.Time.Type(), Int: micros * 1000}, err
}

func readClock(f *fields, lastHour int64) (micros int64, err error) {
	hour, minute, second, fraction := int64(f.uint(1)), int64(f.uint(1)), int64(f.uint(1)), int64(f.uint(4))
	if hour > lastHour || minute > 59 || second > 59 || fraction >= calendar.Second {
		return 0, fmt.Errorf("%02d:%02d:%02d.%06d is no time", hour, minute, second, fraction)
	}
	return hour*calendar.Hour + minute*calendar.Minute + second*calendar.Second + fraction, nil
}
