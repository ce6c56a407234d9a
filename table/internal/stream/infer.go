package stream

import (
	"context"
	"errors"
	"slices"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/vector"
)

// A sample is a piece from each end of a few partitions.
const (
	sampledPartitions = 8
	pieceMessages     = 1000
	pieceBytes        = 1 << 20
)

// piece is what inference made of some of a range's messages.
type piece struct {
	layout formats.Layout // nil if none had a value
	whole  bool
}

// reconciler is the part of formats.Reconciler that a format which infers must have.
type reconciler interface {
	Reconcile(env formats.Env, layouts []formats.Layout, others []vector.Field) ([]formats.Layout, error)
}

// infer finds the layout. Ranges that were once read whole add to a sample for free, so that what one statement had to learn serves the next.
func (t *streamTable) infer(ctx context.Context, env formats.Env) (err error) {
	traits, name := t.format.Traits(), t.description.URI
	if !traits.Infers {
		t.layout, err = t.format.InspectMessages(ctx, env, name, nil)
		return err
	}
	layouts, err := t.survey(ctx, env, t.thorough || traits.InfersAll)
	if err == nil && layouts == nil && t.guessed {
		layouts, err = t.survey(ctx, env, true)
	}
	if err != nil {
		return err
	} else if layouts == nil {
		t.layout, err = t.format.InspectMessages(ctx, env, name, func(func([][]byte, error) bool) {})
		return err
	}
	if merger, ok := t.format.(reconciler); ok {
		if layouts, err = merger.Reconcile(env, layouts, nil); err != nil {
			return err
		}
	}
	t.layout = layouts[0]
	return nil
}

func (t *streamTable) survey(ctx context.Context, env formats.Env, all bool) (layouts []formats.Layout, err error) {
	t.guessed = false
	partitions := 0
	for i, r := range t.ranges {
		opens := i == 0 || t.ranges[i-1].Partition.Compare(r.Partition) != 0
		closes := i == len(t.ranges)-1 || t.ranges[i+1].Partition.Compare(r.Partition) != 0
		if opens {
			partitions++
		}
		p, known := t.cachedPiece(env, r, true)
		pieces := []piece{p}
		if !known && (all || partitions <= sampledPartitions && (opens || closes)) {
			pieces, err = t.piecesOf(ctx, env, r, all, opens, closes)
		}
		if err != nil {
			return nil, err
		}
		for _, p := range pieces {
			if t.guessed = t.guessed || !p.whole; p.layout != nil {
				layouts = append(layouts, p.layout)
			}
		}
	}
	return layouts, nil
}

// piecesOf inspects all of a range, or its head and its tail where they are those of the partition.
func (t *streamTable) piecesOf(ctx context.Context, env formats.Env, r Range, all, opens, closes bool) (pieces []piece, err error) {
	hasTail := !all && closes && r.isNumbered() && r.Last.Int-r.First.Int >= pieceMessages
	if opens || !hasTail {
		head, err := t.inspect(ctx, env, r, all)
		if pieces = append(pieces, head); err != nil || head.whole {
			return pieces, err
		}
	}
	if hasTail {
		if r.First.Int = r.Last.Int - pieceMessages + 1; r.Version != "" {
			r.Version += " tail"
		}
		tail, err := t.inspect(ctx, env, r, false)
		return append(pieces, piece{layout: tail.layout}), err
	}
	return pieces, nil
}

func (t *streamTable) pieceKey(r Range, whole bool) cache.Key {
	id := t.id + r.Partition.String() + " " + r.Version
	if whole {
		id += " whole"
	}
	return cache.Key{Kind: "stream.layout", ID: id}
}

func (t *streamTable) cachedPiece(env formats.Env, r Range, whole bool) (piece, bool) {
	if r.Version == "" {
		return piece{}, false
	}
	found, ok := env.Cache.Get(t.pieceKey(r, whole))
	p, _ := found.(piece)
	return p, ok
}

var errEnough = errors.New("no more messages are wanted")

// inspect reads all of a range, or its first messages.
func (t *streamTable) inspect(ctx context.Context, env formats.Env, r Range, all bool) (p piece, err error) {
	if p, known := t.cachedPiece(env, r, all); known {
		return p, nil
	}
	hasValue := false
	values := func(yield func([][]byte, error) bool) {
		count, size := 0, 0
		err := t.read(ctx, env, r, func(messages []Message) error {
			var batch [][]byte
			taken := 0
			for ; taken < len(messages) && (all || count < pieceMessages && size < pieceBytes); taken++ {
				if value := messages[taken].Value; value != nil {
					batch, size, hasValue = append(batch, value), size+len(value), true
				}
				count++
			}
			if batch != nil && !yield(slices.Clip(batch), nil) || taken < len(messages) {
				return errEnough
			}
			return nil
		})
		if p.whole = err == nil; err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
	layout, err := t.format.InspectMessages(ctx, env, t.description.URI, values)
	if err != nil {
		return p, err
	} else if hasValue {
		p.layout = layout
	}
	if r.Version != "" {
		env.Cache.Put(t.pieceKey(r, p.whole), p, layout.MemorySize())
	}
	return p, nil
}
