package gardener_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gardener-worker/hack/gardener/landscape"
	"gardener-worker/hack/mcm/ledger"
)

// perPool counts VMs by the name of their pool.
type perPool = map[string]int

// checkpoint is a moment in the history of a shoot's cloud.
type checkpoint struct {
	t      *testing.T
	shoot  *landscape.Shoot
	events int
}

func mark(t *testing.T, shoot *landscape.Shoot) checkpoint {
	return checkpoint{t, shoot, len(shoot.Events())}
}

// count returns the VMs to which one of the actions has happened since the checkpoint.
func (c checkpoint) count(actions ...ledger.Action) perPool {
	counts := perPool{}
	for _, event := range c.shoot.Events()[c.events:] {
		if slices.Contains(actions, event.Action) {
			counts[event.VM.Labels[v1beta1constants.LabelWorkerPool]]++
		}
	}
	return counts
}

// expect ends the test unless exactly these VMs were created and deleted since the checkpoint.
func (c checkpoint) expect(created, deleted perPool) {
	c.t.Helper()
	gotCreated, gotDeleted := c.count(ledger.Created), c.count(ledger.Deleted, ledger.Collected)
	if !maps.Equal(gotCreated, created) || !maps.Equal(gotDeleted, deleted) {
		c.t.Fatalf("VMs were created %v and deleted %v, want %v and %v", gotCreated, gotDeleted, created, deleted)
	}
}

// apply edits the Shoot and reconciles it. Exactly the given numbers of VMs must be replaced, and
// `plan` must have said so beforehand.
func apply(t *testing.T, shoot *landscape.Shoot, replaced perPool, edits ...func(*manifest)) {
	t.Helper()
	start := mark(t, shoot)
	shoot.Edit(func(m *manifest) {
		for _, edit := range edits {
			edit(m)
		}
	})
	edited, err := landscape.Encode(shoot.Manifest)
	must(t, err)
	announced := perPool{}
	for _, pool := range parsePlan(t, shoot.Run(edited, "plan", "-f", "-", "-o", "json"))[shoot.Manifest.Name].Pools {
		if pool.Impact.Replaced > 0 {
			announced[pool.Name] = pool.Impact.Replaced
		}
	}
	if !maps.Equal(announced, replaced) {
		t.Errorf("plan says that %v are replaced, want %v", announced, replaced)
	}

	shoot.Reconcile()
	// Gardenlet goes on as soon as the Worker has succeeded, so by then it must all be over.
	start.expect(replaced, replaced)
	shoot.AwaitHealthy()
	start.expect(replaced, replaced)
}

func awaitPhases(t *testing.T, shoot *landscape.Shoot, running, pending int) {
	t.Helper()
	eventually(t, func() error { return checkPhases(shoot, running, pending) })
}

// checkPhases returns an error unless the shoot has exactly these numbers of Machines.
func checkPhases(shoot *landscape.Shoot, running, pending int) error {
	machines, phases := shoot.Machines(), map[machinev1alpha1.MachinePhase]int{}
	for _, machine := range machines {
		phases[machine.Status.CurrentStatus.Phase]++
	}
	if len(machines) != running+pending || phases[machinev1alpha1.MachineRunning] != running || phases[machinev1alpha1.MachinePending] != pending {
		return fmt.Errorf("the machines are %v, want %d running and %d pending", phases, running, pending)
	}
	return nil
}

func operation(name string) func(*manifest) {
	return func(m *manifest) {
		metav1.SetMetaDataAnnotation(&m.ObjectMeta, v1beta1constants.GardenerOperation, name)
	}
}

func imageVersion(version string) func(*manifest) {
	return func(m *manifest) {
		for _, pool := range m.Spec.Provider.Workers {
			pool.Machine.Image.Version = &version
		}
	}
}

func hibernation(enabled bool) func(*manifest) {
	return func(m *manifest) { m.Spec.Hibernation = &gardencorev1beta1.Hibernation{Enabled: &enabled} }
}

// secondPool adds the pool b, which is like a.
func secondPool(m *manifest) {
	b := m.Spec.Provider.Workers[0].DeepCopy()
	b.Name = "b"
	m.Spec.Provider.Workers = append(m.Spec.Provider.Workers, *b)
}

// twoZones gives the pool a one machine in each of two zones.
func twoZones(m *manifest) {
	a := &m.Spec.Provider.Workers[0]
	a.Zones, a.Minimum = []string{"eu-west-1a", "eu-west-1b"}, 2
}
