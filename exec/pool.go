package exec

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// Pool limits how many goroutines compute at once, over all the queries that
// share it. One that blocks gives its slot up, so a stalled query stalls no other.
type Pool struct {
	mu      sync.Mutex
	free    int
	queue   []chan struct{}
	waiting atomic.Int32
}

// NewPool returns a pool with the given number of slots.
func NewPool(slots int) *Pool { return &Pool{free: slots} }

// acquire waits its turn. Once ctx has ended it overdraws instead, since its caller has only cleaning up to do.
func (p *Pool) acquire(ctx context.Context) {
	p.mu.Lock()
	if p.free > 0 {
		p.free--
		p.mu.Unlock()
		return
	}
	turn := make(chan struct{})
	p.queue = append(p.queue, turn)
	p.waiting.Add(1)
	p.mu.Unlock()
	select {
	case <-turn:
	case <-ctx.Done():
		p.mu.Lock()
		defer p.mu.Unlock()
		if at := slices.Index(p.queue, turn); at >= 0 {
			p.queue, p.free = slices.Delete(p.queue, at, at+1), p.free-1
			p.waiting.Add(-1)
		}
	}
}

func (p *Pool) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free < 0 || len(p.queue) == 0 {
		p.free++
		return
	}
	close(p.queue[0])
	p.queue = p.queue[1:]
	p.waiting.Add(-1)
}

// Do runs work in a slot, for a goroutine that holds none.
func (p *Pool) Do(ctx context.Context, work func()) {
	p.acquire(ctx)
	defer p.release()
	work()
}

// GoIfFree starts work in a slot of its own, and reports false if it would have to wait for one.
func (p *Pool) GoIfFree(work func()) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free <= 0 {
		return false
	}
	p.free--
	go func() {
		defer p.release()
		work()
	}()
	return true
}

// without runs wait with the caller's slot given up.
func (p *Pool) without(ctx context.Context, wait func()) {
	p.release()
	defer p.acquire(ctx)
	wait()
}
