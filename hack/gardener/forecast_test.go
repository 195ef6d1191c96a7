package gardener_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/controllermanager/controller/shoot/maintenance"
	controllermanagerfeatures "github.com/gardener/gardener/pkg/controllermanager/features"
	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/events"
	testclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"gardener-worker/hack/gardener/landscape"
)

var landscapeCount = flag.Int("landscapes", 8, "how many random CloudProfiles to maintain Shoots by")

const (
	shootsPerLandscape = 5
	forecastDays       = 8
	day                = 24 * time.Hour
)

func init() { controllermanagerfeatures.RegisterFeatureGates() }

// forecast is the output of `forecast -o json`.
type forecast struct {
	Events []struct {
		Name    string
		Begin   time.Time
		Updates []struct{ Pool, Subject, From, To, Reason string }
		Pools   []struct{ Name, Action string }
	}
	Failures []struct {
		Name, Reason string
		Since        time.Time
	}
}

// history lists what happens to a Shoot in its maintenance windows, one line for each thing.
type history []string

func (h *history) add(window time.Time, format string, args ...any) {
	*h = append(*h, window.UTC().Format(time.DateTime)+" "+fmt.Sprintf(format, args...))
	slices.Sort(*h)
}

func TestForecastAgreesWithGardenersMaintenance(t *testing.T) {
	t.Parallel()
	garden, r := need(t, sharedGarden), rand.New(rand.NewPCG(*randomSeed, 1))
	start := time.Now().Truncate(day).Add(2 * day)
	var shoots []*manifest
	args := []string{"forecast", "--garden-kubeconfig", garden.Kubeconfig, "-o", "json",
		"--start", start.Format(time.RFC3339), "--until", (forecastDays*day - time.Second).String()}
	for i := range *landscapeCount {
		profile := createRandomProfile(t, garden, r, fmt.Sprint("m", i), start)
		for j := range shootsPerLandscape {
			shoot := createMaintainedShoot(t, garden, r, fmt.Sprintf("m%d-%d", i, j), profile)
			shoots, args = append(shoots, shoot), append(args, shoot.Name)
		}
	}
	output, err := servers.Worker(t.Context(), args...)
	must(t, err)
	var said forecast
	must(t, json.Unmarshal(output, &said))

	seen, differing := map[string]int{}, 0
	for _, shoot := range shoots {
		got, before := said.history(shoot.Name, seen), shoot.DeepCopy()
		if difference := cmp.Diff(maintain(t, garden, shoot, start), got); difference != "" {
			differing++
			text, _ := landscape.Encode(before) // Only for the message.
			profile, _ := garden.Kubectl(t.Context(), nil, "get", "cloudprofile", before.Spec.CloudProfile.Name, "-o", "jsonpath={.spec}")
			t.Errorf("- Gardener, + forecast:\n%s%s%s", difference, text, profile)
		}
	}
	t.Logf("with -seed=%d forecast differs on %d of %d Shoots over %d days; met: %v", *randomSeed, differing, len(shoots), forecastDays, seen)
	for _, name := range []string{"image automatic", "image expired", "kubernetes automatic", "kubernetes expired", "rolled", "updatedInPlace", "noVersion"} {
		if seen[name] == 0 {
			t.Errorf("no maintenance covers %q", name)
		}
	}
}

func TestTheOrderOfOperationsDoesNotMatter(t *testing.T) {
	t.Parallel()
	for _, operations := range []string{"rollout-workers=b", "rollout-workers=b;reconcile", "reconcile; rollout-workers=b"} {
		shoot := landscape.NewShootManifest("order", "first")
		secondPool(shoot)
		operation(operations)(shoot)
		if got := landscape.StartOperation(shoot, gardencorev1beta1.LastOperationTypeReconcile); !slices.Equal(got, []string{"b"}) {
			t.Errorf("%q rolls %v", operations, got)
		}
	}
}

// history returns what the forecast says of one Shoot, and counts the kinds of thing in seen.
func (f forecast) history(name string, seen map[string]int) (h history) {
	for _, event := range f.Events {
		if event.Name != name {
			continue
		}
		for _, update := range event.Updates {
			h.add(event.Begin, "%s/%s: %s -> %s", update.Pool, update.Subject, update.From, update.To)
			seen[update.Subject+" "+update.Reason]++
		}
		for _, pool := range event.Pools {
			h.add(event.Begin, "%s: %s", pool.Name, pool.Action)
			seen[pool.Action]++
		}
	}
	failed := false
	for _, failure := range f.Failures {
		if failure.Name == name {
			if seen[failure.Reason]++; !failed {
				failed = true
				h.add(failure.Since, "first failure")
			}
		}
	}
	return h
}

// maintain has Gardener's controller maintain a Shoot in each of its windows.
func maintain(t *testing.T, garden *landscape.Garden, shoot *manifest, start time.Time) (h history) {
	t.Helper()
	begin, err := time.Parse("150405-0700", shoot.Spec.Maintenance.TimeWindow.Begin)
	must(t, err)
	key, failed := client.ObjectKeyFromObject(shoot), false
	for i := range forecastDays {
		window := start.Add(time.Duration(i)*day + time.Duration(begin.UTC().Hour())*time.Hour)
		reconciler := maintenance.Reconciler{
			Client: futureClient{garden, window}, Clock: testclock.NewFakeClock(window), Recorder: &events.FakeRecorder{},
		}
		_, err := reconciler.Reconcile(t.Context(), reconcile.Request{NamespacedName: key})
		must(t, err)
		maintained := &manifest{}
		must(t, garden.Get(t.Context(), key, maintained))

		old, updated := versions(shoot), versions(maintained)
		for _, what := range slices.Sorted(maps.Keys(old)) {
			if old[what] != updated[what] {
				h.add(window, "%s: %s -> %s", what, old[what], updated[what])
			}
		}
		for pool, action := range consequences(t, shoot, maintained.DeepCopy()) {
			// A hibernated shoot has no machines.
			if action != kept && shoot.Spec.Hibernation == nil {
				h.add(window, "%s: %s", pool, action)
			}
		}
		if last := maintained.Status.LastMaintenance; !failed && last != nil && last.State == gardencorev1beta1.LastOperationStateFailed {
			failed = true
			h.add(window, "first failure")
		}
		// Gardenlet takes the operation.
		if shoot = maintained; strings.Contains(shoot.Annotations["gardener.cloud/operation"], "rollout-workers") {
			delete(shoot.Annotations, "gardener.cloud/operation")
			must(t, garden.Update(t.Context(), shoot))
		}
	}
	return h
}

func versions(m *manifest) map[string]string {
	all := map[string]string{"/kubernetes": m.Spec.Kubernetes.Version}
	for _, p := range m.Spec.Provider.Workers {
		all[p.Name+"/image"] = *p.Machine.Image.Version
		if p.Kubernetes != nil && p.Kubernetes.Version != nil {
			all[p.Name+"/kubernetes"] = *p.Kubernetes.Version
		}
	}
	return all
}

// futureClient shows CloudProfiles as they will be at some time. Gardener classifies versions by
// the real clock, so their dates are moved instead.
type futureClient struct {
	client.Client
	now time.Time
}

func (c futureClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := c.Client.Get(ctx, key, object, options...)
	if profile, ok := object.(*gardencorev1beta1.CloudProfile); ok && err == nil {
		all := slices.Clone(profile.Spec.Kubernetes.Versions)
		for _, version := range profile.Spec.MachineImages[0].Versions {
			all = append(all, version.ExpirableVersion)
		}
		for _, version := range all {
			if date := version.ExpirationDate; date != nil {
				date.Time = date.Add(-time.Until(c.now))
			}
			for _, stage := range version.Lifecycle {
				if date := stage.StartTime; date != nil {
					date.Time = date.Add(-time.Until(c.now))
				}
			}
		}
	}
	return err
}
