package gardener_test

import (
	"fmt"
	"testing"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/gardener/landscape"
)

func TestUpdatesInPlaceKeepTheVMsAndEndWithGardenletsHash(t *testing.T) {
	t.Parallel()
	shoot := create(t, "in-place", landscape.Extension, secondPool, func(m *manifest) {
		m.Spec.Provider.Workers[0].UpdateStrategy = new(gardencorev1beta1.AutoInPlaceUpdate)
		m.Spec.Provider.Workers[1].UpdateStrategy = new(gardencorev1beta1.ManualInPlaceUpdate)
	})
	start := mark(t, shoot)
	must(t, checkUpdated(t, shoot, 0))
	must(t, checkUpdated(t, shoot, 1))

	for _, edit := range []func(*manifest){imageVersion("1877.8.0"), operation("rotate-ca-start")} {
		sets := machineSets(shoot)
		apply(t, shoot, nil, edit)
		must(t, checkUpdated(t, shoot, 0))
		if checkUpdated(t, shoot, 1) == nil {
			t.Fatal("the manual pool counts as updated before its node was selected")
		}
		if now := machineSets(shoot); now["a"] == sets["a"] || now["b"] != sets["b"] {
			t.Fatalf("only the machine of a should have moved to a new MachineSet: %v became %v", sets, now)
		}

		selectForUpdate(t, shoot, "b")
		// No request follows. Gardenlet only watches the Worker's status.
		eventually(t, func() error { return checkUpdated(t, shoot, 1) })
		shoot.AwaitHealthy()
		if now := machineSets(shoot); now["b"] == sets["b"] {
			t.Fatalf("b counts as updated, and its machine is still in %s", now["b"])
		}
	}
	start.expect(nil, nil)
}

// inPlaceHash returns what gardenlet expects in the Worker's status once a pool is up to date.
func inPlaceHash(t *testing.T, m *manifest, p *pool) string {
	t.Helper()
	kubelet := v1beta1helper.CalculateEffectiveKubeletConfiguration(m.Spec.Kubernetes.Kubelet, p.Kubernetes)
	hash, err := gardenerutils.CalculateWorkerPoolHashForInPlaceUpdate(
		p.Name, new(kubernetesVersion(t, m, p).String()), kubelet, *p.Machine.Image.Version, m.Status.Credentials)
	must(t, err)
	return hash
}

func checkUpdated(t *testing.T, shoot *landscape.Shoot, index int) error {
	t.Helper()
	p := &shoot.Manifest.Spec.Provider.Workers[index]
	status, want := shoot.Worker().Status.InPlaceUpdates, inPlaceHash(t, shoot.Manifest, p)
	if status == nil || status.WorkerPoolToHashMap[p.Name] != want {
		return fmt.Errorf("the Worker has the hashes %v, and gardenlet expects %s for %s", status, want, p.Name)
	}
	return nil
}

// machineSets returns the set of each pool's one machine.
func machineSets(shoot *landscape.Shoot) map[string]string {
	sets := map[string]string{}
	for _, machine := range shoot.Machines() {
		for _, owner := range machine.OwnerReferences {
			sets[machine.Spec.NodeTemplateSpec.Labels[v1beta1constants.LabelWorkerPool]] = owner.Name
		}
	}
	return sets
}

// selectForUpdate does what the owner of a manual pool does, once MCM has marked its node.
func selectForUpdate(t *testing.T, shoot *landscape.Shoot, pool string) {
	t.Helper()
	eventually(t, func() error {
		var nodes corev1.NodeList
		must(t, shoot.Cluster.List(t.Context(), &nodes, client.MatchingLabels{
			v1beta1constants.LabelWorkerPool:               pool,
			machinev1alpha1.LabelKeyNodeCandidateForUpdate: "true",
		}))
		if len(nodes.Items) == 0 {
			return fmt.Errorf("no node of %s is a candidate for the update", pool)
		}
		nodes.Items[0].Labels[machinev1alpha1.LabelKeyNodeSelectedForUpdate] = "true"
		return shoot.Cluster.Update(t.Context(), &nodes.Items[0])
	})
}
