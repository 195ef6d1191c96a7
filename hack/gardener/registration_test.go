package gardener_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gardener/gardener/pkg/api/indexer"
	operatorvalidation "github.com/gardener/gardener/pkg/api/operator/v1alpha1/validation"
	controllermanagerconfig "github.com/gardener/gardener/pkg/apis/config/controllermanager/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	operatorv1alpha1 "github.com/gardener/gardener/pkg/apis/operator/v1alpha1"
	seedinstallations "github.com/gardener/gardener/pkg/controllermanager/controller/controllerregistration/controllerinstallation/seed"
	"github.com/gardener/gardener/pkg/controllermanager/controller/controllerregistration/controllerregistrationfinalizer"
	"github.com/gardener/gardener/pkg/gardenlet/controller/controllerinstallation/required"
	operatorutils "github.com/gardener/gardener/pkg/utils/gardener/operator"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"gardener-worker/hack/gardener/landscape"
)

const (
	manifests = "../../manifests/"
	takeOver  = manifests + "take-over/"
)

// runbook takes the steps of docs/tasks/take-over.md in a garden whose two seeds each have a Shoot.
type runbook struct {
	*testing.T
	garden *landscape.Garden
}

func TestTheRegistrationsTakeOverAndHandBack(t *testing.T) {
	t.Parallel()
	r := newRunbook(t)
	r.awaitInstallations("provider-aws", "my-seed", "other-seed")

	deployment, _, _ := strings.Cut(readFile(t, manifests+"controller-registration.yaml"), "apiVersion: core.gardener.cloud/v1beta1")
	_, err := r.garden.Kubectl(t.Context(), []byte(deployment), "apply", "-f", "-")
	must(t, err)
	r.kubectl("apply", "-f", takeOver+"registration-one-seed.yaml")
	r.awaitInstallations("worker", "my-seed")
	must(t, r.editShoot())

	r.kubectl("apply", "-f", takeOver+"registration-all-seeds.yaml")
	installations := r.awaitInstallations("worker", "my-seed", "other-seed")
	must(t, r.editShoot())

	r.register()
	r.handBack()
	// A new installation would have restarted the controller in another namespace.
	if now := r.awaitInstallations("worker", "my-seed", "other-seed"); !cmp.Equal(now, installations) {
		t.Errorf("the installations %v became %v", installations, now)
	}
	r.kubectl("delete", "controllerregistration", "worker", "--timeout", landscape.Patience.String())
	r.awaitInstallations("worker")
	r.awaitInstallations("provider-aws", "my-seed", "other-seed")
	must(t, r.editShoot())

	// The wrong way back: a registration that is deleted while it has Workers neither goes nor lets go.
	r.kubectl("apply", "-f", takeOver+"registration-all-seeds.yaml")
	r.awaitInstallations("worker", "my-seed", "other-seed")
	r.register()
	r.kubectl("delete", "controllerregistration", "worker", "--wait=false")
	r.refused("if deletion timestamp is set", "apply", "-f", takeOver+"registration-all-seeds.yaml")
	r.refused("another ControllerRegistration", patchGo("go-add-worker.patch.yaml")...)
	r.kubectl("patch", "controllerregistration", "worker", "--type", "merge", "-p", `{"metadata": {"finalizers": null}}`)
	r.handBack()
	r.kubectl("delete", "controllerregistration", "worker", "--timeout", landscape.Patience.String())
	r.awaitInstallations("worker")
	must(t, r.editShoot())

	// Why the runbook says not to count on a refusal: a provider that sorts later hides provider-aws.
	secondPrimary := []string{"apply", "--dry-run=server", "-f", manifests + "controller-registration.yaml"}
	r.refused("another ControllerRegistration", secondPrimary...)
	must(t, r.garden.Create(t.Context(), &gardencorev1beta1.ControllerRegistration{
		ObjectMeta: metav1.ObjectMeta{Name: "provider-gcp"},
		Spec:       gardencorev1beta1.ControllerRegistrationSpec{Resources: []gardencorev1beta1.ControllerResource{{Kind: "Worker", Type: "gcp"}}},
	}))
	r.kubectl(secondPrimary...)
}

// gardener-operator turns an Extension into a registration, so the two kinds of manifest must agree.
func TestTheExtensionsBecomeTheSameRegistrations(t *testing.T) {
	t.Parallel()
	garden := need(t, sharedGarden)
	var previous *operatorv1alpha1.Extension
	for _, stage := range []string{"one-seed", "all-seeds", "", "all-seeds"} {
		text, registration := []byte(readFile(t, manifests+"extension.yaml")), manifests+"controller-registration.yaml"
		if stage != "" {
			var err error
			text, err = garden.Kubectl(t.Context(), text, "patch", "--local", "-f", "-", "--type", "merge", "-o", "yaml",
				"--patch-file", takeOver+"extension-"+stage+".patch.yaml")
			must(t, err)
			registration = takeOver + "registration-" + stage + ".yaml"
		}
		extension := &operatorv1alpha1.Extension{}
		must(t, yaml.UnmarshalStrict(text, extension))
		extension.ResourceVersion = "1"
		must(t, operatorvalidation.ValidateExtension(extension).ToAggregate())
		if previous != nil {
			must(t, operatorvalidation.ValidateExtensionUpdate(previous, extension).ToAggregate())
		}
		previous = extension

		var want gardencorev1beta1.ControllerRegistration
		documents := strings.Split(readFile(t, registration), "\n---\n")
		must(t, yaml.UnmarshalStrict([]byte(documents[len(documents)-1]), &want))
		got, _ := operatorutils.ControllerRegistrationForExtension(extension)
		got.TypeMeta = want.TypeMeta
		if difference := cmp.Diff(&want, got, cmpopts.EquateEmpty()); difference != "" {
			t.Errorf("the Extension does not give %s:\n%s", registration, difference)
		}
	}
}

// newRunbook starts a garden of its own, because others could not edit their Shoots meanwhile.
func newRunbook(t *testing.T) runbook {
	t.Helper()
	garden, err := servers.StartGarden(t.Context(), "take-over-garden", "my-seed", "other-seed")
	must(t, err)
	for _, seed := range []string{"my-seed", "other-seed"} {
		must(t, garden.Create(t.Context(), landscape.NewShootManifest(seed, seed)))
	}
	// The garden's API server doubles as my-seed, where a Worker makes the installations required.
	must(t, garden.InstallSeedCRDs(t.Context()))
	must(t, garden.Create(t.Context(), &extensionsv1alpha1.Worker{
		ObjectMeta: metav1.ObjectMeta{Namespace: "garden", Name: "my-seed"},
		Spec: extensionsv1alpha1.WorkerSpec{
			DefaultSpec: extensionsv1alpha1.DefaultSpec{Type: "aws"},
			SecretRef:   corev1.SecretReference{Name: "aws"},
			Pools:       []extensionsv1alpha1.WorkerPool{},
		},
	}))
	runInstallationControllers(t, garden)
	return runbook{t, garden}
}

// runInstallationControllers runs those of gardener-controller-manager and gardenlet that decide
// where an extension is installed, and when its registration may go.
func runInstallationControllers(t *testing.T, garden *landscape.Garden) {
	t.Helper()
	m, err := manager.New(garden.Config, manager.Options{Scheme: landscape.Scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	must(t, err)
	for _, addIndex := range []func(context.Context, client.FieldIndexer) error{
		indexer.AddBackupEntrySeedName, indexer.AddShootSeedName, indexer.AddShootStatusSeedName,
		indexer.AddControllerInstallationRegistrationRefName, indexer.AddControllerInstallationSeedRefName,
	} {
		must(t, addIndex(t.Context(), m.GetFieldIndexer()))
	}
	must(t, seedinstallations.AddToManager(m, controllermanagerconfig.ControllerRegistrationControllerConfiguration{}))
	must(t, (&controllerregistrationfinalizer.Reconciler{}).AddToManager(m))
	must(t, (&required.Reconciler{SeedName: "my-seed"}).AddToManager(m, m, m))
	done := make(chan error)
	go func() { done <- m.Start(t.Context()) }()
	t.Cleanup(func() { must(t, <-done) })
}

// register moves Workers from Go's registration to ours.
func (r runbook) register() {
	r.Helper()
	r.kubectl(patchGo("go-remove-worker.patch.yaml")...)
	r.awaitGap()
	r.kubectl("apply", "-f", manifests+"controller-registration.yaml")
	eventually(r, r.editShoot)
	eventually(r, func() error {
		for _, installation := range r.installations("worker") {
			if !slices.ContainsFunc(installation.Status.Conditions, func(c gardencorev1beta1.Condition) bool {
				return c.Type == gardencorev1beta1.ControllerInstallationRequired && c.Status == gardencorev1beta1.ConditionTrue
			}) {
				return fmt.Errorf("%s is not required", installation.Name)
			}
		}
		return nil
	})
}

// handBack moves them back.
func (r runbook) handBack() {
	r.Helper()
	r.kubectl("apply", "-f", takeOver+"registration-all-seeds.yaml")
	r.awaitGap()
	r.kubectl(patchGo("go-add-worker.patch.yaml")...)
	eventually(r, r.editShoot)
}

// awaitGap waits until Gardener refuses edits, as it does while nobody is registered for Workers.
func (r runbook) awaitGap() {
	r.Helper()
	eventually(r, func() error {
		if err := r.editShoot(); err == nil || !strings.Contains(err.Error(), "non-registered provider type") {
			return fmt.Errorf("an edit without a registration gives %v", err)
		}
		return nil
	})
}

func (r runbook) editShoot() error {
	shoot := landscape.NewShootManifest("my-seed", "my-seed")
	return r.garden.Patch(r.Context(), shoot, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op": "replace", "path": "/spec/provider/workers/0/maximum", "value": 9}]`)), client.DryRunAll)
}

// awaitInstallations waits until a registration is installed on exactly these seeds, and returns
// the installations' names.
func (r runbook) awaitInstallations(registration string, seeds ...string) (names []string) {
	r.Helper()
	eventually(r, func() error {
		var got []string
		names = nil
		for _, installation := range r.installations(registration) {
			got, names = append(got, installation.Spec.SeedRef.Name), append(names, installation.Name)
		}
		if slices.Sort(got); !slices.Equal(got, seeds) {
			return fmt.Errorf("%s is installed on %v, want %v", registration, got, seeds)
		}
		return nil
	})
	return names
}

func (r runbook) installations(registration string) []gardencorev1beta1.ControllerInstallation {
	r.Helper()
	var list gardencorev1beta1.ControllerInstallationList
	must(r, r.garden.List(r.Context(), &list, client.MatchingFields{"spec.registrationRef.name": registration}))
	return list.Items
}

func (r runbook) kubectl(args ...string) {
	r.Helper()
	_, err := r.garden.Kubectl(r.Context(), nil, args...)
	must(r, err)
}

func (r runbook) refused(reason string, args ...string) {
	r.Helper()
	if _, err := r.garden.Kubectl(r.Context(), nil, args...); err == nil || !strings.Contains(err.Error(), reason) {
		r.Fatalf("kubectl %v gives %v, want a refusal with %q", args, err, reason)
	}
}

func patchGo(file string) []string {
	return []string{"patch", "controllerregistration", "provider-aws", "--type", "json", "--patch-file", takeOver + file}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
