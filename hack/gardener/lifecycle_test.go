package gardener_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"gardener-worker/hack/gardener/landscape"
	"gardener-worker/hack/mcm/ledger"
)

func TestAShootIsCreatedRolledHibernatedWokenAndDeleted(t *testing.T) {
	withEachMCM(t, "life", func(t *testing.T, name string, owner landscape.MCMOwner) {
		shoot := create(t, name, owner, twoZones)
		both := perPool{"a": 2}
		checkpoint{t, shoot, 0}.expect(both, nil)
		apply(t, shoot, nil, func(m *manifest) { m.Spec.Kubernetes.Version = "1.34.3" })

		must(t, shoot.Cluster.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "workload"},
			Spec: corev1.PodSpec{
				NodeName:                      shoot.VMs()[0].Name,
				Containers:                    []corev1.Container{{Name: "workload", Image: "workload"}},
				TerminationGracePeriodSeconds: new(int64(0)),
			},
		}))
		apply(t, shoot, both, imageVersion("1877.8.0"))
		if requests := shoot.RequestsInShoot(); !requests.HasAll("create secrets", "create pods/eviction", "delete nodes") {
			t.Errorf("MCM should have joined, drained and removed a node with its token, and made only %v", requests)
		}

		start := mark(t, shoot)
		shoot.Edit(hibernation(true))
		shoot.Reconcile()
		start.expect(nil, both)
		expectMCMReplicas(t, shoot, 0)

		shoot.Edit(hibernation(false))
		shoot.Reconcile()
		shoot.AwaitHealthy()
		start.expect(both, both)

		shoot.Delete()
	})
}

func TestPoolsComeAndGoAndOnlyAStrayVMIsCollected(t *testing.T) {
	t.Parallel()
	shoot := create(t, "pools", landscape.Gardenlet)

	// This also shows that the other tests would notice a VM that lost its Machine.
	start := mark(t, shoot)
	must(t, shoot.Cloud.Append(ledger.Event{Action: ledger.Created, VM: ledger.VM{ID: "stray", Name: "stray"}}))
	shoot.AwaitOrphanCollection()
	start.expect(perPool{"": 1}, perPool{"": 1})

	start = mark(t, shoot)
	shoot.Edit(func(m *manifest) { m.Spec.Provider.Workers[0].Name = "renamed" })
	shoot.Reconcile()
	start.expect(perPool{"renamed": 1}, perPool{"a": 1})
	shoot.AwaitHealthy()
}

func TestCredentialsRotationsAndRolloutsReplaceTheNamedPools(t *testing.T) {
	t.Parallel()
	shoot := create(t, "rotate", landscape.Gardenlet, secondPool)
	apply(t, shoot, nil, operation("rotate-credentials-start-without-workers-rollout"))
	apply(t, shoot, perPool{"a": 1}, operation("rotate-rollout-workers=a"))
	apply(t, shoot, perPool{"b": 1}, operation("rotate-rollout-workers=b"))
	apply(t, shoot, nil, operation("rotate-credentials-complete"))
	apply(t, shoot, perPool{"b": 1}, operation("rollout-workers=b"))
	// The annotation that gardenlet has put into b's template must stay, or b would roll again.
	apply(t, shoot, nil, operation("reconcile"))
	apply(t, shoot, perPool{"a": 1, "b": 1}, operation("rotate-ca-start"))
}

func expectMCMReplicas(t *testing.T, shoot *landscape.Shoot, want int32) {
	t.Helper()
	var deployments appsv1.DeploymentList
	shoot.List(&deployments)
	var got int32
	for _, deployment := range deployments.Items {
		got += *deployment.Spec.Replicas
	}
	if got != want {
		t.Fatalf("MCM has %d replicas, want %d", got, want)
	}
}
