package regex

import (
	"regexp/syntax"
	"strings"
)

// maxChoices bounds a machine's memory, whatever the text's length.
const maxChoices = 1 << 12

type outcome uint8

const (
	failed outcome = iota
	matched
	gaveUp
)

// choice is a way on that has not been tried, or a slot to restore on the way back.
type choice struct {
	// instruction is the one that left the choice.
	instruction int
	// at is a place in the text, or a slot's earlier value. A run can give back as far as floor.
	at, floor int
}

type machine struct {
	*program
	whole   bool
	steps   int // that are left
	groups  []int
	choices []choice
}

// search sets groups to the first match that starts at from or later.
func (m *machine) search(text string, from int) outcome {
	// A failed attempt restores every slot.
	for i := range m.groups {
		m.groups[i] = -1
	}
	if m.anchored || m.whole {
		return m.attempt(text, from)
	}
	for first := &m.code[0].first; from <= len(text); {
		if m.prefix != "" {
			skip := strings.Index(text[from:], m.prefix)
			if skip < 0 {
				return failed
			}
			from += skip
		}
		for from < len(text) && !first.has(text[from]) {
			from++
		}
		if result := m.attempt(text, from); result != failed {
			return result
		}
		if m.leadingRun != nil {
			from = m.leadingRun.runEnd(text, from)
		}
		from = nextCharacter(text, from)
	}
	return failed
}

// attempt looks for a match that starts at one place.
func (m *machine) attempt(text string, start int) outcome {
	m.choices = m.choices[:0]
	code := m.code
	for pc, at := 0, start; ; {
		if m.steps--; m.steps < 0 || len(m.choices) > maxChoices {
			return gaveUp
		}
		in, ok := &code[pc], true
		next := in.next
		switch in.op {
		case opText:
			end := at + len(in.text)
			ok, at = end <= len(text) && code[next].mayStart(text, end) && text[at:end] == in.text, end
		case opOne:
			size := in.class.width(text, at)
			ok, at = size > 0, at+size
		case opRun:
			end := in.class.runEnd(text, at)
			if m.steps -= end - at; end > at && !in.keepsAll {
				m.choices = append(m.choices, choice{pc, end, at})
			}
			at = end
		case opLazyRun:
			m.choices = append(m.choices, choice{instruction: pc, at: at})
		case opFork:
			if !code[next].mayStart(text, at) {
				next = in.other
			} else if code[in.other].mayStart(text, at) {
				m.choices = append(m.choices, choice{instruction: pc, at: at})
			}
		case opSave:
			m.choices = append(m.choices, choice{instruction: pc, at: m.groups[in.other]})
			m.groups[in.other] = at
		case opAssert:
			ok = in.context&^contextAt(text, at) == 0
		case opMatch:
			if ok = !m.whole || at == len(text); ok {
				m.groups[0], m.groups[1] = start, at
				return matched
			}
		}
		if pc = next; !ok {
			if pc, at = m.goBack(text); pc < 0 {
				return failed
			}
		}
	}
}

func (in *instruction) mayStart(text string, at int) bool {
	return at == len(text) || in.first.has(text[at])
}

// goBack takes the latest choice. Its pc is negative if there is none.
func (m *machine) goBack(text string) (pc, at int) {
	for ; len(m.choices) > 0; m.choices = m.choices[:len(m.choices)-1] {
		c := &m.choices[len(m.choices)-1]
		switch in := &m.code[c.instruction]; in.op {
		case opSave:
			m.groups[in.other] = c.at
		case opFork:
			m.choices = m.choices[:len(m.choices)-1]
			return in.other, c.at
		case opRun:
			first := &m.code[in.next].first
			for at := c.at - 1; at >= c.floor; at-- {
				if first.has(text[at]) {
					c.at = at
					return in.next, at
				}
			}
		case opLazyRun:
			for size := in.class.width(text, c.at); size > 0; size = in.class.width(text, c.at) {
				m.steps--
				if c.at += size; m.code[in.next].mayStart(text, c.at) {
					return in.next, c.at
				}
			}
		}
	}
	return -1, 0
}

// contextAt needs only bytes, since words and line ends are ASCII.
func contextAt(text string, at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(text[at-1])
	}
	if at < len(text) {
		after = rune(text[at])
	}
	return syntax.EmptyOpContext(before, after)
}
