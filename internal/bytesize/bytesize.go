// Package bytesize reads sizes as options spell them.
package bytesize

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

var units = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// Parse sets target to the bytes that value stands for. Its error says what an option takes.
func Parse(target *int64, value string) error {
	unit := strings.TrimLeft(value, "0123456789.")
	number, err := strconv.ParseFloat(value[:len(value)-len(unit)], 64)
	factor, known := units[strings.ToLower(strings.TrimSpace(unit))]
	if err != nil || !known || number*factor > math.MaxInt64/4 {
		return errors.New("a size such as 256MiB or 2GB, or off")
	}
	*target = int64(number * factor)
	return nil
}
