// Package gardener_test drives the gardener-worker binary with Gardener's own code.
// `make test-gardener` runs it.
package gardener_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"gardener-worker/hack/gardener/landscape"
)

type (
	// manifest is a Shoot in the garden, and pool is one of its worker pools.
	manifest = gardencorev1beta1.Shoot
	pool     = gardencorev1beta1.Worker
)

var (
	servers *landscape.Landscape

	// The tests share these, and each starts when the first test needs it.
	sharedGarden = sync.OnceValues(func() (*landscape.Garden, error) {
		return servers.StartGarden(context.Background(), "garden", "first", "second", "my-seed")
	})
	firstSeed  = sharedSeed("first")
	secondSeed = sharedSeed("second")

	must       = landscape.Must
	eventually = landscape.Eventually
)

func TestMain(m *testing.M) {
	var err error
	if servers, err = landscape.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	servers.Stop()
	if code != 0 {
		err = errors.New("the logs are in " + servers.Dir)
	} else {
		err = os.RemoveAll(servers.Dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func sharedSeed(name string) func() (*landscape.APIServer, error) {
	return sync.OnceValues(func() (*landscape.APIServer, error) { return servers.StartSeed(context.Background(), name) })
}

// need returns a shared server.
func need[T any](t *testing.T, server func() (T, error)) T {
	t.Helper()
	started, err := server()
	must(t, err)
	return started
}

// create returns a healthy shoot in the first seed, whose manifest the edits have changed.
func create(t *testing.T, name string, owner landscape.MCMOwner, edits ...func(*manifest)) *landscape.Shoot {
	t.Helper()
	seed := need(t, firstSeed)
	manifest := landscape.NewShootManifest(name, seed.Name)
	for _, edit := range edits {
		edit(manifest)
	}
	shoot := need(t, sharedGarden).NewShoot(t, manifest, seed, owner)
	shoot.Reconcile()
	shoot.AwaitHealthy()
	return shoot
}

// withEachMCM runs a scenario with gardenlet's MCM, and at the same time with that of our charts.
// The name is for the shoot.
func withEachMCM(t *testing.T, prefix string, scenario func(t *testing.T, name string, owner landscape.MCMOwner)) {
	t.Parallel()
	for _, owner := range []landscape.MCMOwner{landscape.Gardenlet, landscape.Extension} {
		t.Run(string(owner), func(t *testing.T) {
			t.Parallel()
			scenario(t, prefix+"-"+string(owner[:3]), owner)
		})
	}
}
