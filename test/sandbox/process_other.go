//go:build !linux

package sandbox

import "syscall"

// childAttributes keep a terminal's Ctrl-C from the child, so that the sandbox
// stops in order. Only Linux can also end it should the sandbox be killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
