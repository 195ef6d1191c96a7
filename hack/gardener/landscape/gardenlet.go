package landscape

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/gardener/gardener/imagevector"
	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/component/extensions/worker"
	"github.com/gardener/gardener/pkg/component/nodemanagement/machinecontrollermanager"
	"github.com/gardener/gardener/pkg/extensions"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	kubernetesutils "github.com/gardener/gardener/pkg/utils/kubernetes"
	fakesecretsmanager "github.com/gardener/gardener/pkg/utils/secrets/manager/fake"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed testdata/infrastructure-status.json
var infrastructureStatus []byte

// Flow is a reconcile or a restore that has got as far as writing the Worker.
type Flow struct {
	shoot  *Shoot
	worker worker.Interface
}

// Reconcile runs the steps of gardenlet's reconcile flow that concern machines.
func (s *Shoot) Reconcile() {
	s.t.Helper()
	s.StartReconcile().Finish()
}

// StartReconcile runs the flow until it has written the Worker.
func (s *Shoot) StartReconcile() Flow {
	s.t.Helper()
	operation := gardencorev1beta1.LastOperationTypeReconcile
	if s.Manifest.Status.LastOperation == nil {
		operation = gardencorev1beta1.LastOperationTypeCreate
	}
	s.begin(operation)
	flow := s.prepareWorker()
	Must(s.t, flow.worker.Deploy(s.ctx))
	return flow
}

// Finish waits for the Worker as gardenlet does, and runs the rest of the flow.
func (f Flow) Finish() {
	s := f.shoot
	s.t.Helper()
	hibernating := v1beta1helper.HibernationIsEnabled(s.Manifest)
	if !hibernating {
		Must(s.t, f.worker.WaitUntilWorkerStatusMachineDeploymentsUpdated(s.ctx))
		s.checkAutoscalerBounds(f.worker.MachineDeployments())
	}
	Must(s.t, f.worker.Wait(s.ctx))
	if hibernating && s.mcmOwner == Gardenlet {
		Must(s.t, kubernetesutils.ScaleDeployment(s.ctx, s.Seed, client.ObjectKey{Namespace: s.Namespace, Name: mcmName}, 0))
	}
	s.end()
}

// AwaitHold waits for a Worker that is held, and returns the error with which gardenlet gives up
// for now. Gardenlet must get as far as the autoscaler first, and must go on retrying afterwards.
func (f Flow) AwaitHold() string {
	s := f.shoot
	s.t.Helper()
	Must(s.t, f.worker.WaitUntilWorkerStatusMachineDeploymentsUpdated(s.ctx))
	s.checkAutoscalerBounds(f.worker.MachineDeployments())
	start := time.Now()
	err := f.worker.Wait(s.ctx)
	if err == nil || time.Since(start) >= Patience || len(v1beta1helper.ExtractErrorCodes(err)) > 0 {
		s.t.Fatalf("a hold must end gardenlet's wait early, with an error that has no code; got %v", err)
	}
	return err.Error()
}

// Delete runs the steps of gardenlet's delete flow that concern machines.
func (s *Shoot) Delete() {
	s.t.Helper()
	Must(s.t, gardenerutils.ConfirmDeletion(s.ctx, s.garden, s.Manifest))
	Must(s.t, s.garden.Delete(s.ctx, s.Manifest))
	Must(s.t, s.garden.Get(s.ctx, client.ObjectKeyFromObject(s.Manifest), s.Manifest))
	s.begin(gardencorev1beta1.LastOperationTypeDelete)
	s.deployMCM()
	component := s.workerComponent()
	Must(s.t, component.Destroy(s.ctx))
	Must(s.t, component.WaitCleanup(s.ctx))
	if vms := s.VMs(); len(vms) > 0 {
		s.t.Fatalf("the Worker is gone, and these VMs still run: %v", names(vms))
	}
	s.destroyMCM()
	s.awaitDeletableNamespace()
}

// begin records an operation in the Shoot's status, carries out what its annotation asks for, and
// copies the Shoot into the seed.
func (s *Shoot) begin(operation gardencorev1beta1.LastOperationType) {
	s.t.Helper()
	rollout := StartOperation(s.Manifest, operation)
	Must(s.t, s.garden.Status().Update(s.ctx, s.Manifest))
	if metav1.HasAnnotation(s.Manifest.ObjectMeta, v1beta1constants.GardenerOperation) {
		s.Edit(func(shoot *gardencorev1beta1.Shoot) { delete(shoot.Annotations, v1beta1constants.GardenerOperation) })
	}
	for _, pool := range rollout {
		var deployments machinev1alpha1.MachineDeploymentList
		s.List(&deployments, client.MatchingLabels{v1beta1constants.LabelWorkerPool: pool})
		if len(deployments.Items) == 0 {
			s.t.Fatalf("no MachineDeployment has the label of the pool %s", pool)
		}
		for _, deployment := range deployments.Items {
			patch := client.MergeFrom(deployment.DeepCopy())
			metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, v1beta1constants.OperationRolloutWorkers, time.Now().UTC().String())
			Must(s.t, s.Seed.Patch(s.ctx, &deployment, patch))
		}
	}
	s.syncCluster()
}

func (s *Shoot) end() {
	s.t.Helper()
	FinishOperation(s.Manifest)
	Must(s.t, s.garden.Status().Update(s.ctx, s.Manifest))
	s.syncCluster()
}

func (s *Shoot) syncCluster() {
	s.t.Helper()
	var seed gardencorev1beta1.Seed
	Must(s.t, s.garden.Get(s.ctx, client.ObjectKey{Name: s.Seed.Name}, &seed))
	Must(s.t, extensions.SyncClusterResourceToSeed(s.ctx, s.Seed, s.Namespace, s.Manifest, s.cloudProfile(), &seed))
}

func (s *Shoot) cloudProfile() *gardencorev1beta1.CloudProfile {
	s.t.Helper()
	profile, err := gardenerutils.GetCloudProfile(s.ctx, s.garden, s.Manifest)
	Must(s.t, err)
	return profile
}

// prepareWorker deploys what the Worker depends on.
func (s *Shoot) prepareWorker() Flow {
	s.t.Helper()
	component := s.workerComponent()
	component.SetInfrastructureProviderStatus(&runtime.RawExtension{Raw: infrastructureStatus})
	component.SetWorkerPoolNameToOperatingSystemConfigsMap(s.deployOperatingSystemConfigs())
	s.deployMCM()
	return Flow{s, component}
}

func (s *Shoot) workerComponent() worker.Interface {
	s.t.Helper()
	spec := s.Manifest.DeepCopy().Spec
	return worker.New(logr.Discard(), s.Seed, &worker.Values{
		Namespace:           s.Namespace,
		Name:                s.Manifest.Name,
		Type:                spec.Provider.Type,
		Region:              spec.Region,
		Workers:             spec.Provider.Workers,
		KubernetesVersion:   semver.MustParse(spec.Kubernetes.Version),
		KubeletConfig:       spec.Kubernetes.Kubelet,
		MachineTypes:        s.cloudProfile().Spec.MachineTypes,
		NodeLocalDNSEnabled: v1beta1helper.IsNodeLocalDNSEnabled(spec.SystemComponents),
	}, interval, worker.DefaultSevereThreshold, Patience)
}

func (s *Shoot) mcmComponent() machinecontrollermanager.Interface {
	s.t.Helper()
	image, err := imagevector.Containers().FindImage(imagevector.ContainerImageNameMachineControllerManager)
	Must(s.t, err)
	secrets := fakesecretsmanager.New(s.Seed, s.Namespace)
	return machinecontrollermanager.New(s.Seed, s.Namespace, secrets, machinecontrollermanager.Values{Image: image.String()})
}

// deployMCM leaves MCM stopped in a shoot that stays asleep, and in one whose machines are yet to
// be restored. To start it after a restore is the extension's job.
func (s *Shoot) deployMCM() {
	s.t.Helper()
	if s.mcmOwner != Gardenlet {
		return
	}
	var deployments machinev1alpha1.MachineDeploymentList
	s.List(&deployments)
	status := s.Manifest.Status
	hasMachines := slices.ContainsFunc(deployments.Items, func(d machinev1alpha1.MachineDeployment) bool { return d.Status.Replicas > 0 })
	needed := hasMachines || s.Manifest.DeletionTimestamp != nil || v1beta1helper.HibernationIsEnabled(s.Manifest) != status.IsHibernated
	component := s.mcmComponent()
	if needed || !status.IsHibernated && status.LastOperation.Type != gardencorev1beta1.LastOperationTypeRestore {
		component.SetReplicas(1)
	}
	Must(s.t, component.Deploy(s.ctx))
}

func (s *Shoot) destroyMCM() {
	s.t.Helper()
	if s.mcmOwner != Gardenlet {
		return
	}
	Must(s.t, s.mcmComponent().Destroy(s.ctx))
	Must(s.t, s.mcmComponent().WaitCleanup(s.ctx))
	// Gardenlet does not wait for the pod, but its next steps outlast the pod's grace period.
	Eventually(s.t, func() error {
		if s.mcm.running.Load() {
			return errors.New("MCM still runs")
		}
		return nil
	})
}

// awaitDeletableNamespace waits for what the last steps of the delete and migrate flows wait for.
func (s *Shoot) awaitDeletableNamespace() {
	s.t.Helper()
	Must(s.t, gardenerutils.WaitUntilMachineResourcesDeleted(s.ctx, logr.Discard(), s.Seed, s.Namespace))
	Eventually(s.t, func() error {
		if left := s.metadata("resources.gardener.cloud/v1alpha1", "ManagedResource"); len(left) > 0 {
			return fmt.Errorf("the ManagedResource %s is still there", left[0].Name)
		}
		for _, secret := range s.metadata("v1", "Secret") {
			if len(secret.Finalizers) > 0 {
				return fmt.Errorf("the Secret %s still has the finalizers %v", secret.Name, secret.Finalizers)
			}
		}
		return nil
	})
}

// metadata lists the objects of one kind in the shoot's namespace of the seed.
func (s *Shoot) metadata(apiVersion, kind string, options ...client.ListOption) []metav1.PartialObjectMetadata {
	s.t.Helper()
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
	s.List(list, options...)
	for i := range list.Items {
		list.Items[i].TypeMeta = metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}
	}
	return list.Items
}
