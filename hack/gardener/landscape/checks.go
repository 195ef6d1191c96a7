package landscape

import (
	"errors"
	"fmt"
	"slices"

	healthcheckworker "github.com/gardener/gardener/extensions/pkg/controller/healthcheck/worker"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/mcm/ledger"
)

// VMs returns the VMs that run.
func (s *Shoot) VMs() []ledger.VM {
	s.t.Helper()
	vms, err := s.Cloud.Running()
	Must(s.t, err)
	return vms
}

// Events returns all that the cloud was asked to do.
func (s *Shoot) Events() []ledger.Event {
	s.t.Helper()
	events, err := s.Cloud.Events()
	Must(s.t, err)
	return events
}

// AwaitHealthy waits until Gardener's health check of Workers passes, and VMs, running Machines and
// Nodes match one to one.
func (s *Shoot) AwaitHealthy() {
	s.t.Helper()
	checker := healthcheckworker.NewNodesChecker()
	checker.InjectSourceClient(s.Seed)
	checker.InjectTargetClient(s.Cluster)
	checker.SetLoggerSuffix("aws", "worker")
	Eventually(s.t, func() error {
		result, err := checker.Check(s.ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Manifest.Name})
		if err != nil {
			return err
		}
		if result.Status != gardencorev1beta1.ConditionTrue {
			return fmt.Errorf("the Worker's health check fails: %s", result.Detail)
		}
		return s.matchMachines()
	})
}

func (s *Shoot) matchMachines() error {
	s.t.Helper()
	vms, machines, nodes := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, vm := range s.VMs() {
		vms.Insert(vm.ID)
	}
	for _, machine := range s.Machines() {
		if phase := machine.Status.CurrentStatus.Phase; phase != machinev1alpha1.MachineRunning {
			return fmt.Errorf("%s is %q", machine.Name, phase)
		}
		machines.Insert(machine.Spec.ProviderID)
	}
	var list corev1.NodeList
	Must(s.t, s.Cluster.List(s.ctx, &list))
	for _, node := range list.Items {
		nodes.Insert(node.Spec.ProviderID)
	}
	if !vms.Equal(machines) || !vms.Equal(nodes) {
		return fmt.Errorf("the VMs are %v, the Machines %v and the Nodes %v", sets.List(vms), sets.List(machines), sets.List(nodes))
	}
	return nil
}

// CheckNodeCount fails the test if the shoot has more or fewer Nodes than its MachineDeployments
// ask for. Gardenlet reports either in the Shoot's condition EveryNodeReady.
func (s *Shoot) CheckNodeCount() {
	s.t.Helper()
	var deployments machinev1alpha1.MachineDeploymentList
	s.List(&deployments)
	desired := 0
	for _, deployment := range deployments.Items {
		if deployment.DeletionTimestamp == nil {
			desired += int(deployment.Spec.Replicas)
		}
	}
	var nodes corev1.NodeList
	Must(s.t, s.Cluster.List(s.ctx, &nodes))
	if len(nodes.Items) != desired {
		s.t.Errorf("%d Nodes are registered, and the MachineDeployments ask for %d", len(nodes.Items), desired)
	}
}

// AwaitOrphanCollection waits until MCM has once more searched for VMs without a Machine, and
// deleted those that it found. It fails the test if one of them had ever had a Machine.
func (s *Shoot) AwaitOrphanCollection() {
	s.t.Helper()
	start := len(s.Events())
	Eventually(s.t, func() error {
		// A search has ended once the next one for the same class begins.
		classes := sets.New[string]()
		for _, event := range s.Events()[start:] {
			if event.Action == ledger.Listed {
				if classes.Has(event.Class) {
					return nil
				}
				classes.Insert(event.Class)
			}
		}
		return errors.New("MCM does not search for orphans")
	})
	if s.checkNoVMWasLost(); s.t.Failed() {
		s.t.FailNow()
	}
}

// checkNoVMWasLost tells MCM's own VMs from those that a test has planted by their user data.
func (s *Shoot) checkNoVMWasLost() {
	s.t.Helper()
	for _, event := range s.Events() {
		if event.Action == ledger.Collected && event.VM.UserData != "" {
			s.t.Errorf("the VM of %s lost its Machine, and MCM deleted it without a drain", event.VM.Name)
		}
	}
}

// RequestsInShoot returns the kinds of request that MCM has made with the token that
// gardener-resource-manager issued, such as "create pods/eviction".
func (s *Shoot) RequestsInShoot() sets.Set[string] {
	s.t.Helper()
	allowed, _, err := s.Cluster.requests(metav1.NamespaceSystem, mcmName)
	Must(s.t, err)
	return allowed
}

// checkRights fails the test if MCM lacked a right that our charts should have granted.
func (s *Shoot) checkRights(server *APIServer, namespace string) {
	if s.mcmOwner != Extension {
		return
	}
	if _, denied, err := server.requests(namespace, mcmName); err != nil {
		s.t.Error(err)
	} else if len(denied) > 0 {
		s.t.Errorf("%s does not let MCM %q", server.Name, sets.List(denied))
	}
}

// checkAutoscalerBounds fails the test unless gardenlet could configure the autoscaler from the
// Worker's status: each pool's bounds are shared out among MachineDeployments that exist.
func (s *Shoot) checkAutoscalerBounds(published []extensionsv1alpha1.MachineDeployment) {
	s.t.Helper()
	var got, want [2]int32
	for _, pool := range s.Manifest.Spec.Provider.Workers {
		want[0], want[1] = want[0]+pool.Minimum, want[1]+pool.Maximum
	}
	live := s.metadata("machine.sapcloud.io/v1alpha1", "MachineDeployment")
	for _, deployment := range published {
		got[0], got[1] = got[0]+deployment.Minimum, got[1]+deployment.Maximum
		if !slices.ContainsFunc(live, func(d metav1.PartialObjectMetadata) bool { return d.Name == deployment.Name }) {
			s.t.Errorf("the Worker's status names the MachineDeployment %s, which does not exist", deployment.Name)
		}
	}
	if got != want {
		s.t.Errorf("the bounds in the Worker's status add up to %v, and those of the pools to %v", got, want)
	}
}

func names(vms []ledger.VM) (names []string) {
	for _, vm := range vms {
		names = append(names, vm.Name)
	}
	return names
}
