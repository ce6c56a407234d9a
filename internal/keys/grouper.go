package keys

import "github.com/lakesql/lakesql/vector"

const (
	// maxCodes bounds the combinations of dictionary codes that are remembered.
	maxCodes = 1 << 18
	// codesPerRow bounds the clearing of remembered codes that one row may cause.
	codesPerRow = 8
	// runSample is how many rows of a batch show whether it has runs.
	runSample = 64
)

// Grouper inserts keys into a Table, and hashes as few as it can: one for each
// combination of dictionary codes, or one for each run of equal rows.
type Grouper struct {
	*Table
	cursor Cursor

	dictionaries []*vector.Vector
	rowsSeen     int     // since dictionaries changed
	byCode       []int32 // a key's number plus one, or 0
	numbers      []int32
	picked       []int32
	pickedCodes  []int32
	subset       *vector.Batch
}

// NewGrouper returns an empty Grouper for keys of the given types.
func NewGrouper(types []vector.Type) *Grouper {
	return &Grouper{Table: NewTable(types, 0), dictionaries: make([]*vector.Vector, len(types)), subset: vector.NewBatch(types)}
}

// Clear forgets all keys.
func (g *Grouper) Clear() {
	g.Table.Clear()
	clear(g.byCode)
}

// Size returns the bytes that the grouper occupies.
func (g *Grouper) Size() int64 { return g.Table.Size() + 4*int64(cap(g.byCode)) }

// Insert returns the number of each row's key, valid until the next call.
func (g *Grouper) Insert(columns []*vector.Vector, n int) []int32 {
	g.numbers = Resize(g.numbers, n)
	if g.canUseCodes(columns, n) {
		return g.insertByCode(columns)
	}
	if sample := min(n, runSample); g.markChanges(columns, sample) && 3*count(g.numbers[:sample]) < 2*sample {
		g.markChanges(columns, n)
		return g.insertByRun(columns)
	}
	return g.insert(columns, n)
}

func (g *Grouper) canUseCodes(columns []*vector.Vector, n int) bool {
	codes := 1
	for i, v := range columns {
		if v.Dict == nil {
			return false
		}
		if codes *= v.Dict.Len; codes > maxCodes {
			return false
		}
		if g.dictionaries[i] != v.Dict {
			g.dictionaries[i], g.rowsSeen, g.byCode = v.Dict, 0, g.byCode[:0]
		}
	}
	if g.rowsSeen += n; g.rowsSeen*codesPerRow < codes {
		return false
	}
	if len(g.byCode) == 0 {
		g.byCode = Resize(g.byCode, codes)
		clear(g.byCode)
	}
	return true
}

func (g *Grouper) insertByCode(columns []*vector.Vector) []int32 {
	numbers, byCode := g.numbers, g.byCode
	copy(numbers, columns[0].Codes)
	for _, v := range columns[1:] {
		size := int32(v.Dict.Len)
		for i, code := range v.Codes[:len(numbers)] {
			numbers[i] = numbers[i]*size + code
		}
	}
	missed, codes := g.picked[:0], g.pickedCodes[:0]
	for i, code := range numbers {
		if numbers[i] = byCode[code] - 1; numbers[i] < 0 {
			missed, codes = append(missed, int32(i)), append(codes, code)
		}
	}
	g.picked, g.pickedCodes = missed, codes
	if len(missed) > 0 {
		for i, number := range g.insertRows(columns, missed) {
			numbers[missed[i]], byCode[codes[i]] = number, number+1
		}
	}
	return numbers
}

// markChanges sets the first n of g.numbers to 1 where a row may differ from the one before, and
// elsewhere to 0. It reports false if a column has no cheap way to tell.
func (g *Grouper) markChanges(columns []*vector.Vector, n int) bool {
	changes := g.numbers[:n]
	clear(changes)
	for _, v := range columns {
		switch {
		case v.Const:
		case v.Dict != nil:
			markChangesIn(changes, v.Codes)
		case v.Type.Class() != vector.IntClass:
			return false
		default:
			if markChangesIn(changes, v.Ints); v.Nulls != nil {
				markChangesIn(changes, v.Nulls)
			}
		}
	}
	return n > 0
}

func markChangesIn[T int32 | int64 | bool](changes []int32, values []T) {
	values = values[:len(changes)]
	for i := 1; i < len(values); i++ {
		changes[i] |= int32(Bit(values[i] != values[i-1]))
	}
}

func count(flags []int32) (n int) {
	for _, flag := range flags {
		n += int(flag)
	}
	return n
}

// insertByRun follows markChanges.
func (g *Grouper) insertByRun(columns []*vector.Vector) []int32 {
	g.picked = Resize(g.picked, len(g.numbers)+1)
	starts, numbers, runs := g.picked, g.numbers, 0
	numbers[0] = 1
	for i, changed := range numbers {
		starts[runs] = int32(i)
		runs += int(changed)
		numbers[i] = int32(runs - 1)
	}
	byRun := g.insertRows(columns, starts[:runs])
	for i, run := range numbers {
		numbers[i] = byRun[run]
	}
	return numbers
}

func (g *Grouper) insertRows(columns []*vector.Vector, rows []int32) []int32 {
	for i, v := range columns {
		g.subset.Columns[i].Gather(v, rows)
	}
	return g.insert(g.subset.Columns, len(rows))
}

func (g *Grouper) insert(columns []*vector.Vector, n int) []int32 {
	numbers := g.cursor.Insert(g.Table, columns, n)
	for i, v := range columns {
		if HasTwins(v.Type) {
			preferTwins(g.Keys.Columns[i], v, numbers)
		}
	}
	return numbers
}
