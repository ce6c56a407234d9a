package relay

import (
	"context"
	"io"
	"net"
	"sync"
)

// Ending is what becomes of a connection that is cut.
type Ending int

// The ways to cut a connection.
const (
	Reset Ending = iota
	CleanClose
	// Stall sends nothing more, until the client gives up.
	Stall
)

// Cut describes a fault on a TCP relay.
type Cut struct {
	Ending Ending
	// After is how many bytes from the server a connection still carries, counted from Inject or from the connection's start.
	After int
	// Times is how many connections are cut. Zero is all of them.
	Times int
}

// TCP relays the bytes of any protocol.
type TCP struct {
	// Addr is 127.0.0.1:port.
	Addr string

	stop    context.CancelFunc
	running sync.WaitGroup

	mu                sync.Mutex
	cut               *Cut
	carried           map[net.Conn]int // since Inject
	connections, cuts int
}

// NewTCP starts a relay to a host and port. It panics if it cannot.
func NewTCP(target string) *TCP {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	t := &TCP{Addr: listener.Addr().String(), stop: stop, carried: map[net.Conn]int{}}
	t.running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			t.running.Go(func() { t.serve(ctx, client, target) })
		}
	})
	return t
}

// Inject applies a cut to open connections and later ones. Nil lets all through.
func (t *TCP) Inject(cut *Cut) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut, t.cuts = cut, 0
	clear(t.carried)
}

// Connections counts those accepted so far.
func (t *TCP) Connections() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.connections
}

// Cuts counts the connections cut since Inject.
func (t *TCP) Cuts() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cuts
}

// Close ends the relay and its connections.
func (t *TCP) Close() {
	t.stop()
	t.running.Wait()
}

func (t *TCP) serve(ctx context.Context, client net.Conn, target string) {
	defer client.Close()
	t.mu.Lock()
	t.connections++
	t.mu.Unlock()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })
	t.running.Go(func() {
		defer end()
		_, _ = io.Copy(server, client)
	})
	buffer := make([]byte, 32<<10)
	for {
		n, err := server.Read(buffer)
		n, cut := t.admit(client, n)
		_, writeErr := client.Write(buffer[:n])
		if cut != nil && cut.Ending == Reset {
			reset(client)
		} else if cut != nil && cut.Ending == Stall {
			<-ctx.Done()
		}
		if cut != nil || err != nil || writeErr != nil {
			return
		}
	}
}

// admit returns how many of n bytes may pass, and the cut that follows them if they are not all.
func (t *TCP) admit(client net.Conn, n int) (int, *Cut) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cut == nil || t.cut.Times > 0 && t.cuts >= t.cut.Times {
		return n, nil
	}
	if left := t.cut.After - t.carried[client]; n > left {
		t.cuts++
		return left, t.cut
	}
	t.carried[client] += n
	return n, nil
}
