package gardener_test

import (
	"encoding/json"
	"flag"
	"fmt"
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
	// kept stands for every action of a plan that leaves a pool's machines as they are.
	kept = "kept"
)

// workerPlan is an entry of `plan -o json`.
type workerPlan struct {
	Name  string
	Error string
	Pools []struct {
		Name, Action, Error string
		Certain             bool
		Impact              struct{ Replaced int }
	}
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

// planCase is an edit that Gardener has accepted.
type planCase struct {
	edits []string
	// old and new are what `plan` gets, and want is what gardenlet would do to each pool.
	old, new *manifest
	want     map[string]string
}

func TestPlanAgreesWithGardenerOnRandomEdits(t *testing.T) {
	t.Parallel()
	garden, r := need(t, sharedGarden), rand.New(rand.NewPCG(*randomSeed, 0))
	var cases []planCase
	for i := range *shootCount {
		cases = append(cases, acceptedEdits(t, garden, r, fmt.Sprint("r", i))...)
	}

	plans := planAll(t, cases)
	seen, guesses, failures := map[string]int{}, 0, 0
	for _, c := range cases {
		plan, got := plans[c.new.Name], map[string]string{}
		for _, pool := range plan.Pools {
			got[pool.Name] = pool.Action
			// Two files do not tell which version Gardener picks, and then `plan` says "probably".
			guess := !pool.Certain && c.want[pool.Name] == kept && (leavesVersionOpen(c.old) || leavesVersionOpen(c.new))
			if guess {
				guesses++
			}
			if guess || slices.Contains([]string{"unchanged", "updated", "scaled"}, pool.Action) {
				got[pool.Name] = kept
			}
			seen[c.want[pool.Name]]++
		}
		for _, name := range c.edits {
			seen[name]++
		}
		if !cmp.Equal(got, c.want) {
			if failures++; failures <= 5 {
				old, _ := landscape.Encode(c.old) // planAll has encoded both.
				edited, _ := landscape.Encode(c.new)
				t.Errorf("after %q Gardener has %v, and plan says %+v\n%s%s", c.edits, c.want, plan, old, edited)
			}
		}
	}
	t.Logf("with -seed=%d Gardener accepted %d of %d edits; plan differs on %d, and has %d needless \"probably\"; met: %v",
		*randomSeed, len(cases), *shootCount*editsPerShoot, failures, guesses, seen)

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

// acceptedEdits creates a random Shoot, and offers gardener-apiserver edits of it as dry runs.
func acceptedEdits(t *testing.T, garden *landscape.Garden, r *rand.Rand, name string) (cases []planCase) {
	t.Helper()
	written, stored := createRandomShoot(t, garden, r, name)
	for i := range editsPerShoot {
		// Each side is either the owner's file or the Shoot with all that Gardener has added.
		// Only the latter can show a rotation that is under way.
		sides := pick(r, [2]*manifest{written, written}, [2]*manifest{stored, written}, [2]*manifest{stored, stored})
		c := planCase{old: sides[0].DeepCopy(), new: sides[1].DeepCopy()}
		if stored.Status.Credentials != nil && stored.Status.Credentials.Rotation != nil {
			c.old = stored.DeepCopy()
		}
		c.edits = editRandomly(r, c.new, 1+r.IntN(3))

		updated := c.new.DeepCopy()
		updated.ResourceVersion = stored.ResourceVersion
		if !accepts(t, garden.Update(t.Context(), updated, client.DryRunAll)) {
			continue
		}
		c.want = consequences(t, stored, updated)
		for _, side := range []*manifest{c.old, c.new} {
			side.Name = fmt.Sprintf("%s-%d", name, i)
			side.Status.TechnicalID = "shoot--test--" + side.Name
		}
		cases = append(cases, c)
	}
	return cases
}

// createRandomShoot returns a Shoot as its owner wrote it, and as the garden has it once reconciled.
func createRandomShoot(t *testing.T, garden *landscape.Garden, r *rand.Rand, name string) (written, stored *manifest) {
	t.Helper()
	for attempt := 0; ; attempt++ {
		written = landscape.NewShootManifest(name, "first")
		written.Spec.Kubernetes.Version = pick(r, "1.33.5", "1.34.2")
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
	must(t, garden.Status().Update(t.Context(), stored))
	return written, stored
}

// accepts tells a verdict of Gardener's validation and admission from any other failure.
func accepts(t *testing.T, err error) bool {
	t.Helper()
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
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

// leavesVersionOpen reports whether an image's version is omitted or partial.
func leavesVersionOpen(m *manifest) bool {
	return slices.ContainsFunc(m.Spec.Provider.Workers, func(p pool) bool {
		image := p.Machine.Image
		return image == nil || image.Version == nil || strings.Count(*image.Version, ".") < 2
	})
}

// planAll runs `plan` once for all cases.
func planAll(t *testing.T, cases []planCase) map[string]workerPlan {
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
	output, err := servers.Worker(t.Context(), "plan", "--from", old, "-f", edited, "-o", "json")
	if err != nil {
		// The plan is printed all the same, and shows which case is at fault.
		t.Error(err)
	}
	return parsePlan(t, output)
}
