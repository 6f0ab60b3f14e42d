package terminal

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

// openTerminal returns the end of a pseudo-terminal that a program would write to.
func openTerminal(t *testing.T, columns uint16) *os.File {
	t.Helper()
	g := NewWithT(t)
	open := func(path string) *os.File {
		file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY, 0)
		g.Expect(err).NotTo(HaveOccurred())
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	control := int(open("/dev/ptmx").Fd())
	g.Expect(unix.IoctlSetPointerInt(control, unix.TIOCSPTLCK, 0)).To(Succeed())
	g.Expect(unix.IoctlSetWinsize(control, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns})).To(Succeed())
	number, err := unix.IoctlGetInt(control, unix.TIOCGPTN)
	g.Expect(err).NotTo(HaveOccurred())
	return open(fmt.Sprint("/dev/pts/", number))
}

func TestATerminalGetsItsWidthAndColourUnlessNoColorIsSet(t *testing.T) {
	g, screen := NewWithT(t), openTerminal(t, 80)
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "1")
	g.Expect(NewPage(screen)).To(Equal(&Page{Width: 80}))

	g.Expect(os.Unsetenv("NO_COLOR")).To(Succeed())
	g.Expect(NewPage(screen)).To(Equal(&Page{Width: 80, Color: true}))
}
