// Package landscape runs a small Gardener on 127.0.0.1.
//
//	garden   kube-apiserver with gardener-apiserver behind it
//	seed     kube-apiserver with upstream's CRDs
//	shoot    kube-apiserver; and in its seed gardener-resource-manager, MCM and gardener-worker
//
// Those are the real programs. These files stand in for the rest:
//
//	gardenlet.go, migration.go   gardenlet's flows, which call its real components
//	operations.go                what gardenlet writes into a Shoot's status
//	osc.go                       the extension of an operating system
//	mcm.go                       the seed's kubelet, which runs MCM's Deployment
//	nodes.go                     the kubelet and the node agent of each VM
package landscape

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	gardenletfeatures "github.com/gardener/gardener/pkg/gardenlet/features"
	"github.com/go-logr/logr"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

// Landscape has what all servers share: the programs, one etcd, one certificate and a folder.
type Landscape struct {
	// Dir holds the logs, the kubeconfigs and etcd's data.
	Dir string

	programs    map[string]string
	certificate certificate
	adminToken  string
	etcdURL     string

	mutex     sync.Mutex
	processes []*process
}

// The environment variables that hold the programs' paths.
const (
	etcd              = "ETCD"
	gardenerAPIServer = "GARDENER_APISERVER"
	gardenerWorker    = "GARDENER_WORKER"
	kubeAPIServer     = "KUBE_APISERVER"
	kubectl           = "KUBECTL"
	mcm               = "MCM"
	resourceManager   = "GARDENER_RESOURCE_MANAGER"
)

// Start finds the programs and starts etcd.
func Start() (*Landscape, error) {
	logf.SetLogger(logr.Discard())
	gardenletfeatures.RegisterFeatureGates()
	l := &Landscape{programs: map[string]string{}, adminToken: rand.Text()}
	for _, name := range []string{etcd, gardenerAPIServer, gardenerWorker, kubeAPIServer, kubectl, mcm, resourceManager} {
		l.programs[name] = os.Getenv(name)
		if !filepath.IsAbs(l.programs[name]) {
			return nil, fmt.Errorf("$%s must be a program's absolute path; `make test-gardener` sets it", name)
		}
	}
	err := os.Setenv(watchListGate, "false")
	if err != nil {
		return nil, err
	}
	if l.Dir, err = os.MkdirTemp("", "gardener-worker-landscape-"); err != nil {
		return nil, err
	}
	if l.certificate, err = newCertificate(l.Dir); err != nil {
		return nil, err
	}
	l.etcdURL = fmt.Sprint("http://127.0.0.1:", freePort())
	peer := fmt.Sprint("http://127.0.0.1:", freePort())
	_, err = l.spawn(l.Dir, "etcd", etcd,
		"--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+l.etcdURL, "--advertise-client-urls="+l.etcdURL,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	return l, err
}

// Stop ends every process that still runs. The files stay.
func (l *Landscape) Stop() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, process := range slices.Backward(l.processes) {
		process.stop()
	}
}

// Worker runs gardener-worker to its end, and returns its standard output.
func (l *Landscape) Worker(ctx context.Context, args ...string) ([]byte, error) {
	return l.output(ctx, gardenerWorker, nil, args...)
}

// folder makes a folder in Dir, and fails if the name is taken.
func (l *Landscape) folder(name string) (string, error) {
	dir := filepath.Join(l.Dir, name)
	return dir, os.Mkdir(dir, 0o700)
}

// writeFiles writes each text under its name in dir.
func writeFiles(dir string, files map[string]string) error {
	err := os.MkdirAll(dir, 0o700)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return err
}
