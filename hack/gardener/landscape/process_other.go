//go:build !linux

package landscape

import "os/exec"

// endWithParent does nothing, because only Linux can tie a process to its parent.
func endWithParent(*exec.Cmd) {}
