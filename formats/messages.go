package formats

import (
	"context"
	"iter"

	"github.com/lakesql/lakesql/vector"
)

// MessageFormat is a format that also decodes values which arrive whole, as those of a stream do.
// What one value gives never depends on the others. It is safe for concurrent use.
type MessageFormat interface {
	Traits() MessageTraits
	// InspectMessages learns the columns of values, which are nil unless the format infers. It ignores bad ones.
	// Warnings call the values name. A format that is a Reconciler merges several such layouts into the first that it returns.
	InspectMessages(ctx context.Context, env Env, name string, values Values) (Layout, error)
	// NewDecoder returns a decoder of some columns for one worker. sampled says that inference missed some values.
	NewDecoder(env Env, layout Layout, columns []Column, sampled bool) (MessageDecoder, error)
}

// MessageTraits are what a MessageFormat's options say.
type MessageTraits struct {
	Infers    bool // the columns come from the values
	InfersAll bool // and a sample will not do
	SkipsBad  bool
}

// Values yields batches of values, each valid until the next. It starts anew whenever it is ranged over.
type Values = iter.Seq2[[][]byte, error]

// MessageDecoder turns values into rows. It is not safe for concurrent use.
type MessageDecoder interface {
	// Decode gives the sink the values' rows in order, and returns its errors unchanged. A value may have any number of rows.
	Decode(ctx context.Context, values [][]byte, sink MessageSink) error
	// Close gives back the decoder's memory.
	Close()
}

// MessageSink takes what a MessageDecoder makes of values, which it knows by their positions.
type MessageSink interface {
	// Rows takes a batch that is not empty, and the value that each row came from.
	Rows(b *vector.Batch, origins []int32) error
	// Fault is told why a value, or a record in it, has no rows. Decoding goes on if it returns nil, which it may only for
	// sqlerr.BadData. sqlerr.Changed says that the layout did not foresee the value.
	Fault(origin int, err error) error
}
