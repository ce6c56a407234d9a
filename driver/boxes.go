package driver

import (
	"database/sql/driver"
	"time"
	"unsafe"
)

// boxesAtOnce is small because a value that a caller keeps in an interface keeps its whole block alive.
const boxesAtOnce = 32

// boxes puts values into interfaces with one allocation for a block of them. Go's own conversion
// allocates for each, which would be most of the time in Next. An interface holds each of these types by reference.
type boxes[T int64 | float64 | string | time.Time] struct {
	// typed is the first value, which lends its type word to the others.
	typed driver.Value
	free  []T
	// Blocks double in length, so that a result of one row pays for one value.
	length int
}

// interfaceWords is how Go lays out an empty interface.
type interfaceWords struct{ typ, value unsafe.Pointer }

// box writes a slot once and never again, since what an interface points to must not change.
func (b *boxes[T]) box(value T) driver.Value {
	if len(b.free) == 0 {
		if b.typed == nil {
			b.typed, b.length = value, 1
			return b.typed
		}
		b.length = min(2*b.length, boxesAtOnce)
		b.free = make([]T, b.length)
	}
	slot := &b.free[0]
	*slot, b.free = value, b.free[1:]
	boxed := b.typed
	(*interfaceWords)(unsafe.Pointer(&boxed)).value = unsafe.Pointer(slot)
	return boxed
}
