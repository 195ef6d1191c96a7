package gardener_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/component/extensions/operatingsystemconfig"
	"github.com/gardener/gardener/pkg/controllermanager/controller/namespacedcloudprofile"
	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/gardener/landscape"
)

var (
	randomSeed = flag.Uint64("seed", 1, "the seed of the random Shoots and edits")
	shootCount = flag.Int("shoots", 60, "how many random Shoots to edit")
)

const (
	editsPerShoot = 20
	profilesFile  = "testdata/profiles.yaml"
	// kept stands for every action of a plan that leaves a pool's machines as they are.
	kept = "kept"
)

// workerPlan is an entry of `plan -o json`.
type workerPlan struct {
	Name    string
	Error   string
	Refused bool
	Pools   []struct {
		Name, Action, Error string
		Certain             bool
		Impact              struct{ Replaced int }
	}
	Warnings []struct{ Message string }
}

// rejects reports whether the plan calls the edit refused or invalid.
func (w workerPlan) rejects() bool {
	rejected := w.Refused || w.Error != ""
	for _, pool := range w.Pools {
		rejected = rejected || pool.Action == "invalid"
	}
	return rejected
}

func parsePlan(t *testing.T, output []byte) map[string]workerPlan {
	t.Helper()
	var plan struct{ Workers []workerPlan }
	must(t, json.Unmarshal(output, &plan))
	byName := map[string]workerPlan{}
	for _, worker := range plan.Workers {
		byName[worker.Name] = worker
	}
	return byName
}

// planCase is an edit on which Gardener has given its verdict.
type planCase struct {
	edits []string
	// old and new are what `plan` gets.
	old, new *manifest
	// want is what gardenlet would do to each pool, unless there is a rejection.
	want      map[string]string
	rejection error
}

func TestPlanAgreesWithGardenerOnRandomEdits(t *testing.T) {
	t.Parallel()
	garden, r := need(t, sharedGarden), rand.New(rand.NewPCG(*randomSeed, 0))
	profiles := createProfiles(t, garden)
	var cases []planCase
	for i := range *shootCount {
		cases = append(cases, judgedEdits(t, garden, r, fmt.Sprint("r", i), pick(r, profiles...))...)
	}

	seen, failures, guesses, rejections := map[string]int{}, 0, 0, 0
	informed, alone := planAll(t, cases, "-f", profilesFile), planAll(t, cases)
	for _, c := range cases {
		plan, blind := informed[c.new.Name], alone[c.new.Name]
		agrees := plan.rejects() == (c.rejection != nil)
		if c.rejection != nil {
			rejections++
		} else {
			// Without the profile, `plan` does not know which version Gardener picks, and says "probably".
			exact, _ := actions(plan, c, false)
			rough, guessed := actions(blind, c, leavesVersionOpen(c.old) || leavesVersionOpen(c.new))
			agrees = agrees && !blind.rejects() && cmp.Equal(exact, c.want) && cmp.Equal(rough, c.want)
			guesses += guessed
			for _, name := range slices.AppendSeq(slices.Clone(c.edits), maps.Values(c.want)) {
				seen[name]++
			}
		}
		if !agrees {
			if failures++; failures <= 5 {
				old, _ := landscape.Encode(c.old) // planAll has encoded both.
				edited, _ := landscape.Encode(c.new)
				t.Errorf("after %q Gardener has %v and %v; plan says %+v, and without the profile %+v\n%s%s",
					c.edits, c.want, c.rejection, plan, blind, old, edited)
			}
		}
	}
	t.Logf("with -seed=%d Gardener accepted %d edits and rejected %d; plan differs on %d, and without the profile has %d needless \"probably\"; met: %v",
		*randomSeed, len(cases)-rejections, rejections, failures, guesses, seen)

	expected := []string{kept, "created", "deleted", "rolled", "updatedInPlace"}
	for _, edit := range edits {
		expected = append(expected, edit.name)
	}
	for _, name := range expected {
		if seen[name] == 0 {
			t.Errorf("no accepted edit covers %q", name)
		}
	}
}

// actions returns what a plan does to each pool. With mayGuess, a roll that it is not certain of is
// counted and forgiven.
func actions(plan workerPlan, c planCase, mayGuess bool) (got map[string]string, guesses int) {
	got = map[string]string{}
	for _, pool := range plan.Pools {
		got[pool.Name] = pool.Action
		guess := mayGuess && !pool.Certain && c.want[pool.Name] == kept
		if guess {
			guesses++
		}
		if guess || slices.Contains([]string{"unchanged", "updated", "scaled"}, pool.Action) {
			got[pool.Name] = kept
		}
	}
	return got, guesses
}

// createProfiles puts those of profilesFile into the garden, and merges the namespaced one as
// gardener-controller-manager does.
func createProfiles(t *testing.T, garden *landscape.Garden) []gardencorev1beta1.CloudProfileReference {
	t.Helper()
	objects, err := landscape.Decode([]byte(readFile(t, profilesFile)))
	must(t, err)
	var references []gardencorev1beta1.CloudProfileReference
	for _, object := range objects {
		created := object.DeepCopyObject().(client.Object)
		eventually(t, func() error { return garden.Create(t.Context(), created) })
		// A creation drops the versions that have expired.
		object.SetResourceVersion(created.GetResourceVersion())
		must(t, garden.Update(t.Context(), object))
		if object.GetNamespace() != "" {
			own, parent := &gardencorev1beta1.NamespacedCloudProfile{}, &gardencorev1beta1.CloudProfile{}
			must(t, garden.Get(t.Context(), client.ObjectKeyFromObject(object), own))
			must(t, garden.Get(t.Context(), client.ObjectKey{Name: own.Spec.Parent.Name}, parent))
			namespacedcloudprofile.MergeCloudProfiles(own, parent)
			must(t, garden.Status().Update(t.Context(), own))
		}
		references = append(references, gardencorev1beta1.CloudProfileReference{Kind: object.GetObjectKind().GroupVersionKind().Kind, Name: object.GetName()})
	}
	// Admission has seen all writes once it takes the last one's machine type.
	probe := landscape.NewShootManifest("probe", "first")
	probe.Spec.CloudProfile, probe.Spec.Provider.Workers[0].Machine.Type = &references[len(references)-1], "x9.large"
	eventually(t, func() error { return garden.Create(t.Context(), probe.DeepCopy(), client.DryRunAll) })
	return references
}

// judgedEdits creates a random Shoot, and offers gardener-apiserver edits of it as dry runs.
func judgedEdits(t *testing.T, garden *landscape.Garden, r *rand.Rand, name string, profile gardencorev1beta1.CloudProfileReference) (cases []planCase) {
	t.Helper()
	written, stored := createRandomShoot(t, garden, r, name, profile)
	for i := range editsPerShoot {
		// Each side is either the owner's file or the Shoot with all that Gardener has added.
		sides := pick(r, [2]*manifest{written, written}, [2]*manifest{stored, written}, [2]*manifest{stored, stored})
		c := planCase{old: sides[0].DeepCopy(), new: sides[1].DeepCopy()}
		c.edits = editRandomly(r, c.new, 1+r.IntN(3))

		updated := c.new.DeepCopy()
		updated.ResourceVersion = stored.ResourceVersion
		if err := garden.Update(t.Context(), updated, client.DryRunAll); accepts(t, err) {
			c.want = consequences(t, stored, updated)
		} else {
			c.rejection = err
		}
		// Only the stored Shoot shows what is under way, and which version Gardener once picked.
		rotates := stored.Status.Credentials != nil && stored.Status.Credentials.Rotation != nil
		needsGarden := leavesVersionOpen(written) || stored.Status.InPlaceUpdates != nil || slices.Contains(c.edits, "rotation's rollout")
		if rotates || c.rejection != nil && needsGarden {
			c.old = stored.DeepCopy()
		}
		for _, side := range []*manifest{c.old, c.new} {
			side.Name = fmt.Sprintf("%s-%d", name, i)
			side.Status.TechnicalID = "shoot--test--" + side.Name
		}
		cases = append(cases, c)
	}
	return cases
}

// createRandomShoot returns a Shoot as its owner wrote it, and as the garden has it once reconciled.
func createRandomShoot(t *testing.T, garden *landscape.Garden, r *rand.Rand, name string, profile gardencorev1beta1.CloudProfileReference) (written, stored *manifest) {
	t.Helper()
	for attempt := 0; ; attempt++ {
		written = landscape.NewShootManifest(name, "first")
		written.Spec.CloudProfile = &profile
		written.Spec.Kubernetes.Version = pick(r, "1.33.5", "1.34.2")
		// It cannot change, and its default follows maxPods. That is a rule for networks, not for pools.
		written.Spec.Kubernetes.KubeControllerManager = &gardencorev1beta1.KubeControllerManagerConfig{NodeCIDRMaskSize: new(int32(24))}
		secondPool(written)
		if r.IntN(3) == 0 {
			written.Spec.Provider.Workers[1].UpdateStrategy = new(pick(r, gardencorev1beta1.AutoInPlaceUpdate, gardencorev1beta1.ManualInPlaceUpdate))
		}
		editRandomly(r, written, r.IntN(12))
		written.Annotations = nil
		stored = written.DeepCopy()
		err := garden.Create(t.Context(), stored)
		if accepts(t, err) {
			break
		} else if attempt == 100 {
			t.Fatalf("Gardener accepts no Shoot: %v", err)
		}
	}
	reconciled := stored.DeepCopy()
	if r.IntN(4) == 0 {
		operation("rotate-credentials-start-without-workers-rollout")(reconciled)
	}
	landscape.StartOperation(reconciled, gardencorev1beta1.LastOperationTypeReconcile)
	landscape.FinishOperation(reconciled)
	stored.Status = reconciled.Status
	for _, p := range stored.Spec.Provider.Workers {
		if *p.UpdateStrategy == gardencorev1beta1.ManualInPlaceUpdate && r.IntN(3) == 0 {
			stored.Status.InPlaceUpdates = &gardencorev1beta1.InPlaceUpdatesStatus{
				PendingWorkerUpdates: &gardencorev1beta1.PendingWorkerUpdates{ManualInPlaceUpdate: []string{p.Name}},
			}
		}
	}
	must(t, garden.Status().Update(t.Context(), stored))
	return written, stored
}

// isVerdict tells a rejection by Gardener's validation and admission from any other failure.
func isVerdict(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err)
}

func accepts(t *testing.T, err error) bool {
	t.Helper()
	if isVerdict(err) {
		return false
	}
	must(t, err)
	return true
}

// consequences returns what happens to each pool, by the keys that gardenlet derives from the
// Shoots before and after Gardener has accepted an edit.
func consequences(t *testing.T, old, updated *manifest) map[string]string {
	t.Helper()
	rollout := landscape.StartOperation(updated, gardencorev1beta1.LastOperationTypeReconcile)
	actions, keys := map[string]string{}, map[string]string{}
	for _, p := range old.Spec.Provider.Workers {
		actions[p.Name], keys[p.Name] = "deleted", poolKey(t, old, &p)
	}
	for _, p := range updated.Spec.Provider.Workers {
		switch key, existed := keys[p.Name]; {
		case !existed:
			actions[p.Name] = "created"
		case key == poolKey(t, updated, &p) && !slices.Contains(rollout, p.Name):
			actions[p.Name] = kept
		case v1beta1helper.IsUpdateStrategyInPlace(p.UpdateStrategy):
			actions[p.Name] = "updatedInPlace"
		default:
			actions[p.Name] = "rolled"
		}
	}
	return actions
}

// poolKey changes exactly when gardenlet wants a pool's machines replaced or updated.
func poolKey(t *testing.T, m *manifest, p *pool) string {
	t.Helper()
	if v1beta1helper.IsUpdateStrategyInPlace(p.UpdateStrategy) {
		return inPlaceHash(t, m, p)
	}
	var rotation *gardencorev1beta1.ShootCredentialsRotation
	if m.Status.Credentials != nil {
		rotation = m.Status.Credentials.Rotation
	}
	kubelet := v1beta1helper.CalculateEffectiveKubeletConfiguration(m.Spec.Kubernetes.Kubelet, p.Kubernetes)
	dns := v1beta1helper.IsNodeLocalDNSEnabled(m.Spec.SystemComponents)
	return operatingsystemconfig.Key(kubernetesVersion(t, m, p), rotation, p, dns, kubelet, m.Spec.Kubernetes.KubeProxy)
}

func kubernetesVersion(t *testing.T, m *manifest, p *pool) *semver.Version {
	t.Helper()
	version, err := v1beta1helper.CalculateEffectiveKubernetesVersion(semver.MustParse(m.Spec.Kubernetes.Version), p.Kubernetes)
	must(t, err)
	return version
}

// leavesVersionOpen reports whether a version is omitted or partial.
func leavesVersionOpen(m *manifest) bool {
	partial := func(version *string) bool { return version != nil && strings.Count(*version, ".") < 2 }
	return partial(&m.Spec.Kubernetes.Version) || slices.ContainsFunc(m.Spec.Provider.Workers, func(p pool) bool {
		image := p.Machine.Image
		return image == nil || image.Version == nil || partial(image.Version) || p.Kubernetes != nil && partial(p.Kubernetes.Version)
	})
}

// planAll runs `plan` once for all cases.
func planAll(t *testing.T, cases []planCase, args ...string) map[string]workerPlan {
	t.Helper()
	var streams [2][]byte
	for _, c := range cases {
		for side, shoot := range []*manifest{c.old, c.new} {
			text, err := landscape.Encode(shoot)
			must(t, err)
			streams[side] = append(streams[side], text...)
		}
	}
	old, edited := filepath.Join(servers.Dir, "old.yaml"), filepath.Join(servers.Dir, "new.yaml")
	must(t, os.WriteFile(old, streams[0], 0o600))
	must(t, os.WriteFile(edited, streams[1], 0o600))
	// Invalid pools make it fail, and the plan is printed all the same.
	output, err := servers.Worker(t.Context(), append([]string{"plan", "--from", old, "-f", edited, "-o", "json"}, args...)...)
	if !json.Valid(output) {
		t.Fatal(err)
	}
	return parsePlan(t, output)
}
