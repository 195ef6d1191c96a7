package gardener_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/gardener/landscape"
	"gardener-worker/hack/mcm/ledger"
)

const ourPrefix = "gardener-worker.extensions.gardener.cloud/"

func TestAPauseHoldsARollInTheMiddleAndOneThatRolloutWorkersBegins(t *testing.T) {
	t.Parallel()
	shoot := create(t, "pause", landscape.Gardenlet, sized(3, 1))
	start := mark(t, shoot)
	shoot.HoldJoins(true)
	shoot.Edit(imageVersion("1877.8.0"))
	shoot.StartReconcile()
	awaitPhases(t, shoot, 3, 1)
	rollout(shoot, "pause")
	shoot.HoldJoins(false)
	expectHold(t, shoot, "an operator has paused it")
	awaitPhases(t, shoot, 4, 0)
	start.expect(perPool{"a": 1}, nil)

	rollout(shoot, "resume")
	awaitNoError(t, shoot)
	shoot.Reconcile()
	start.expect(perPool{"a": 3}, perPool{"a": 3})

	rollout(shoot, "pause")
	shoot.Reconcile()
	shoot.AwaitHealthy()
	start = mark(t, shoot)
	shoot.HoldJoins(true)
	shoot.Edit(operation("rollout-workers=a"))
	expectHold(t, shoot, "an operator has paused it")
	shoot.HoldJoins(false)
	awaitPhases(t, shoot, 4, 0)
	expectHold(t, shoot, "an operator has paused it")
	start.expect(perPool{"a": 1}, nil)

	shoot.Edit(hibernation(true))
	shoot.Reconcile()
	if vms := shoot.VMs(); len(vms) > 0 {
		t.Errorf("a paused shoot must hibernate, and has %d VMs", len(vms))
	}
}

func TestAShootThatItsOwnerHasPausedGrowsAndKeepsItsMachines(t *testing.T) {
	t.Parallel()
	shoot := create(t, "grow", landscape.Gardenlet, sized(3, 1), annotated("paused", "true"))
	old := shoot.Machines()
	shoot.Edit(imageVersion("1877.8.0"))
	expectHold(t, shoot, "the Shoot pauses it")

	// A machine of the old class would not join, so none may be left waiting.
	shoot.HoldJoins(true)
	deployment := &machinev1alpha1.MachineDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: shoot.Namespace, Name: shoot.Namespace + "-a-z1"}}
	must(t, shoot.Seed.Patch(t.Context(), deployment, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":4}}`))))
	eventually(t, func() error {
		if count := len(ofClass(shoot, old[0].Spec.Class.Name)); count != 3 {
			return fmt.Errorf("%d machines are of the old class", count)
		}
		return checkPhases(shoot, 3, 2)
	})
	shoot.HoldJoins(false)
	awaitPhases(t, shoot, 5, 0)
	for _, machine := range old {
		must(t, shoot.Seed.Get(t.Context(), client.ObjectKeyFromObject(&machine), &machine))
	}

	// MCM must take our MachineSet for its own, and keep the two machines.
	start := mark(t, shoot)
	shoot.Edit(annotated("paused", "false"))
	shoot.Reconcile()
	start.expect(perPool{"a": 2}, perPool{"a": 3})
	shoot.AwaitHealthy()
}

func TestZonesRollOneAfterTheOther(t *testing.T) {
	t.Parallel()
	shoot := create(t, "zones", landscape.Gardenlet, twoZones, annotated("zone-by-zone", "true"))
	before := len(shoot.Events())
	apply(t, shoot, perPool{"a": 2}, imageVersion("1877.8.0"))
	var steps []string
	for _, event := range shoot.Events()[before:] {
		if event.Action == ledger.Created || event.Action == ledger.Deleted {
			steps = append(steps, strings.TrimPrefix(event.VM.Name, shoot.Namespace+"-a-")[:2])
		}
	}
	if want := []string{"z1", "z1", "z2", "z2"}; !slices.Equal(steps, want) {
		t.Errorf("VMs came and went in the zones %v, want %v", steps, want)
	}
}

func TestARollStopsWhenNewNodesGoBad(t *testing.T) {
	t.Parallel()
	shoot := create(t, "bad", landscape.Gardenlet, sized(5, 2))
	oldClass := shoot.Machines()[0].Spec.Class.Name
	shoot.HoldJoins(true)
	shoot.LetJoin(2)
	shoot.Edit(imageVersion("1877.8.0"))
	shoot.StartReconcile()
	eventually(t, func() error {
		if count := len(ofClass(shoot, oldClass)); count != 3 {
			return fmt.Errorf("%d old machines are left", count)
		}
		return errors.Join(undoOvershoot(t, shoot, oldClass, 4), checkPhases(shoot, 5, 2))
	})

	bad := slices.DeleteFunc(shoot.Machines(), func(m machinev1alpha1.Machine) bool {
		return m.Spec.Class.Name == oldClass || m.Status.CurrentStatus.Phase != machinev1alpha1.MachineRunning
	})
	for _, machine := range bad {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Labels["node"]}}
		notReady := []byte(`{"status":{"conditions":[{"type":"Ready","status":"False"}]}}`)
		must(t, shoot.Cluster.Status().Patch(t.Context(), node, client.RawPatch(types.StrategicMergePatchType, notReady)))
	}
	expectHold(t, shoot, "2 new machines went bad after joining")

	// This is what MCM does after the health timeout. With their replacements it would go on.
	shoot.HoldJoins(false)
	for _, machine := range bad {
		must(t, shoot.Seed.Delete(t.Context(), &machine))
	}
	awaitPhases(t, shoot, 7, 0)
	expectHold(t, shoot, "went bad after joining")
	if count := len(ofClass(shoot, oldClass)); count != 3 {
		t.Fatalf("%d old machines are left after the stop, want 3", count)
	}

	rollout(shoot, "resume")
	awaitNoError(t, shoot)
	shoot.Reconcile()
	shoot.AwaitHealthy()
}

// undoOvershoot scales the new MachineSet back to limit. When its cache lags, MCM adds the surge twice.
func undoOvershoot(t *testing.T, shoot *landscape.Shoot, oldClass string, limit int32) error {
	var sets machinev1alpha1.MachineSetList
	must(t, shoot.Seed.List(t.Context(), &sets, client.InNamespace(shoot.Namespace)))
	for _, set := range sets.Items {
		if set.Spec.Template.Spec.Class.Name != oldClass && set.Spec.Replicas > limit {
			set.Spec.Replicas = limit
			return errors.Join(errors.New("MCM has gone past the surge"), shoot.Seed.Update(t.Context(), &set))
		}
	}
	return nil
}

func rollout(shoot *landscape.Shoot, command string) {
	shoot.Run(nil, "rollout", command, "-n", shoot.Namespace)
}

// expectHold has gardenlet try the Shoot once more.
func expectHold(t *testing.T, shoot *landscape.Shoot, reason string) {
	t.Helper()
	if text := shoot.StartReconcile().AwaitHold(); !strings.Contains(text, reason) {
		t.Fatalf("gardenlet reports %q, want %q in it", text, reason)
	}
}

func awaitNoError(t *testing.T, shoot *landscape.Shoot) {
	t.Helper()
	eventually(t, func() error {
		if last := shoot.Worker().Status.LastError; last != nil {
			return fmt.Errorf("the Worker still reports: %s", last.Description)
		}
		return nil
	})
}

func ofClass(shoot *landscape.Shoot, class string) []machinev1alpha1.Machine {
	return slices.DeleteFunc(shoot.Machines(), func(m machinev1alpha1.Machine) bool { return m.Spec.Class.Name != class })
}

func sized(machines, surge int32) func(*manifest) {
	return func(m *manifest) {
		a := &m.Spec.Provider.Workers[0]
		a.Minimum, a.Maximum, a.MaxSurge = machines, 2*machines, new(intstr.FromInt32(surge))
	}
}

func annotated(key, value string) func(*manifest) {
	return func(m *manifest) { metav1.SetMetaDataAnnotation(&m.ObjectMeta, ourPrefix+key, value) }
}
