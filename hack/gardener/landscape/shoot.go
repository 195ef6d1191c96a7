package landscape

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"gardener-worker/hack/mcm/ledger"
)

// MCMOwner says who deploys a shoot's MCM.
type MCMOwner string

const (
	// Gardenlet deploys it since Gardener v1.82.
	Gardenlet MCMOwner = "gardenlet"
	// Extension means gardener-worker, from its own charts.
	Extension MCMOwner = "extension"
)

// Shoot is one shoot with its control plane. Its methods end the test on any error.
type Shoot struct {
	// Manifest is the Shoot as the garden last returned it.
	Manifest *gardencorev1beta1.Shoot
	// Namespace is the shoot's namespace in a seed.
	Namespace string
	// Cluster is the shoot's own API server, and Seed is the one that hosts it now.
	Cluster, Seed *APIServer
	// Cloud has the shoot's VMs.
	Cloud ledger.Ledger

	t         testing.TB
	ctx       context.Context
	garden    *Garden
	mcmOwner  MCMOwner
	nodes     *nodes
	mcm       *mcmPod
	leaveSeed func()
}

// starts limits how many API servers start at once. On a small machine, a dozen would starve each
// other until their own start-up checks time out.
var starts = make(chan struct{}, 2)

// NewShoot creates a Shoot in the garden and starts its control plane. It has no Worker until the
// first Reconcile.
//
// The test fails at its end if MCM has collected one of its own VMs as an orphan, or lacked a right.
func (g *Garden) NewShoot(t testing.TB, manifest *gardencorev1beta1.Shoot, seed *APIServer, owner MCMOwner) *Shoot {
	t.Helper()
	s := &Shoot{Manifest: manifest, Namespace: "shoot--test--" + manifest.Name, t: t, ctx: context.Background(), garden: g, mcmOwner: owner}
	Must(t, g.Create(s.ctx, manifest))
	s.Edit(func(shoot *gardencorev1beta1.Shoot) { shoot.Finalizers = []string{gardencorev1beta1.GardenerName} })

	starts <- struct{}{}
	cluster, err := g.landscape.startAPIServer(s.ctx, s.Namespace)
	<-starts
	Must(t, err)
	t.Cleanup(cluster.process.stop)
	s.Cluster, s.Cloud = cluster, ledger.Ledger(filepath.Join(cluster.dir, "vms.jsonl"))
	s.nodes = &nodes{cluster: cluster, cloud: s.Cloud, joined: sets.New[string]()}
	t.Cleanup(repeat(t, "kubelet", s.nodes.sync))
	s.enterSeed(seed)
	t.Cleanup(func() {
		s.checkNoVMWasLost()
		s.checkRights(cluster, metav1.NamespaceSystem)
		if t.Failed() {
			s.describe()
		}
	})
	return s
}

// enterSeed makes the shoot's namespace with the Secrets that gardenlet would generate, and starts
// the programs that serve it.
func (s *Shoot) enterSeed(seed *APIServer) {
	s.t.Helper()
	s.Seed = seed
	Must(s.t, seed.Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}))
	authority := map[string]string{"bundle.crt": string(s.Cluster.Config.CAData)}
	for name, data := range map[string]map[string]string{
		v1beta1constants.SecretNameCACluster:              authority,
		v1beta1constants.SecretNameCAKubelet:              authority,
		v1beta1constants.SecretNameCloudProvider:          {"accessKeyID": "placeholder-id", "secretAccessKey": "placeholder-key"},
		v1beta1constants.SecretNameGenericTokenKubeconfig: {"kubeconfig": s.Cluster.kubeconfigWith("tokenFile", gardenerutils.PathShootToken)},
	} {
		labels := map[string]string{v1beta1constants.GardenerPurpose: name}
		Must(s.t, seed.Create(s.ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name, Labels: labels}, StringData: data}))
	}

	dir := s.seedDir()
	manager, err := seed.startResourceManager(dir, s.Namespace, fmt.Sprintf(shootResourceManager, s.Cluster.Kubeconfig))
	Must(s.t, err)
	controller, err := seed.landscape.spawn(dir, "gardener-worker", gardenerWorker, "run",
		"--kubeconfig="+seed.Kubeconfig, "--namespace="+s.Namespace, "--leader-election=false",
		"--metrics-bind-address=0", "--health-bind-address=0", "--log-format=text")
	Must(s.t, err)
	pod := &mcmPod{seed: seed, namespace: s.Namespace, dir: dir, cloud: s.Cloud}
	s.mcm = pod
	stopSync := repeat(s.t, mcmName, pod.sync)
	s.leaveSeed = sync.OnceFunc(func() {
		stopSync()
		pod.stop()
		for _, process := range []*process{controller, manager} {
			if err := process.check(); err != nil {
				s.t.Error(err)
			}
			process.stop()
		}
		s.checkRights(seed, s.Namespace)
	})
	s.t.Cleanup(s.leaveSeed)
}

// seedDir holds the files of the programs that serve the shoot in its present seed.
func (s *Shoot) seedDir() string {
	return filepath.Join(s.Cluster.dir, s.Seed.Name)
}

// Edit changes the Shoot in the garden, which defaults and validates it. Nothing happens in the
// seed until Reconcile.
func (s *Shoot) Edit(edit func(*gardencorev1beta1.Shoot)) {
	s.t.Helper()
	edit(s.Manifest)
	Must(s.t, s.garden.Update(s.ctx, s.Manifest))
}

// HoldJoins keeps new VMs from joining the shoot, or lets them.
func (s *Shoot) HoldJoins(held bool) {
	s.nodes.held.Store(held)
}

// LetJoin lets so many more VMs join while joins are held.
func (s *Shoot) LetJoin(count int32) {
	s.nodes.passes.Store(count)
}

// Run runs a command of gardener-worker against the shoot's seed, and returns its standard output.
func (s *Shoot) Run(input []byte, args ...string) []byte {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, Patience)
	defer cancel()
	output, err := s.Seed.landscape.output(ctx, gardenerWorker, input, append(args, "--kubeconfig", s.Seed.Kubeconfig)...)
	Must(s.t, err)
	return output
}

// List fills a list with the objects in the shoot's namespace of the seed.
func (s *Shoot) List(list client.ObjectList, options ...client.ListOption) {
	s.t.Helper()
	Must(s.t, s.Seed.List(s.ctx, list, append(options, client.InNamespace(s.Namespace))...))
}

// Machines returns the Machines in the seed.
func (s *Shoot) Machines() []machinev1alpha1.Machine {
	s.t.Helper()
	var machines machinev1alpha1.MachineList
	s.List(&machines)
	return machines.Items
}

// Worker returns the Worker in the seed.
func (s *Shoot) Worker() *extensionsv1alpha1.Worker {
	s.t.Helper()
	worker := &extensionsv1alpha1.Worker{}
	Must(s.t, s.Seed.Get(s.ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Manifest.Name}, worker))
	return worker
}

// describe logs what helps to understand a failure.
func (s *Shoot) describe() {
	var workers extensionsv1alpha1.WorkerList
	s.List(&workers)
	for _, worker := range workers.Items {
		status, _ := yaml.Marshal([]any{worker.Status.LastOperation, worker.Status.LastError}) // These always encode.
		s.t.Logf("the Worker:\n%s", status)
	}
	for _, machine := range s.Machines() {
		s.t.Logf("%s is %q: %s", machine.Name, machine.Status.CurrentStatus.Phase, machine.Status.LastOperation.Description)
	}
	log := filepath.Join(s.seedDir(), "gardener-worker.log")
	s.t.Logf("the end of %s:\n%s", log, tail(log))
}
