package gardener_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/gardener/landscape"
)

type (
	expirable = gardencorev1beta1.ExpirableVersion
	stage     = gardencorev1beta1.LifecycleStage
)

// randomVersions returns some versions of these lines, whose stages change at midnights from start on.
func randomVersions(r *rand.Rand, start time.Time, lines ...string) (all []expirable) {
	midnight := func(from, to int) *metav1.Time {
		return &metav1.Time{Time: start.Add(time.Duration(from+r.IntN(to-from+1))*day - time.Second)}
	}
	for _, line := range lines {
		// Gardener allows one version of a line to be classified as supported.
		supported := r.IntN(3)
		for patch := range 3 {
			version := expirable{Version: fmt.Sprint(line, ".", patch)}
			middle := gardencorev1beta1.ClassificationDeprecated
			if patch == supported {
				middle = gardencorev1beta1.ClassificationSupported
			}
			switch r.IntN(12) {
			case 0, 1, 2, 3:
				continue
			case 4:
				version.Classification = new(gardencorev1beta1.ClassificationPreview)
			case 5:
				version.Classification = maybe(r, middle)
			case 6, 7, 8:
				version.Classification, version.ExpirationDate = maybe(r, middle), midnight(0, forecastDays)
			case 9:
				version.Lifecycle = []stage{{Classification: gardencorev1beta1.ClassificationPreview}, {Classification: middle, StartTime: midnight(0, 3)}}
			case 10:
				version.Lifecycle = []stage{{Classification: middle}, {Classification: gardencorev1beta1.ClassificationExpired, StartTime: midnight(0, 6)}}
			default:
				version.Lifecycle = pick(r, nil, nil, []stage{{Classification: middle, StartTime: midnight(100, 100)}})
			}
			all = append(all, version)
		}
	}
	return all
}

func createRandomProfile(t *testing.T, garden *landscape.Garden, r *rand.Rand, name string, start time.Time) *gardencorev1beta1.CloudProfile {
	t.Helper()
	profile := &gardencorev1beta1.CloudProfile{}
	must(t, garden.Get(t.Context(), client.ObjectKey{Name: "aws"}, profile))
	profile.ObjectMeta, profile.Spec.ProviderConfig = metav1.ObjectMeta{Name: name}, nil
	arm := *profile.Spec.MachineTypes[0].DeepCopy()
	arm.Name, arm.Architecture = "m7g.large", new("arm64")
	profile.Spec.MachineTypes = append(profile.Spec.MachineTypes, arm)
	// The latest version may not expire.
	profile.Spec.Kubernetes.Versions = append(randomVersions(r, start, "1.32", "1.33", "1.34", "1.35"), expirable{Version: "1.36.0"})

	image := gardencorev1beta1.MachineImage{Name: "gardenlinux", UpdateStrategy: maybe(r,
		gardencorev1beta1.UpdateStrategyPatch, gardencorev1beta1.UpdateStrategyPatch, gardencorev1beta1.UpdateStrategyMinor, gardencorev1beta1.UpdateStrategyMinor)}
	for _, version := range randomVersions(r, start, "1.1", "1.2", "1.4", "2.0", "2.3", "2.5", "4.1") {
		image.Versions = append(image.Versions, gardencorev1beta1.MachineImageVersion{
			ExpirableVersion:         version,
			Architectures:            pick(r, []string{"amd64"}, []string{"amd64", "arm64"}, []string{"amd64", "arm64"}),
			KubeletVersionConstraint: pick(r, nil, nil, nil, nil, nil, new(">= 1.34"), new("< 1.35")),
			InPlaceUpdates:           &gardencorev1beta1.InPlaceUpdates{Supported: r.IntN(5) > 0, MinVersionForUpdate: new(pick(r, "1.0.0", "1.0.0", "1.1.0", version.Version))},
		})
	}
	profile.Spec.MachineImages = []gardencorev1beta1.MachineImage{image}
	must(t, garden.Create(t.Context(), profile))
	awaitProfile(t, garden, gardencorev1beta1.CloudProfileReference{Name: name})
	return profile
}

// awaitProfile waits until admission has seen a profile.
func awaitProfile(t *testing.T, garden *landscape.Garden, reference gardencorev1beta1.CloudProfileReference) {
	t.Helper()
	probe := landscape.NewShootManifest("probe", "first")
	probe.Spec.CloudProfile, probe.Spec.Kubernetes.Version, probe.Spec.Provider.Workers[0].Machine.Image = &reference, "", nil
	eventually(t, func() error {
		if err := garden.Create(t.Context(), probe.DeepCopy(), client.DryRunAll); !isVerdict(err) {
			return err
		}
		return nil
	})
}

func createMaintainedShoot(t *testing.T, garden *landscape.Garden, r *rand.Rand, name string, profile *gardencorev1beta1.CloudProfile) *manifest {
	t.Helper()
	kubernetes, images := profile.Spec.Kubernetes.Versions, profile.Spec.MachineImages[0].Versions
	for range 300 {
		shoot, server := landscape.NewShootManifest(name, "first"), r.IntN(len(kubernetes))
		shoot.Spec.CloudProfile.Name, shoot.Spec.Kubernetes.Version = profile.Name, kubernetes[server].Version
		// In UTC no window touches midnight.
		hour, zone := 3+r.IntN(17), pick(r, "+0000", "+0200", "-0100")
		shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{
			TimeWindow: &gardencorev1beta1.MaintenanceTimeWindow{Begin: fmt.Sprintf("%02d0000%s", hour, zone), End: fmt.Sprintf("%02d0000%s", hour+1, zone)},
			AutoUpdate: &gardencorev1beta1.MaintenanceAutoUpdate{KubernetesVersion: r.IntN(2) == 0, MachineImageVersion: maybe(r, false, false)},
		}
		secondPool(shoot)
		for i := range shoot.Spec.Provider.Workers {
			p := &shoot.Spec.Provider.Workers[i]
			p.Machine.Type, p.Machine.Image.Version = pick(r, "m6i.large", "m6i.large", "m7g.large"), new(pick(r, images...).Version)
			p.UpdateStrategy = pick(r, nil, nil, nil, new(gardencorev1beta1.AutoInPlaceUpdate))
			if r.IntN(3) == 0 {
				orNew(&p.Kubernetes).Version = &kubernetes[r.IntN(server+1)].Version
			}
		}
		switch r.IntN(10) {
		case 0:
			hibernation(true)(shoot)
		case 1:
			metav1.SetMetaDataAnnotation(&shoot.ObjectMeta, v1beta1constants.GardenerMaintenanceOperation, "rollout-workers=b")
		}
		if accepts(t, garden.Create(t.Context(), shoot)) {
			landscape.StartOperation(shoot, gardencorev1beta1.LastOperationTypeReconcile)
			landscape.FinishOperation(shoot)
			must(t, garden.Status().Update(t.Context(), shoot))
			return shoot
		}
	}
	t.Fatalf("Gardener accepts no Shoot for %+v", profile.Spec)
	return nil
}
