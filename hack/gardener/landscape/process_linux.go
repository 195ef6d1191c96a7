package landscape

import (
	"os/exec"
	"syscall"
)

// endWithParent has the kernel end the program if the tests die, be it by a panic or by SIGKILL.
func endWithParent(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
