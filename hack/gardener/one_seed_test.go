package gardener_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	gardencorev1 "github.com/gardener/gardener/pkg/apis/core/v1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	"github.com/gardener/gardener/pkg/chartrenderer"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	"github.com/gardener/gardener/pkg/utils/managedresources"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"gardener-worker/hack/gardener/landscape"
)

// goDeployment is as much of a Go provider's chart as decides which of its controllers run.
const goDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: provider-aws, namespace: {{ .Release.Namespace }}}
spec:
  selector: {matchLabels: {app: provider-aws}}
  template:
    metadata: {labels: {app: provider-aws}}
    spec:
      containers:
      - name: provider-aws
        image: provider-aws
        command:
        - /provider-aws
        - --disable-controllers={{ .Values.disableControllers | join "," }}
`

// The controller looks for a Go extension at most this long after it last did.
const lookupPeriod = 5 * time.Second

func TestOneSeedChangesHandsByAValueOfTheGoChart(t *testing.T) {
	t.Parallel()
	// A Go extension's Lease counts for the whole seed, so this test has its own.
	seed, err := servers.StartSeed(t.Context(), "my-seed")
	must(t, err)
	must(t, seed.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "garden"}}))
	seed.RunSeedResourceManager(t)
	shoot := need(t, sharedGarden).NewShoot(t, landscape.NewShootManifest("one-seed", seed.Name), seed, landscape.Gardenlet)
	shoot.Reconcile()
	start := mark(t, shoot)

	chart := archive(t, map[string]string{
		"Chart.yaml":                "{apiVersion: v2, name: provider-aws, version: 1.0.0}",
		"templates/deployment.yaml": goDeployment + readFile(t, takeOver+"go-chart.tpl"),
	})
	installGo := func(disabledOn ...string) {
		install(t, seed, "provider-aws", chart, map[string]any{"disableWorkerOnSeeds": disabledOn})
	}
	installGo("other-seed")
	awaitGoWorker(t, seed, true)
	must(t, seed.Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "extension-provider-aws", Name: "provider-aws-leader-election"},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("go"), RenewTime: &metav1.MicroTime{Time: time.Now().Add(time.Hour)}},
	}))
	time.Sleep(lookupPeriod)
	flow := shoot.StartReconcile()
	time.Sleep(lookupPeriod)
	if !metav1.HasAnnotation(shoot.Worker().ObjectMeta, v1beta1constants.GardenerOperation) {
		t.Fatal("gardener-worker took a request beside Go's worker controller")
	}

	installGo("other-seed", "my-seed")
	awaitGoWorker(t, seed, false)
	flow.Finish()
	shoot.AwaitHealthy()
	start.expect(nil, nil)

	// Why the runbook warns of a patch by hand: once the chart renders differently, gardenlet takes
	// an ignored installation for unready.
	_, err = seed.Kubectl(t.Context(), nil, "-n", "garden", "annotate", "managedresource", "provider-aws", resourcesv1alpha1.Ignore+"=true")
	must(t, err)
	installGo()
	time.Sleep(lookupPeriod)
	if checkInstalled(t, seed, "provider-aws") == nil {
		t.Error("an ignored ManagedResource counts as applied after a change, so the runbook's warning is out of date")
	}
}

func TestGardenletCanInstallOurChart(t *testing.T) {
	t.Parallel()
	var deployment gardencorev1.ControllerDeployment
	must(t, yaml.UnmarshalStrict([]byte(strings.Split(readFile(t, manifests+"controller-registration.yaml"), "\n---\n")[1]), &deployment))
	var values map[string]any
	must(t, yaml.Unmarshal(deployment.Helm.Values.Raw, &values))

	seed := need(t, secondSeed)
	must(t, seed.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "garden"}}))
	seed.RunSeedResourceManager(t)
	install(t, seed, "worker", deployment.Helm.RawChart, values)
	eventually(t, func() error { return checkInstalled(t, seed, "worker") })
	if args := extensionContainer(t, seed, "worker").Args; !slices.Contains(args, "--mcm=external") || !slices.Contains(args, "--provider=aws") {
		t.Errorf("under this gardenlet the controller should serve aws and leave MCM alone, and has %v", args)
	}
}

// install renders a chart and hands it to the seed's gardener-resource-manager, as gardenlet does.
func install(t *testing.T, seed *landscape.APIServer, name string, chart []byte, values map[string]any) {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "extension-" + name}}
	must(t, client.IgnoreAlreadyExists(seed.Create(t.Context(), namespace)))
	values["gardener"] = map[string]any{"version": "v1.149.3", "seed": map[string]any{"name": seed.Name}}
	renderer, err := chartrenderer.NewForConfig(seed.Config)
	must(t, err)
	release, err := renderer.RenderArchive(chart, name, namespace.Name, values)
	must(t, err)
	must(t, managedresources.Create(t.Context(), seed, "garden", name, nil, false, "seed", release.AsSecretData(), nil, nil, nil))
}

// checkInstalled is gardenlet's check for the condition Installed of a ControllerInstallation.
func checkInstalled(t *testing.T, seed *landscape.APIServer, name string) error {
	t.Helper()
	var resource resourcesv1alpha1.ManagedResource
	must(t, seed.Get(t.Context(), client.ObjectKey{Namespace: "garden", Name: name}, &resource))
	return health.CheckManagedResourceApplied(&resource)
}

func awaitGoWorker(t *testing.T, seed *landscape.APIServer, enabled bool) {
	t.Helper()
	eventually(t, func() error { return checkInstalled(t, seed, "provider-aws") })
	if command := extensionContainer(t, seed, "provider-aws").Command; slices.Contains(command, "--disable-controllers=worker") == enabled {
		t.Fatalf("Go's worker controller should be enabled: %t, and its command is %v", enabled, command)
	}
}

func extensionContainer(t *testing.T, seed *landscape.APIServer, name string) corev1.Container {
	t.Helper()
	var deployments appsv1.DeploymentList
	must(t, seed.List(t.Context(), &deployments, client.InNamespace("extension-"+name)))
	if len(deployments.Items) != 1 {
		t.Fatalf("%s has %d Deployments", name, len(deployments.Items))
	}
	return deployments.Items[0].Spec.Template.Spec.Containers[0]
}

// archive packs a chart.
func archive(t *testing.T, files map[string]string) []byte {
	t.Helper()
	folder := fstest.MapFS{}
	for name, text := range files {
		folder["chart/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	writer := tar.NewWriter(compressed)
	must(t, writer.AddFS(folder))
	must(t, writer.Close())
	must(t, compressed.Close())
	return packed.Bytes()
}
