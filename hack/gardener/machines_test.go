package gardener_test

import (
	"testing"

	"gardener-worker/hack/gardener/landscape"
)

// Gardenlet saves only the machines that a MachineDeployment has, and counts only those as wanted.
func TestADetachedMachineIsHealthyAndSurvivesAMigration(t *testing.T) {
	withEachMCM(t, "detach", func(t *testing.T, name string, owner landscape.MCMOwner) {
		shoot := create(t, name, owner)
		start, machine := mark(t, shoot), shoot.VMs()[0].Name
		shoot.Run(nil, "machines", "detach", "-n", shoot.Namespace, machine, "--yes")
		awaitPhases(t, shoot, 2, 0)
		apply(t, shoot, nil, operation("reconcile"))
		shoot.CheckNodeCount()
		start.expect(perPool{"a": 1}, nil)

		move(t, shoot)
		shoot.CheckNodeCount()
		shoot.Delete()
	})
}

func TestAReplacedMachineLeavesAHealthyShootThatMigrates(t *testing.T) {
	t.Parallel()
	shoot := create(t, "replace", landscape.Gardenlet)
	start, machine := mark(t, shoot), shoot.VMs()[0].Name
	shoot.Run(nil, "machines", "replace", "-n", shoot.Namespace, machine, "--yes")
	start.expect(perPool{"a": 1}, perPool{"a": 1})
	if left := shoot.VMs()[0].Name; left == machine {
		t.Fatalf("%s still runs", machine)
	}
	shoot.AwaitHealthy()
	shoot.CheckNodeCount()

	move(t, shoot)
	shoot.CheckNodeCount()
}

func TestAMigrationInTheMiddleOfAReplacementKeepsBothVMs(t *testing.T) {
	t.Parallel()
	shoot := create(t, "mid-swap", landscape.Gardenlet)
	start, machine := mark(t, shoot), shoot.VMs()[0].Name
	replace := []string{"machines", "replace", "-n", shoot.Namespace, machine, "--yes"}
	shoot.HoldJoins(true)
	if _, err := servers.Worker(t.Context(), append(replace, "--timeout=2s", "--kubeconfig", shoot.Seed.Kubeconfig)...); err == nil {
		t.Fatal("replace succeeded although the new VM has not joined")
	}
	awaitPhases(t, shoot, 1, 1)

	restore := shoot.StartRestore(shoot.Migrate(need(t, secondSeed)))
	shoot.AwaitOrphanCollection()
	start.expect(perPool{"a": 1}, nil)
	shoot.HoldJoins(false)
	restore.Finish()

	shoot.Run(nil, replace...)
	shoot.AwaitHealthy()
	shoot.CheckNodeCount()
	start.expect(perPool{"a": 1}, perPool{"a": 1})
}
