package landscape

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/component/nodemanagement/machinecontrollermanager"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/mcm/ledger"
)

const mcmName = v1beta1constants.DeploymentNameMachineControllerManager

// mcmPod runs MCM's Deployment as the Deployment controller and a kubelet would, with a process for
// each container. The processes get the container's arguments, its projected Secrets and the token
// of its ServiceAccount, and so have no right that the Deployment's author did not give them.
type mcmPod struct {
	seed      *APIServer
	namespace string
	dir       string
	cloud     ledger.Ledger

	spec       corev1.PodSpec
	containers []*process
	running    atomic.Bool
}

func (p *mcmPod) sync(ctx context.Context) error {
	var deployment appsv1.Deployment
	err := p.seed.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: mcmName}, &deployment)
	if apierrors.IsNotFound(err) {
		p.stop()
		return nil
	} else if err != nil {
		return err
	}
	for _, container := range p.containers {
		if err := container.check(); err != nil {
			p.stop()
			return err
		}
	}
	wanted := *deployment.Spec.Replicas > 0
	if !wanted || !equality.Semantic.DeepEqual(p.spec, deployment.Spec.Template.Spec) {
		p.stop()
	}
	if wanted && p.containers == nil {
		if err := p.start(ctx, &deployment); err != nil {
			p.stop()
			return err
		}
	}
	return p.report(ctx, &deployment)
}

func (p *mcmPod) stop() {
	for _, container := range p.containers {
		container.stop()
	}
	p.containers = nil
	p.running.Store(false)
}

func (p *mcmPod) start(ctx context.Context, deployment *appsv1.Deployment) error {
	p.running.Store(true)
	p.spec = deployment.Spec.Template.Spec
	containers := slices.Clone(p.spec.Containers)
	// To gardenlet's Deployment, the Go provider's webhook adds the driver.
	if deployment.Labels[v1beta1constants.LabelExtensionProviderMutatedByControlplaneWebhook] == "true" {
		containers = append(containers, machinecontrollermanager.ProviderSidecarContainer(&gardencorev1beta1.Shoot{}, p.namespace, "provider-aws", ""))
	}
	kubeconfig, err := p.mountToken(ctx)
	if err != nil {
		return err
	}
	// This spares the new processes the wait for the Leases of the old ones to run out.
	if err := p.seed.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(p.namespace)); err != nil {
		return err
	}
	for _, container := range containers {
		paths, err := p.mountVolumes(ctx, container)
		if err != nil {
			return err
		}
		args := []string{"manager"}
		if strings.HasPrefix(container.Name, mcmName+"-provider-") {
			args[0] = "provider"
		}
		for _, word := range slices.Concat(container.Command, container.Args) {
			if strings.HasPrefix(word, "--") {
				args = append(args, strings.Replace(paths.Replace(word), "=inClusterConfig", "="+kubeconfig, 1))
			}
		}
		args = append(args, "--address=127.0.0.1", fmt.Sprint("--port=", freePort()))
		if args[0] == "provider" {
			args = append(args, "--ledger="+string(p.cloud), "--machine-safety-orphan-vms-period=2s")
		}
		process, err := p.seed.landscape.spawn(p.dir, "mcm-"+args[0], mcm, args...)
		if err != nil {
			return err
		}
		p.containers = append(p.containers, process)
	}
	return nil
}

// mountToken returns the path of a kubeconfig for the pod's ServiceAccount.
func (p *mcmPod) mountToken(ctx context.Context) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: p.namespace, Name: p.spec.ServiceAccountName}}
	var request authenticationv1.TokenRequest
	if err := p.seed.SubResource("token").Create(ctx, account, &request); err != nil {
		return "", err
	}
	const name = "mcm.kubeconfig"
	return filepath.Join(p.dir, name), writeFiles(p.dir, map[string]string{name: p.seed.kubeconfigWith("token", request.Status.Token)})
}

// mountVolumes writes a container's projected Secrets to folders, and returns what turns a path in
// the container into one of this machine. It fails while a key is missing, as a kubelet does.
func (p *mcmPod) mountVolumes(ctx context.Context, container corev1.Container) (*strings.Replacer, error) {
	var paths []string
	for _, mount := range container.VolumeMounts {
		index := slices.IndexFunc(p.spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name })
		if index < 0 || p.spec.Volumes[index].Projected == nil {
			return nil, fmt.Errorf("%s is no projected volume", mount.Name)
		}
		dir, files := filepath.Join(p.dir, container.Name, mount.Name), map[string]string{}
		for _, source := range p.spec.Volumes[index].Projected.Sources {
			if source.Secret == nil {
				return nil, errors.New("only Secrets can be projected")
			}
			var secret corev1.Secret
			if err := p.seed.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: source.Secret.Name}, &secret); err != nil {
				return nil, err
			}
			for _, item := range source.Secret.Items {
				if len(secret.Data[item.Key]) == 0 {
					return nil, fmt.Errorf("the Secret %s has no %s yet", secret.Name, item.Key)
				}
				files[item.Path] = strings.ReplaceAll(string(secret.Data[item.Key]), mount.MountPath, dir)
			}
		}
		if err := writeFiles(dir, files); err != nil {
			return nil, err
		}
		paths = append(paths, mount.MountPath, dir)
	}
	return strings.NewReplacer(paths...), nil
}

// report marks the Deployment as rolled out.
func (p *mcmPod) report(ctx context.Context, deployment *appsv1.Deployment) error {
	if deployment.Status.ObservedGeneration == deployment.Generation {
		return nil
	}
	replicas := *deployment.Spec.Replicas
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation,
		Replicas:           replicas,
		UpdatedReplicas:    replicas,
		ReadyReplicas:      replicas,
		AvailableReplicas:  replicas,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	return p.seed.Status().Update(ctx, deployment)
}
