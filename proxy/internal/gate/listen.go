// Package gate holds what the MySQL and the HTTP server share: who may reach a port, and the checking of passwords.
package gate

import (
	"errors"
	"fmt"
	"net"
)

// ErrExposed is the error of a port that other machines could reach in the clear.
var ErrExposed = errors.New("other machines could connect, and their SQL and rows would travel unencrypted")

// Listen returns given if it is set, and else opens address. It checks an address before it binds it, so that a refused one is never open.
func Listen(address string, given net.Listener, mayExpose bool) (net.Listener, error) {
	check := func(address net.Addr) error {
		if mayExpose || IsLocal(address) {
			return nil
		}
		return fmt.Errorf("%s is no loopback address: %w", address, ErrExposed)
	}
	if given != nil {
		return given, check(given.Addr())
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	} else if err := check(resolved); err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp", resolved)
}

// IsLocal reports whether traffic to or from an address stays on this machine.
func IsLocal(address net.Addr) bool {
	if tcp, ok := address.(*net.TCPAddr); ok {
		return tcp.IP.IsLoopback()
	}
	return address.Network() == "unix" || address.Network() == "pipe"
}
