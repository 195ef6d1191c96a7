package landscape

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
	"github.com/gardener/gardener/imagevector"
	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	extensionsv1alpha1helper "github.com/gardener/gardener/pkg/api/extensions/v1alpha1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/component/extensions/operatingsystemconfig"
	imagevectorutils "github.com/gardener/gardener/pkg/utils/imagevector"
	fakesecretsmanager "github.com/gardener/gardener/pkg/utils/secrets/manager/fake"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// deployOperatingSystemConfigs has gardenlet's component work out each pool's key and user data.
func (s *Shoot) deployOperatingSystemConfigs() map[string]*operatingsystemconfig.OperatingSystemConfigs {
	s.t.Helper()
	images, err := imagevectorutils.FindImages(imagevector.Containers(), []string{
		imagevector.ContainerImageNamePauseContainer, imagevector.ContainerImageNameValitail,
		imagevector.ContainerImageNameOpentelemetryCollector, imagevector.ContainerImageNameGardenerNodeAgent,
	}, imagevectorutils.TargetVersion(s.Manifest.Spec.Kubernetes.Version))
	Must(s.t, err)
	shoot := s.Manifest.DeepCopy()
	kubernetes := shoot.Spec.Kubernetes
	values := &operatingsystemconfig.Values{
		Namespace:         s.Namespace,
		KubernetesVersion: semver.MustParse(kubernetes.Version),
		Workers:           shoot.Spec.Provider.Workers,
		InitValues:        operatingsystemconfig.InitValues{APIServerURL: s.Cluster.Config.Host},
		OriginalValues: operatingsystemconfig.OriginalValues{
			CABundle:               string(s.Cluster.Config.CAData),
			ClusterDNSAddresses:    []string{"100.64.0.10"},
			ClusterDomain:          gardencorev1beta1.DefaultDomain,
			Images:                 images,
			KubeletConfig:          kubernetes.Kubelet,
			KubeProxyConfig:        kubernetes.KubeProxy,
			MachineTypes:           s.cloudProfile().Spec.MachineTypes,
			NodeLocalDNSEnabled:    v1beta1helper.IsNodeLocalDNSEnabled(shoot.Spec.SystemComponents),
			NodeMonitorGracePeriod: *kubernetes.KubeControllerManager.NodeMonitorGracePeriod,
		},
	}
	if shoot.Status.Credentials != nil {
		values.CredentialsRotationStatus = shoot.Status.Credentials.Rotation
	}
	secrets := fakesecretsmanager.New(s.Seed, s.Namespace)
	component := operatingsystemconfig.New(logr.Discard(), s.Seed, secrets, values, interval, operatingsystemconfig.DefaultSevereThreshold, Patience)
	Must(s.t, component.Deploy(s.ctx))

	var configs extensionsv1alpha1.OperatingSystemConfigList
	s.List(&configs)
	for _, config := range configs.Items {
		if metav1.HasAnnotation(config.ObjectMeta, v1beta1constants.GardenerOperation) {
			s.renderUserData(&config)
		}
	}
	Must(s.t, component.Wait(s.ctx))
	return component.WorkerPoolNameToOperatingSystemConfigsMap()
}

// renderUserData stands in for an operating system's extension. The user data is the files that
// must reach the VM unencoded, because MCM fills in their placeholders.
func (s *Shoot) renderUserData(config *extensionsv1alpha1.OperatingSystemConfig) {
	s.t.Helper()
	userData := []byte("#!/bin/sh\n")
	for _, file := range config.Spec.Files {
		if unencoded := file.Content.TransmitUnencoded; unencoded != nil && *unencoded {
			content, err := extensionsv1alpha1helper.Decode(file.Content.Inline.Encoding, []byte(file.Content.Inline.Data))
			Must(s.t, err)
			userData = fmt.Appendf(userData, "cat >%s <<EOF\n%s\nEOF\n", file.Path, content)
		}
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "osc-result-" + config.Name}}
	_, err := controllerutil.CreateOrUpdate(s.ctx, s.Seed, secret, func() error {
		secret.Data = map[string][]byte{extensionsv1alpha1.OperatingSystemConfigSecretDataKey: userData}
		return nil
	})
	Must(s.t, err)

	delete(config.Annotations, v1beta1constants.GardenerOperation)
	Must(s.t, s.Seed.Update(s.ctx, config))
	config.Status.CloudConfig = &extensionsv1alpha1.CloudConfig{SecretRef: corev1.SecretReference{Namespace: s.Namespace, Name: secret.Name}}
	config.Status.ObservedGeneration = config.Generation
	config.Status.LastOperation = &gardencorev1beta1.LastOperation{
		Type: gardencorev1beta1.LastOperationTypeReconcile, State: gardencorev1beta1.LastOperationStateSucceeded, LastUpdateTime: metav1.Now(),
	}
	Must(s.t, s.Seed.Status().Update(s.ctx, config))
}
