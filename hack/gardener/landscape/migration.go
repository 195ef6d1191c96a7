package landscape

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	"github.com/gardener/gardener/pkg/controllerutils"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	"github.com/gardener/gardener/pkg/utils/managedresources"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Migrate runs the steps of gardenlet's migrate flow that concern machines, and moves the control
// plane. It returns the ShootState from the garden, for StartRestore.
func (s *Shoot) Migrate(destination *APIServer) *gardencorev1beta1.ShootState {
	s.t.Helper()
	s.Manifest.Spec.SeedName = &destination.Name
	Must(s.t, s.garden.SubResource("binding").Update(s.ctx, s.Manifest))
	s.begin(gardencorev1beta1.LastOperationTypeMigrate)
	s.releaseManagedResources()
	s.destroyMCM()

	component := s.workerComponent()
	Must(s.t, component.Migrate(s.ctx))
	Must(s.t, component.WaitMigrate(s.ctx))
	Must(s.t, shootstate.Deploy(s.ctx, clock.RealClock{}, s.garden, s.Seed, s.Manifest, s.Namespace, false))
	Must(s.t, component.Destroy(s.ctx))
	Must(s.t, component.WaitCleanup(s.ctx))
	s.shallowDeleteMachines()
	s.awaitDeletableNamespace()
	s.end()

	s.leaveSeed()
	s.enterSeed(destination)
	state := &gardencorev1beta1.ShootState{}
	Must(s.t, s.garden.Get(s.ctx, client.ObjectKeyFromObject(s.Manifest), state))
	return state
}

// StartRestore runs gardenlet's restore flow until it has written the Worker with its state.
func (s *Shoot) StartRestore(state *gardencorev1beta1.ShootState) Flow {
	s.t.Helper()
	s.begin(gardencorev1beta1.LastOperationTypeRestore)
	flow := s.prepareWorker()
	Must(s.t, flow.worker.Restore(s.ctx, state))
	return flow
}

// releaseManagedResources deletes gardenlet's own, and leaves their objects in the shoot.
func (s *Shoot) releaseManagedResources() {
	s.t.Helper()
	gardenlets := client.MatchingLabels{managedresources.LabelKeyOrigin: managedresources.LabelValueGardener}
	var resources resourcesv1alpha1.ManagedResourceList
	s.List(&resources, gardenlets)
	for _, resource := range resources.Items {
		Must(s.t, managedresources.SetKeepObjects(s.ctx, s.Seed, s.Namespace, resource.Name, true))
		Must(s.t, s.Seed.Delete(s.ctx, &resource))
	}
}

// shallowDeleteMachines removes the objects without MCM, so that their VMs stay.
func (s *Shoot) shallowDeleteMachines() {
	s.t.Helper()
	secrets := func(purpose string) []metav1.PartialObjectMetadata {
		return s.metadata("v1", "Secret", client.MatchingLabels{v1beta1constants.GardenerPurpose: purpose})
	}
	release := func(object client.Object) {
		Must(s.t, controllerutils.RemoveFinalizers(s.ctx, s.Seed, object,
			"machine.sapcloud.io/machine-controller-manager", "machine.sapcloud.io/machine-controller"))
	}
	objects := secrets(v1beta1constants.GardenPurposeMachineClass)
	for _, kind := range []string{"Machine", "MachineSet", "MachineDeployment", "MachineClass"} {
		objects = append(objects, s.metadata("machine.sapcloud.io/v1alpha1", kind)...)
	}
	for _, object := range objects {
		release(object.DeepCopy())
		Must(s.t, client.IgnoreNotFound(s.Seed.Delete(s.ctx, &object)))
	}
	for _, secret := range secrets(v1beta1constants.SecretNameCloudProvider) {
		release(&secret)
	}
}
