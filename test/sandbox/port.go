package sandbox

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

const loopback = "127.0.0.1"

func loopbackURL(scheme string, port int) string {
	return scheme + "://" + net.JoinHostPort(loopback, strconv.Itoa(port))
}

// DeadURL returns an address that refuses connections until the sandbox stops.
func (s *Sandbox) DeadURL() (string, error) {
	port, err := s.reservePort()
	return loopbackURL("https", port), err
}

// reservePort picks a free port and holds it until the sandbox stops, with a
// socket that is bound but never listens. A server that sets SO_REUSEPORT, or SO_REUSEADDR as Go's do, can
// listen there, and the kernel hands the port to nobody else meanwhile.
func (s *Sandbox) reservePort() (int, error) {
	syscall.ForkLock.RLock()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(socket)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return 0, fmt.Errorf("reserving a port: %w", err)
	}
	s.onStop(func() { _ = unix.Close(socket) })

	port, err := bindShared(socket)
	if err != nil {
		return 0, fmt.Errorf("reserving a port: %w", err)
	}
	return port, nil
}

func bindShared(socket int) (int, error) {
	if err := unix.Bind(socket, &unix.SockaddrInet4{Addr: netip.MustParseAddr(loopback).As4()}); err != nil {
		return 0, err
	}
	// Set before binding, these would let the kernel pick a port that is already shared.
	for _, option := range []int{unix.SO_REUSEPORT, unix.SO_REUSEADDR} {
		if err := unix.SetsockoptInt(socket, unix.SOL_SOCKET, option, 1); err != nil {
			return 0, err
		}
	}
	address, err := unix.Getsockname(socket)
	if err != nil {
		return 0, err
	}
	return address.(*unix.SockaddrInet4).Port, nil
}
