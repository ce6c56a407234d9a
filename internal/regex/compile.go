package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const maxInstructions = 1000

type opcode uint8

const (
	opText    opcode = iota
	opOne            // a member of class
	opRun            // as many members of class as there are, and then fewer
	opLazyRun        // no member of class, and then more
	opFork           // go to next, and then to other
	opJump
	opSave   // the place, into the slot numbered other
	opAssert // all of context
	opMatch
)

type instruction struct {
	op      opcode
	context syntax.EmptyOp
	// keepsAll says that nothing which may follow a run is in its class, so giving back cannot help.
	keepsAll    bool
	next, other int
	text        string
	class       *class
	// first has every byte at which a match can go on from here. It says nothing of the text's end.
	first byteSet
}

type program struct {
	code []instruction
	// required is text that every match contains.
	required string
	// prefix is text that every match starts with.
	prefix   string
	anchored bool
	// leadingRun is the class of an unbounded run that every match starts with. Where a match cannot
	// start at a run's beginning, it cannot start further in: it could only end at the same places.
	leadingRun *class
}

// compile returns nil for a pattern that is left to package regexp.
func compile(pattern string) *program {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	p := &program{}
	if err != nil || !p.add(tree) {
		return nil
	}
	p.emit(instruction{op: opMatch})
	p.findFirstBytes()
	p.required = requiredText(tree)
	for tree.Op == syntax.OpCapture || tree.Op == syntax.OpConcat {
		tree = tree.Sub[0]
	}
	switch tree.Op {
	case syntax.OpBeginText:
		p.anchored = true
	case syntax.OpLiteral:
		p.prefix = requiredText(tree)
	case syntax.OpStar, syntax.OpPlus:
		p.leadingRun = classOf(tree.Sub[0])
	}
	return p
}

func (p *program) emit(in instruction) int {
	in.next = len(p.code) + 1
	p.code = append(p.code, in)
	return len(p.code) - 1
}

var contexts = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
	syntax.OpEmptyMatch: 0,
}

func (p *program) add(e *syntax.Regexp) bool {
	if len(p.code) > maxInstructions {
		return false
	}
	switch e.Op {
	case syntax.OpLiteral:
		return p.addLiteral(e)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		p.emit(instruction{op: opOne, class: classOf(e)})
	case syntax.OpCapture:
		p.emit(instruction{op: opSave, other: 2 * e.Cap})
		ok := p.add(e.Sub[0])
		p.emit(instruction{op: opSave, other: 2*e.Cap + 1})
		return ok
	case syntax.OpConcat:
		return !slices.ContainsFunc(e.Sub, func(part *syntax.Regexp) bool { return !p.add(part) })
	case syntax.OpAlternate:
		return p.addChoice(e.Sub)
	case syntax.OpStar:
		return p.addRepeat(e, 0, -1)
	case syntax.OpPlus:
		return p.addRepeat(e, 1, -1)
	case syntax.OpQuest:
		return p.addRepeat(e, 0, 1)
	case syntax.OpRepeat:
		return p.addRepeat(e, e.Min, e.Max)
	default:
		context, known := contexts[e.Op]
		p.emit(instruction{op: opAssert, context: context})
		return known
	}
	return true
}

func (p *program) addLiteral(e *syntax.Regexp) bool {
	// U+FFFD also matches a byte that is not UTF-8, and a surrogate would be encoded as U+FFFD.
	if len(e.Rune) > maxInstructions || slices.Contains([]rune(string(e.Rune)), utf8.RuneError) {
		return false
	} else if e.Flags&syntax.FoldCase == 0 {
		p.emit(instruction{op: opText, text: string(e.Rune)})
		return true
	}
	for _, r := range e.Rune {
		p.emit(instruction{op: opOne, class: foldedClass(r)})
	}
	return true
}

func (p *program) addChoice(choices []*syntax.Regexp) bool {
	var exits []int
	for _, choice := range choices[:len(choices)-1] {
		fork := p.emit(instruction{op: opFork})
		if !p.add(choice) {
			return false
		}
		exits = append(exits, p.emit(instruction{op: opJump}))
		p.code[fork].other = len(p.code)
	}
	ok := p.add(choices[len(choices)-1])
	for _, exit := range exits {
		p.code[exit].next = len(p.code)
	}
	return ok
}

// addRepeat takes a negative most for no bound.
func (p *program) addRepeat(e *syntax.Regexp, least, most int) bool {
	body, lazy := e.Sub[0], e.Flags&syntax.NonGreedy != 0
	for range least {
		if !p.add(body) {
			return false
		}
	}
	if most < 0 {
		if c := classOf(body); c != nil && lazy {
			p.emit(instruction{op: opLazyRun, class: c})
			return true
		} else if c != nil {
			p.emit(instruction{op: opRun, class: c})
			return true
		} else if canBeEmpty(body) {
			return false // which of a loop's empty rounds count is package regexp's to say
		}
	}
	var forks []int
	for len(forks) < most-least || most < 0 && forks == nil {
		if forks = append(forks, p.emit(instruction{op: opFork})); !p.add(body) {
			return false
		}
	}
	if most < 0 {
		back := p.emit(instruction{op: opJump})
		p.code[back].next = forks[0]
	}
	for _, at := range forks {
		fork := &p.code[at]
		if fork.other = len(p.code); lazy {
			fork.next, fork.other = fork.other, fork.next
		}
	}
	return true
}

// classOf returns nil unless e matches exactly one character.
func classOf(e *syntax.Regexp) *class {
	switch {
	case e.Op == syntax.OpCharClass:
		return newClass(e.Rune)
	case e.Op == syntax.OpAnyChar:
		return newClass([]rune{0, unicode.MaxRune})
	case e.Op == syntax.OpAnyCharNotNL:
		return newClass([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case e.Op != syntax.OpLiteral || len(e.Rune) != 1:
		return nil
	case e.Flags&syntax.FoldCase != 0:
		return foldedClass(e.Rune[0])
	}
	return newClass([]rune{e.Rune[0], e.Rune[0]})
}

func canBeEmpty(e *syntax.Regexp) bool {
	switch e.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return false
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return slices.ContainsFunc(e.Sub, canBeEmpty)
	case syntax.OpRepeat:
		return e.Min == 0 || canBeEmpty(e.Sub[0])
	case syntax.OpConcat:
		return !slices.ContainsFunc(e.Sub, func(part *syntax.Regexp) bool { return !canBeEmpty(part) })
	}
	return true
}

// requiredText returns the longest literal that is outside every choice.
func requiredText(e *syntax.Regexp) (longest string) {
	if e.Op == syntax.OpLiteral && e.Flags&syntax.FoldCase == 0 {
		return string(e.Rune)
	} else if e.Op == syntax.OpCapture || e.Op == syntax.OpConcat {
		for _, part := range e.Sub {
			if text := requiredText(part); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// findFirstBytes goes round until nothing changes, since loops jump back.
func (p *program) findFirstBytes() {
	for changed := true; changed; {
		changed = false
		for at := len(p.code) - 1; at >= 0; at-- {
			in := &p.code[at]
			first := p.firstBytes(in)
			changed, in.first = changed || first != in.first, first
			in.keepsAll = in.op == opRun && !in.class.first.overlaps(&p.code[in.next].first)
		}
	}
}

func (p *program) firstBytes(in *instruction) (first byteSet) {
	switch {
	case in.op == opText:
		first.add(in.text[0])
	case in.op == opOne:
		first = in.class.first
	case in.op == opMatch:
		first = anyFirstByte
	case in.context != syntax.EmptyEndText:
		if first = p.code[in.next].first; in.class != nil {
			first.addAll(&in.class.first)
		} else if in.op == opFork {
			first.addAll(&p.code[in.other].first)
		}
	}
	return first
}
