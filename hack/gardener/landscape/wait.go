package landscape

import (
	"context"
	"fmt"
	"testing"
	"time"
)

const (
	// Patience bounds every wait.
	Patience = 3 * time.Minute
	interval = time.Second
)

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns no error, and else ends the test with the last one.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Must(t, poll(check))
}

// poll waits until check returns no error. It gives up early if one of the processes ends.
func poll(check func() error, needed ...*process) error {
	deadline := time.Now().Add(Patience)
	for {
		err := check()
		if err == nil {
			return nil
		}
		for _, process := range needed {
			if err := process.check(); err != nil {
				return err
			}
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", Patience, err)
		}
		time.Sleep(interval)
	}
}

// repeat calls step in the background until stop is called, which returns when the last call has.
// Like a controller it logs an error and tries again.
func repeat(t testing.TB, name string, step func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		var last string
		for ; ctx.Err() == nil; time.Sleep(interval) {
			if err := step(ctx); err != nil && ctx.Err() == nil && err.Error() != last {
				last = err.Error()
				t.Logf("%s: %s", name, last)
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
