package json

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/scalar"
	"github.com/lakesql/lakesql/vector"
)

const (
	// batchCells bounds a batch's cells, so that wide records come fewer at a time.
	batchCells = 128 << 10
	// bytesPerCell covers a cell and its value.
	bytesPerCell = 28
	// learnedKeys bounds the keys outside the schema that a parser learns to recognize.
	learnedKeys = 1024
)

// parser checks every byte of each record, and notes where the values that are asked for lie.
type parser struct {
	cutter
	root     *target
	columns  []*target // nil for a search
	searches []*search // one for each of columns
	all      []*target
	account  *record.Account
	learned  int
	err      error
	picked   []scalar.Cell
}

func (l *layout) NewParser(plan record.Plan) (record.Parser, error) {
	planner := planner{Plan: plan, rules: &l.format.rules}
	p := &parser{account: plan.Account, root: &target{field: l.row, kind: vector.Struct}}
	into := make([]*target, len(l.row.members))
	p.columns, p.searches = make([]*target, len(plan.Columns)), make([]*search, len(plan.Columns))
	for i, c := range plan.Columns {
		if c.Search == nil {
			into[c.Index] = planner.target(l.row.members[c.Index], c.Type, l.Columns()[c.Index].Name)
			p.columns[i] = into[c.Index]
		}
	}
	p.root.setKeys(into)
	open := !plan.Env.NamesColumns
	for i, c := range plan.Columns {
		if c.Search != nil {
			var err error
			if p.searches[i], err = planner.search(c.Search, p.root); err != nil {
				return nil, err
			}
			open = open || p.searches[i].IsOpen
		}
	}
	p.root.strict = l.evidence != nil && open
	p.all = planner.all
	p.cutter = cutter{frame: &l.frame, rows: max(1, min(vector.BatchSize, batchCells/(len(p.all)+1))), read: p.readRecord}
	if l.bare {
		p.read = p.readBare
	}
	return p, plan.Account.Grow(1024 * len(p.all))
}

func (p *parser) Cut(w *record.Window, b *record.Batch) {
	if b.Len() == 0 { // several messages may share a batch
		for _, t := range p.all {
			t.cells, t.elements = t.cells[:0], 0
		}
	}
	p.cutter.Cut(w, b)
	b.Err = p.err
}

func (p *parser) readRecord(pos, row int) int {
	if p.data[pos] != '{' {
		return p.refuse(record.Bad, pos, "the record is no object, as the others are")
	}
	return p.readStruct(p.root, pos, row, 0)
}

func (p *parser) readBare(pos, row int) int {
	switch {
	case p.data[pos] == '{':
		return p.refuse(record.Misfit, pos, "the record is an object, as the others are not")
	case len(p.columns) == 0:
		return p.skip(pos, 0)
	}
	return p.readValue(p.columns[0], pos, row, 0)
}

func (p *parser) refuse(severity record.Severity, pos int, message string) int {
	p.refusal = record.Fault{Severity: severity, At: pos, Message: message}
	return failed
}

// reach makes cells at least n long, and reports false if there is no memory for that.
func (p *parser) reach(t *target, n int) bool {
	held := len(t.cells)
	if n > cap(t.cells) {
		room := max(n, 2*cap(t.cells), min(p.rows, 64))
		if p.err == nil {
			p.err = p.account.Grow(bytesPerCell * (room - cap(t.cells)))
		}
		if p.err != nil {
			return false
		}
		t.cells = append(make([]scalar.Cell, 0, room), t.cells...)
	}
	if n > held {
		t.cells = t.cells[:n]
		clear(t.cells[held:])
	}
	return true
}

// store returns end, unless memory runs out.
func (p *parser) store(t *target, slot int, cell scalar.Cell, end int) int {
	if slot == len(t.cells) && slot < cap(t.cells) {
		t.cells = t.cells[:slot+1]
	} else if !p.reach(t, slot+1) {
		return p.refuse(record.Fatal, end, "out of memory")
	}
	t.cells[slot] = cell
	return end
}

func (p *parser) readValue(t *target, pos, slot, depth int) int {
	kind := kindOf[p.data[pos]]
	if slot < len(t.cells) {
		t.forget(slot)
	}
	switch {
	case kind == 0:
		return p.word(pos, "null")
	case kind&t.accepts == 0:
		return p.refuseValue(t, pos, depth)
	case kind == stringKind && t.kind != vector.JSON:
		end := p.plainString(pos)
		if p.escaped = 0; end == 0 {
			if end = p.str(pos); end < 0 {
				return failed
			}
		}
		return p.store(t, slot, scalar.MakeCell(pos+1, end-1)|scalar.Quoted|p.escaped, end)
	case t.kind == vector.Struct:
		if p.store(t, slot, scalar.Quoted, pos) < 0 {
			return failed
		}
		return p.readStruct(t, pos, slot, depth)
	case t.kind == vector.List || t.kind == vector.Map:
		return p.readElements(t, pos, slot, depth)
	}
	end := p.skip(pos, depth)
	if end < 0 {
		return failed
	}
	cell := scalar.MakeCell(pos, end)
	if kind >= objectKind && t.kind == vector.JSON {
		cell |= scalar.Escaped
	}
	return p.store(t, slot, cell, end)
}

func (p *parser) refuseValue(t *target, pos, depth int) int {
	end := p.skip(pos, depth)
	if end < 0 {
		return failed
	}
	var b record.Batch
	b.AddMisfit(t.path, &t.reading, p.data, scalar.MakeCell(pos, end))
	p.refusal = b.Faults[0]
	return failed
}

// readStruct expects the keys in the order of the last object, and looks one up only if it is another.
func (p *parser) readStruct(t *target, pos, slot, depth int) int {
	data, expected := p.data, &t.first
	pos, more := p.open(pos, depth)
	for more {
		k, text := *expected, (*[16]byte)(data[pos:])
		if binary.LittleEndian.Uint64(text[:])&k.masks[0] == k.words[0] && binary.LittleEndian.Uint64(text[8:])&k.masks[1] == k.words[1] &&
			(len(k.text) <= 16 || pos+len(k.text) <= len(data) && string(data[pos:pos+len(k.text)]) == k.text) {
			pos = p.space(pos + len(k.text))
		} else if k, pos = p.lookUp(t, pos); pos < 0 {
			return failed
		} else if k != noKey {
			*expected = k
		}
		if k != noKey {
			expected = &k.next
		}
		start := pos
		if k.into != nil {
			pos = p.readValue(k.into, pos, slot, depth+1)
		} else {
			pos = p.skip(pos, depth+1)
		}
		if k.searched != nil && pos >= 0 {
			pos = p.store(k.searched, slot, scalar.MakeCell(start, pos), pos)
		}
		if pos >= 0 && data[pos] == ',' && data[pos+1] == '"' {
			pos++
		} else {
			pos, more = p.after(pos, '}')
		}
	}
	return pos
}

// lookUp reads a key, and returns it with the position of its value.
func (p *parser) lookUp(t *target, pos int) (*key, int) {
	closing, value := p.key(pos)
	if value < 0 {
		return nil, failed
	}
	text := p.keyText(pos, closing, &p.scratch)
	if k := t.keys[string(text)]; k != nil {
		return k, value
	}
	// Names ignore case, so the statement may mean this key by a column's name.
	var alike *target
	for _, member := range t.inner {
		if len(member.key) == len(text) && strings.EqualFold(member.key, string(text)) {
			alike = member
		}
	}
	if alike == nil && t.strict || alike != nil && !alike.reading.Declared {
		message := "the key " + record.Quote(text) + " is not among the columns"
		if t.path != "" {
			message = fmt.Sprintf("the key %s is not among the members of column %q", record.Quote(text), t.path)
		}
		return nil, p.refuse(record.Misfit, pos, message)
	}
	if alike == nil && (p.learned >= learnedKeys || len(text) > 128) {
		return noKey, value
	}
	k := newKey(string(text), alike)
	if p.learned++; p.learned <= learnedKeys {
		t.keys[string(text)] = k
	}
	return k, value
}

func (p *parser) readElements(t *target, pos, slot, depth int) int {
	first, closer := t.elements, p.data[pos]+2
	pos, more := p.open(pos, depth)
	for ; more; t.elements++ {
		if t.kind == vector.Map {
			closing, value := p.key(pos)
			if value < 0 || p.store(t.inner[0], t.elements, scalar.MakeCell(pos+1, closing)|scalar.Quoted|p.escaped, pos) < 0 {
				return failed
			}
			pos = value
		}
		pos, more = p.after(p.readValue(t.inner[len(t.inner)-1], pos, t.elements, depth+1), closer)
	}
	if pos < 0 {
		return failed
	}
	return p.store(t, slot, scalar.MakeCell(first, t.elements)|scalar.Quoted, pos)
}
