package landscape

import (
	"fmt"
	"testing"
)

const resourceManagerConfig = `
apiVersion: resourcemanager.config.gardener.cloud/v1alpha1
kind: ResourceManagerConfiguration
leaderElection: {leaderElect: false}
server:
  webhooks: {bindAddress: 127.0.0.1, port: %d, tls: {serverCertDir: %q}}
  healthProbes: {bindAddress: 127.0.0.1, port: %d}
  metrics: {bindAddress: 127.0.0.1, port: %d}
sourceClientConnection: {kubeconfig: %q, namespaces: [%q]}
`

// shootResourceManager limits the program to the namespaces to which gardenlet limits it.
const shootResourceManager = `
targetClientConnection: {kubeconfig: %q, namespaces: [kube-system, kubernetes-dashboard, kube-node-lease]}
controllers:
  tokenRequestor: {enabled: true}
  nodeCriticalComponents: {enabled: true}
`

const seedResourceManager = `
targetClientConnection: {kubeconfig: %q}
controllers: {resourceClass: seed}
`

// RunSeedResourceManager runs the gardener-resource-manager that installs extensions into a seed,
// until the test ends.
func (s *APIServer) RunSeedResourceManager(t testing.TB) {
	t.Helper()
	process, err := s.startResourceManager(s.dir, "garden", fmt.Sprintf(seedResourceManager, s.Kubeconfig))
	Must(t, err)
	t.Cleanup(process.stop)
}

// startResourceManager serves the ManagedResources in one namespace of this seed.
func (s *APIServer) startResourceManager(dir, namespace, moreConfig string) (*process, error) {
	config := fmt.Sprintf(resourceManagerConfig, freePort(), s.landscape.Dir, freePort(), freePort(), s.Kubeconfig, namespace)
	if err := writeFiles(dir, map[string]string{"resource-manager.yaml": config + moreConfig}); err != nil {
		return nil, err
	}
	return s.landscape.spawn(dir, "gardener-resource-manager", resourceManager, "--config=resource-manager.yaml")
}
