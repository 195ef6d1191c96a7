package gardener_test

import (
	"errors"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"gardener-worker/hack/gardener/landscape"
)

// move migrates a shoot to the second seed, where it must be healthy with the VMs that it had.
func move(t *testing.T, shoot *landscape.Shoot) {
	t.Helper()
	start := mark(t, shoot)
	shoot.StartRestore(shoot.Migrate(need(t, secondSeed))).Finish()
	shoot.AwaitOrphanCollection()
	shoot.AwaitHealthy()
	start.expect(nil, nil)
}

func TestAMigrationKeepsEveryVM(t *testing.T) {
	withEachMCM(t, "move", func(t *testing.T, name string, owner landscape.MCMOwner) {
		shoot := create(t, name, owner, secondPool)
		// What the autoscaler has added and what gardenlet has put into a template must move too.
		_, err := shoot.Seed.Kubectl(t.Context(), nil, "-n", shoot.Namespace, "scale", "machinedeployment", shoot.Namespace+"-a-z1", "--replicas=2")
		must(t, err)
		awaitPhases(t, shoot, 3, 0)
		apply(t, shoot, perPool{"b": 1}, operation("rollout-workers=b"))

		move(t, shoot)
		apply(t, shoot, nil, operation("reconcile"))
		shoot.Delete()
	})
}

func TestAMigrationInMidRollKeepsEveryVMAndTheRollEnds(t *testing.T) {
	withEachMCM(t, "mid-roll", func(t *testing.T, name string, owner landscape.MCMOwner) {
		shoot := create(t, name, owner, func(m *manifest) { m.Spec.Provider.Workers[0].Minimum = 2 })
		roll := mark(t, shoot)
		shoot.HoldJoins(true)
		shoot.Edit(imageVersion("1877.8.0"))
		shoot.StartReconcile()
		awaitPhases(t, shoot, 2, 1)

		start := mark(t, shoot)
		restore := shoot.StartRestore(shoot.Migrate(need(t, secondSeed)))
		// MCM counts against maxSurge by the status of the sets, so a restore must fill that in.
		eventually(t, func() error {
			start.expect(nil, nil)
			return checkPhases(shoot, 2, 1)
		})
		shoot.AwaitOrphanCollection()
		start.expect(nil, nil)

		shoot.HoldJoins(false)
		restore.Finish()
		shoot.AwaitHealthy()
		roll.expect(perPool{"a": 2}, perPool{"a": 2})
	})
}

func TestAHibernatedShootMigratesAndWakes(t *testing.T) {
	t.Parallel()
	shoot := create(t, "asleep", landscape.Gardenlet)
	shoot.Edit(hibernation(true))
	shoot.Reconcile()

	start := mark(t, shoot)
	shoot.StartRestore(shoot.Migrate(need(t, secondSeed))).Finish()
	expectMCMReplicas(t, shoot, 0)
	start.expect(nil, nil)

	shoot.Edit(hibernation(false))
	shoot.Reconcile()
	shoot.AwaitHealthy()
	start.expect(perPool{"a": 1}, nil)
}

// With new classes and no Machines, MCM would take every VM of the shoot for an orphan.
func TestARestoreWithoutStateFailsAndCreatesNothing(t *testing.T) {
	t.Parallel()
	shoot := create(t, "no-state", landscape.Gardenlet)
	start := mark(t, shoot)
	state := shoot.Migrate(need(t, secondSeed))

	shoot.StartRestore(&gardencorev1beta1.ShootState{})
	eventually(t, func() error {
		var classes machinev1alpha1.MachineClassList
		var deployments machinev1alpha1.MachineDeploymentList
		last := shoot.Worker().Status.LastOperation
		shoot.List(&classes)
		shoot.List(&deployments)
		if len(classes.Items)+len(deployments.Items) > 0 {
			t.Fatalf("a restore without state created %d MachineClasses and %d MachineDeployments", len(classes.Items), len(deployments.Items))
		}
		if last == nil || last.State != gardencorev1beta1.LastOperationStateError {
			return errors.New("the Worker reports no error")
		}
		return nil
	})
	expectMCMReplicas(t, shoot, 0)

	shoot.StartRestore(state).Finish()
	shoot.AwaitOrphanCollection()
	shoot.AwaitHealthy()
	start.expect(nil, nil)
}
