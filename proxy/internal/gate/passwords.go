package gate

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"runtime"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakesql/lakesql/engine"
)

// MaxUserName bounds what a stranger can make the throttle keep.
const MaxUserName = 1024

// Passwords is what logins share. It is safe for concurrent use.
type Passwords struct {
	throttle *throttle
	// known maps the version of a credential to SHA-256 twice over the password that passed its slow check.
	known *lru.Cache[string, [sha256.Size]byte]
	// slowChecks has a place for each that may run, so that strangers cannot take all processors from queries.
	slowChecks chan struct{}
}

// NewPasswords returns one that knows nothing yet.
func NewPasswords() *Passwords {
	known, _ := lru.New[string, [sha256.Size]byte](10_000) // it fails only for a size below 1
	return &Passwords{throttle: newThrottle(), known: known, slowChecks: make(chan struct{}, max(runtime.GOMAXPROCS(0)/2, 1))}
}

// Failures counts the wrong passwords that are held against a user at an address.
func (p *Passwords) Failures(address net.Addr, user string) int {
	return p.throttle.failures(guesserOf(address, user))
}

// Forgive forgets all wrong passwords.
func (p *Passwords) Forgive() { p.throttle.records.Purge() }

// Login is a client's claim to be a user. Each of its checks waits for the throttle, and fails only if the context ends.
type Login struct {
	passwords  *Passwords
	who        guesser
	credential *engine.Credential
}

// Begin starts a login. The credential must be the user's present one.
func (p *Passwords) Begin(address net.Addr, user string, credential *engine.Credential) Login {
	return Login{p, guesserOf(address, user), credential}
}

// NativeReply checks a reply of mysql_native_password.
func (l Login) NativeReply(ctx context.Context, challenge, reply []byte) (Verdict, error) {
	return l.passwords.throttle.attempt(ctx, l.who, func() Verdict { return verdictOf(l.credential.MatchesNative(challenge, reply)) })
}

// SHA2Reply checks a reply of caching_sha2_password. That is undecided unless the password is known from an earlier login.
func (l Login) SHA2Reply(ctx context.Context, challenge, reply []byte) (Verdict, error) {
	return l.passwords.throttle.attempt(ctx, l.who, func() Verdict {
		twice, ok := l.passwords.known.Get(l.credential.Version())
		if !ok {
			return Undecided
		}
		once := sha256.Sum256(append(twice[:], challenge...))
		subtle.XORBytes(once[:], once[:], reply)
		got := sha256.Sum256(once[:])
		return verdictOf(len(reply) == sha256.Size && subtle.ConstantTimeCompare(got[:], twice[:]) == 1)
	})
}

// Password checks the password itself. That is slow only the first time that it is right.
func (l Login) Password(ctx context.Context, password []byte) (Verdict, error) {
	outcome, err := l.passwords.throttle.attempt(ctx, l.who, func() Verdict { return l.check(ctx, password) })
	if outcome == stillRight {
		outcome = Right
	}
	return outcome, err
}

func (l Login) check(ctx context.Context, password []byte) Verdict {
	p, once := l.passwords, sha256.Sum256(password)
	twice := sha256.Sum256(once[:])
	if known, ok := p.known.Get(l.credential.Version()); ok && subtle.ConstantTimeCompare(known[:], twice[:]) == 1 {
		return stillRight
	}
	select {
	case p.slowChecks <- struct{}{}:
		defer func() { <-p.slowChecks }()
	case <-ctx.Done():
		return Undecided
	}
	if len(password) == 0 || !l.credential.Matches(string(password)) {
		return Wrong
	}
	p.known.Add(l.credential.Version(), twice)
	return Right
}
