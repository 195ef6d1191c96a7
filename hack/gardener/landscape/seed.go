package landscape

import (
	"context"
	"fmt"
	"sync"

	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/gardener/crds"
)

// seedCRDs has what gardenlet's components for Workers, MCM and the ShootState read or write.
var seedCRDs = sync.OnceValues(func() ([]crds.CRD, error) {
	return crds.Select(context.Background(), "extensions.gardener.cloud", "machine.sapcloud.io",
		"ManagedResource", "PrometheusRule", "ServiceMonitor", "VerticalPodAutoscaler")
})

// StartSeed starts an API server with upstream's CRDs.
func (l *Landscape) StartSeed(ctx context.Context, name string) (*APIServer, error) {
	seed, err := l.startAPIServer(ctx, name)
	if err != nil {
		return nil, err
	}
	return seed, seed.InstallSeedCRDs(ctx)
}

// InstallSeedCRDs installs upstream's CRDs, and waits until they are served.
func (s *APIServer) InstallSeedCRDs(ctx context.Context) error {
	all, err := seedCRDs()
	if err != nil {
		return err
	}
	for _, crd := range all {
		if err := s.Create(ctx, crd.DeepCopy()); err != nil {
			return fmt.Errorf("create %s: %w", crd.Name, err)
		}
	}
	return poll(func() error {
		for _, crd := range all {
			var live crds.CRD
			if err := s.Get(ctx, client.ObjectKeyFromObject(&crd), &live); err != nil {
				return err
			}
			if err := health.CheckCustomResourceDefinition(&live); err != nil {
				return err
			}
		}
		return nil
	}, s.process)
}
