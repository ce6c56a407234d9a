package gate

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThrottle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, thief := newThrottle(), guesserOf(&net.TCPAddr{IP: net.ParseIP("2001:db8::1")}, "ann")
		wait := func(who guesser, outcome Verdict) time.Duration {
			started := time.Now()
			if _, err := throttle.attempt(t.Context(), who, func() Verdict { return outcome }); err != nil {
				t.Error(err)
			}
			return time.Since(started)
		}
		var group sync.WaitGroup
		waits := make([]time.Duration, 9)
		for i := range waits {
			group.Go(func() {
				waits[i] = wait(guesserOf(&net.TCPAddr{IP: net.ParseIP(fmt.Sprint("2001:db8::", i)), Port: i}, "Ann"), Wrong)
			})
		}
		group.Wait()
		slices.Sort(waits)
		expect(t, fmt.Sprint(waits), "[0s 0s 0s 250ms 750ms 1.75s 3.75s 7.75s 11.75s]")

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if outcome, err := throttle.attempt(impatient, thief, func() Verdict { return Right }); outcome != Undecided || err == nil {
			t.Error("a password was checked before its turn")
		}
		otherUser, otherMachine := guesser{thief.network, "bob"}, guesserOf(&net.TCPAddr{IP: net.ParseIP("192.0.2.1")}, "ann")
		expect(t, fmt.Sprint(wait(otherUser, Right), wait(otherMachine, Right), wait(thief, Right), wait(thief, Wrong)), "0s 0s 3s 0s")

		for range 5 {
			wait(thief, Wrong)
		}
		expect(t, fmt.Sprint(wait(thief, stillRight), wait(thief, Wrong), wait(thief, Wrong)), "2s 0s 4s")
		time.Sleep(forgiveAfter + time.Second)
		expect(t, fmt.Sprint(wait(thief, Wrong), wait(thief, Wrong)), "0s 0s")
	})
}
