package sandbox

import "syscall"

// Freeze holds the program still, as a starved node or a paused machine would. Its connections stay open.
func (p *Process) Freeze() { p.latest().signal(syscall.SIGSTOP) }

// Thaw lets a frozen program carry on where it was.
func (p *Process) Thaw() { p.latest().signal(syscall.SIGCONT) }
