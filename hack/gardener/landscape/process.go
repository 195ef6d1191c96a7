package landscape

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// watchListGate makes client-go stream its lists, which fails on etcd 3.4.
const watchListGate = "KUBE_FEATURE_WatchListClient"

// process is a program that runs in the background.
type process struct {
	command *exec.Cmd
	log     string
	exited  chan struct{}
}

// command prepares a program with an environment of its own, which keeps out the user's
// kubeconfig, credentials and proxies.
func (l *Landscape) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, l.programs[program], args...)
	command.Env = []string{"HOME=" + l.Dir, "GOGC=300", watchListGate + "=false", "AWS_EC2_METADATA_DISABLED=true"}
	if program == etcd && runtime.GOARCH == "arm64" {
		command.Env = append(command.Env, "ETCD_UNSUPPORTED_ARCH=arm64")
	}
	endWithParent(command)
	return command
}

// spawn starts a program in dir, and appends its output to NAME.log there.
func (l *Landscape) spawn(dir, name, program string, args ...string) (*process, error) {
	p := &process{
		command: l.command(context.Background(), program, args...),
		log:     filepath.Join(dir, name+".log"),
		exited:  make(chan struct{}),
	}
	log, err := os.OpenFile(p.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.command.Dir, p.command.Stdout, p.command.Stderr = dir, log, log
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // The log says why.
		close(p.exited)
	}()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.processes = append(l.processes, p)
	return p, nil
}

// output runs a program to its end. An error includes what it printed.
func (l *Landscape) output(ctx context.Context, program string, input []byte, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := l.command(ctx, program, args...)
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%.2000s%s", filepath.Base(command.Path), strings.Join(args, " "), err, stdout, &stderr)
	}
	return stdout, err
}

func (p *process) stop() {
	_ = p.command.Process.Kill() // It may have ended by itself.
	<-p.exited
}

// check returns an error with the end of the log if the process has ended.
func (p *process) check() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended with %s:\n%s", p.command.Path, p.command.ProcessState, tail(p.log))
	default:
		return nil
	}
}

// tail returns the last lines of a file.
func tail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(string(content), "\n")
	return strings.Join(lines[max(0, len(lines)-20):], "\n")
}

var usedPorts sync.Map

// freePort picks from below the range of outgoing connections, one of which could otherwise take
// the port before its server has started.
func freePort() int {
	for {
		port := 15000 + rand.N(15000)
		if _, used := usedPorts.LoadOrStore(port, true); used {
			continue
		}
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil && listener.Close() == nil {
			return port
		}
	}
}
