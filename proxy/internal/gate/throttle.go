package gate

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// After freeFailures, a guesser's next attempt waits firstDelay from its last failure, and twice as long after each further one.
const (
	freeFailures = 3
	firstDelay   = 250 * time.Millisecond
	longestDelay = 4 * time.Second
	forgiveAfter = 10 * time.Minute
)

// Verdict is the outcome of one check of a password.
type Verdict uint8

// The verdicts.
const (
	Undecided Verdict = iota
	Wrong
	Right
	// stillRight forgives no failures. A client that sends its password with each request would else clear a guesser's on its machine.
	stillRight
)

func verdictOf(matches bool) Verdict {
	if matches {
		return Right
	}
	return Wrong
}

// guesser is who tries a password. Its failures delay neither the user on other machines nor other users of a shared BI server.
type guesser struct {
	network netip.Prefix
	user    string
}

func guesserOf(address net.Addr, user string) guesser {
	g := guesser{user: strings.ToLower(user)}
	if tcp, ok := address.(*net.TCPAddr); ok {
		ip := tcp.AddrPort().Addr().Unmap()
		g.network, _ = ip.Prefix(min(ip.BitLen(), 64)) // one machine commonly has all of an IPv6 /64
	}
	return g
}

// throttle slows down the guessing of passwords. A guesser's attempts take turns, and the wait comes
// before the check, so neither many connections at once nor hanging up on a slow answer gains anything.
type throttle struct {
	records *lru.Cache[guesser, *record]
}

type record struct {
	// turn holds a token while an attempt is under way, and guards the rest.
	turn        chan struct{}
	failures    int
	lastFailure time.Time
}

func newThrottle() *throttle {
	records, _ := lru.New[guesser, *record](10_000) // it fails only for a size below 1
	return &throttle{records}
}

func (t *throttle) attempt(ctx context.Context, who guesser, check func() Verdict) (Verdict, error) {
	r, known := t.records.Get(who)
	if !known {
		r = &record{turn: make(chan struct{}, 1)}
		if earlier, raced, _ := t.records.PeekOrAdd(who, r); raced {
			r = earlier
		}
	}
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return Undecided, ctx.Err()
	}
	if time.Since(r.lastFailure) > forgiveAfter {
		r.failures = 0
	}
	if r.failures >= freeFailures {
		delay := min(firstDelay<<min(r.failures-freeFailures, 16), longestDelay)
		select {
		case <-time.After(time.Until(r.lastFailure.Add(delay))):
		case <-ctx.Done():
			return Undecided, ctx.Err()
		}
	}
	outcome := check()
	switch outcome {
	case Right:
		r.failures = 0
	case Wrong:
		r.failures, r.lastFailure = r.failures+1, time.Now()
	}
	return outcome, ctx.Err()
}

func (t *throttle) failures(who guesser) int {
	r, known := t.records.Peek(who)
	if !known {
		return 0
	}
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	return r.failures
}
