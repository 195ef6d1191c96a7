// Command bench measures `forecast` on a large landscape and `webhook` on a large Shoot, and prints
// the results as tables. It needs no cluster. Its argument is the gardener-worker binary.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

var (
	shootCount  = flag.Int("shoots", 5000, "how many Shoots to forecast")
	reviewCount = flag.Int("reviews", 2000, "how many reviews of each kind to send")
	keep        = flag.String("dir", "", "a folder in which to keep the inputs")
)

func main() {
	flag.Parse()
	if err := run(flag.Arg(0), *keep); err != nil {
		log.Fatal(err)
	}
}

func run(binary, dir string) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "gardener-worker-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	if err := benchForecast(binary, dir); err != nil {
		return err
	}
	return benchWebhook(binary, dir)
}

func benchForecast(binary, dir string) error {
	path := filepath.Join(dir, "landscape.yaml")
	size, err := writeLandscape(path, rand.New(rand.NewPCG(1, 0)), *shootCount)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	command := exec.Command(binary, "forecast", "-f", path, "--start", start, "-o", "json")
	command.Stdout, command.Stderr = &output, os.Stderr
	began := time.Now()
	if err := command.Run(); err != nil {
		return err
	}
	took := time.Since(began)
	var forecast struct {
		Shoots           int
		Events, Failures []struct{}
	}
	if err := json.Unmarshal(output.Bytes(), &forecast); err != nil {
		return err
	}
	cpu, mebibytes := usage(command)
	fmt.Print("| Shoots | File | Maintenances | Failures | Time | CPU | Peak memory |\n|---|---|---|---|---|---|---|\n")
	fmt.Printf("| %d | %d MiB | %d | %d | %.1f s | %.1f s | %d MiB |\n\n",
		forecast.Shoots, size>>20, len(forecast.Events), len(forecast.Failures), took.Seconds(), cpu.Seconds(), mebibytes)
	return nil
}

// usage returns the CPU time and the peak memory of a program that has ended, on Linux. The peak is
// never below our own at the time of the start.
func usage(command *exec.Cmd) (time.Duration, int64) {
	state := command.ProcessState
	return state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss >> 10
}
