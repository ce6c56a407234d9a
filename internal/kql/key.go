package kql

import (
	"math/bits"
	"slices"
	"strings"
)

// AutoKey is the member of an event that holds its auto-generated keys: @k is short for _auto.k.
const AutoKey = "_auto"

const (
	// maxParts leaves a State a bit for the end of the key.
	maxParts    = 63
	maxKeyBytes = 4096
)

// Key is a path, of which a part may stand for any number of levels.
type Key struct {
	parts []part
	// foreign marks a key in one of the namespaces that only archives have.
	foreign bool
}

type part struct {
	name string
	any  bool
}

// State is the set of places in a Key that the path to a value leads to. The zero State leads nowhere.
type State uint64

// Enter returns the state at a member of the event itself. Only * alone reaches AutoKey without naming it.
func (k *Key) Enter(name string) State {
	if name == AutoKey && k.parts[0].any && len(k.parts) > 1 {
		return 0
	}
	return k.Step(k.reach(0), name)
}

// Follow returns the state at the end of a path from the event.
func (k *Key) Follow(path []string) State {
	s := k.Enter(path[0])
	for _, name := range path[1:] {
		s = k.Step(s, name)
	}
	return s
}

// Step returns the state at a member of an object whose state is s.
func (k *Key) Step(s State, name string) (next State) {
	for s &^= 1 << len(k.parts); s != 0; s &= s - 1 {
		if at := bits.TrailingZeros64(uint64(s)); k.parts[at].any {
			next |= k.reach(at)
		} else if k.parts[at].name == name {
			next |= k.reach(at + 1)
		}
	}
	return next
}

// reach returns a place, and those after it if the wildcards between stand for no level.
func (k *Key) reach(at int) State {
	s := State(1) << at
	for ; at < len(k.parts) && k.parts[at].any; at++ {
		s |= 2 << at
	}
	return s
}

// Ends reports whether the key names a value whose state is s.
func (k *Key) Ends(s State) bool { return s>>len(k.parts) != 0 }

// Continues reports whether the key may name a member of a value whose state is s.
func (k *Key) Continues(s State) bool { return s&^(1<<len(k.parts)) != 0 }

// First returns the member of the event that the key starts with, unless it starts with a wildcard.
func (k *Key) First() (name string, named bool) { return k.parts[0].name, !k.parts[0].any }

// HasWildcard reports whether the key may name more than one path.
func (k *Key) HasWildcard() bool {
	return slices.ContainsFunc(k.parts, func(p part) bool { return p.any })
}

func (k *Key) String() string {
	var chars []char
	for i, p := range k.parts {
		if i > 0 {
			chars = append(chars, char{'.', true})
		}
		if p.any {
			chars = append(chars, char{'*', true})
		}
		for _, b := range []byte(p.name) {
			chars = append(chars, char{byte: b})
		}
	}
	return spell(chars, true)
}

// ParsePath reads a key that has no wildcard, as a projection takes it. Quotes around it are optional.
func ParsePath(text string) (path []string, _ error) {
	p := parser{lexer: lexer{text: text}}
	err := try(func() {
		t := token{kind: quoted, end: len(text)}
		if len(text) > 1 && strings.HasPrefix(text, `"`) && strings.HasSuffix(text, `"`) {
			t.start, t.end = 1, len(text)-1
		}
		key := p.key(t, nil)
		if key.HasWildcard() || key.foreign {
			p.fail(0, `a key to select can have no wildcard, and no prefix but @ (\*, \$, \! and \# are those characters)`)
		}
		for _, part := range key.parts {
			path = append(path, part.name)
		}
	})
	return path, err
}
