package sandbox

import "syscall"

// childAttributes keep a terminal's Ctrl-C from the child, so that the sandbox
// stops in order, and have the kernel kill it should the sandbox be killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
