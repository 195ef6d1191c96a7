package gardener_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	operatorvalidation "github.com/gardener/gardener/pkg/api/operator/v1alpha1/validation"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	operatorv1alpha1 "github.com/gardener/gardener/pkg/apis/operator/v1alpha1"
	"github.com/gardener/gardener/pkg/chartrenderer"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"gardener-worker/hack/gardener/landscape"
)

func TestKubectlPrintsTheWebhooksWarnings(t *testing.T) {
	t.Parallel()
	garden := need(t, sharedGarden)
	labels := map[string]string{"example.com/warned": "true"}
	webhook := installWebhook(t, garden, labels)

	written := landscape.NewShootManifest("warned", "first")
	written.Labels = labels
	secondPool(written)
	written.Spec.Provider.Workers[0].Minimum, written.Spec.Provider.Workers[0].Maximum = 12, 12
	apply := func(edit func(*manifest), args ...string) []string {
		edited := written.DeepCopy()
		edit(edited)
		text, err := landscape.Encode(edited)
		must(t, err)
		return garden.Warnings(t, text, append([]string{"apply", "-f", "-"}, args...)...)
	}
	if got := apply(func(*manifest) {}); got != nil {
		t.Errorf("the creation gives %q", got)
	}

	larger := func(m *manifest) { m.Spec.Provider.Workers[0].Machine.Type = "m6i.xlarge" }
	replaced := []string{"Warning: pool a: 12 nodes will be replaced (machine.type: m6i.large -> m6i.xlarge)"}
	eventually(t, func() error {
		if got := apply(larger, "--dry-run=server"); !slices.Equal(got, replaced) {
			return fmt.Errorf("a larger type gives %q", got)
		}
		return nil
	})

	const ranges = "Warning: how many nodes run now is not known here; the numbers go from each pool's minimum to its maximum"
	for name, c := range map[string]struct {
		edit func(*manifest)
		want []string
	}{
		"a label":         {func(m *manifest) { m.Spec.Provider.Workers[0].Labels = labels }, nil},
		"a patch version": {func(m *manifest) { m.Spec.Kubernetes.Version = "1.34.3" }, nil},
		"a higher bound":  {func(m *manifest) { m.Spec.Provider.Workers[1].Maximum = 9 }, nil},
		"a prefix that Gardener resolves": {func(m *manifest) { m.Spec.Provider.Workers[1].Machine.Image.Version = new("1877") }, []string{
			"Warning: pool b: 1 to 4 nodes will be replaced (machine.image: gardenlinux 1877.7.0 -> gardenlinux 1877.9.0)", ranges,
		}},
		"a lost pool": {func(m *manifest) { m.Spec.Provider.Workers = m.Spec.Provider.Workers[:1] }, []string{
			"Warning: pool b: 1 to 4 nodes will be removed (the pool is deleted)", ranges,
		}},
		"a confined edit": {func(m *manifest) {
			larger(m)
			m.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
		}, []string{"Warning: pool a: 12 nodes will be replaced in the next maintenance window (machine.type: m6i.large -> m6i.xlarge)"}},
	} {
		if got := apply(c.edit, "--dry-run=server"); !slices.Equal(got, c.want) {
			t.Errorf("%s gives %q, want %q", name, got, c.want)
		}
	}

	// The edit goes through, and is no news the second time.
	if first, second := apply(larger), apply(larger); !slices.Equal(first, replaced) || second != nil {
		t.Errorf("applying twice gives %q and %q", first, second)
	}
	webhook.Stop()
	if got := apply(func(*manifest) {}); got != nil {
		t.Errorf("without the webhook, an edit gives %q", got)
	}
}

// installWebhook renders both charts with the values of the Extension, as gardener-operator does. It
// runs the Deployment's command, and registers it for the Shoots with these labels.
func installWebhook(t *testing.T, garden *landscape.Garden, labels map[string]string) landscape.Webhook {
	t.Helper()
	text, err := garden.Kubectl(t.Context(), nil, "patch", "--local", "-f", manifests+"extension.yaml", "--type", "merge",
		"-o", "yaml", "--patch-file", manifests+"admission-only.patch.yaml")
	must(t, err)
	extension := &operatorv1alpha1.Extension{}
	must(t, yaml.UnmarshalStrict(text, extension))
	must(t, operatorvalidation.ValidateExtension(extension).ToAggregate())
	admission, values := extension.Spec.Deployment.AdmissionDeployment, map[string]any{}
	must(t, json.Unmarshal(admission.Values.Raw, &values))
	renderer, err := chartrenderer.NewForConfig(garden.Config)
	must(t, err)
	render := func(part *operatorv1alpha1.DeploymentSpec, more map[string]any) *chartrenderer.RenderedChart {
		name, _, _ := strings.Cut(filepath.Base(*part.Helm.OCIRepository.Ref), ":")
		maps.Copy(values, more)
		release, err := renderer.RenderArchive(packageChart(t, name), extension.Name, "garden", values)
		must(t, err)
		return release
	}

	runtime := render(admission.RuntimeCluster, map[string]any{"gardener": map[string]any{
		"runtimeCluster": map[string]any{"priorityClassName": "gardener-garden-system-400"},
		"virtualCluster": map[string]any{"enabled": true, "namespace": "extension-worker"},
	}})
	_, err = garden.Kubectl(t.Context(), runtime.Manifest(), "apply", "--dry-run=server", "-f", "-")
	must(t, err)
	var deployment appsv1.Deployment
	must(t, yaml.UnmarshalStrict([]byte(runtime.FileContent("deployment.yaml")), &deployment))
	container := deployment.Spec.Template.Spec.Containers[0]
	webhook := garden.RunWebhook(t, container.Args, container.VolumeMounts[0].MountPath)

	application := render(admission.VirtualCluster, map[string]any{"webhook": map[string]any{
		"caBundle":       webhook.CABundle,
		"objectSelector": map[string]any{"matchLabels": labels},
		// The other tests keep both cores busy.
		"timeoutSeconds": 30,
	}})
	registration := bytes.Replace(application.Manifest(), []byte("//"+deployment.Name+".garden/"), []byte("//"+webhook.Host+"/"), 1)
	if !bytes.Contains(registration, []byte(webhook.Host)) {
		t.Fatalf("the URL is not that of the Service:\n%s", registration)
	}
	_, err = garden.Kubectl(t.Context(), registration, "apply", "-f", "-")
	must(t, err)
	return webhook
}

func packageChart(t *testing.T, name string) []byte {
	t.Helper()
	var archive bytes.Buffer
	parent, packed := t.TempDir(), gzip.NewWriter(&archive)
	must(t, os.CopyFS(filepath.Join(parent, name), os.DirFS("../../charts/"+name)))
	files := tar.NewWriter(packed)
	must(t, files.AddFS(os.DirFS(parent)))
	must(t, files.Close())
	must(t, packed.Close())
	return archive.Bytes()
}
