package landscape

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed testdata/garden.yaml
	gardenManifests string
	//go:embed testdata/seed.yaml
	seedManifest []byte
	//go:embed testdata/shoot.yaml
	shootManifest []byte
	//go:embed testdata/admission.yaml
	admissionConfig string
)

var gardenerAPIs = []string{
	"v1.core.gardener.cloud",
	"v1beta1.core.gardener.cloud",
	"v1alpha1.security.gardener.cloud",
}

// Garden is a garden cluster with a project, a CloudProfile and the registrations of a Go provider.
type Garden struct {
	*APIServer
}

// StartGarden starts a garden that knows the seeds of the given names.
func (l *Landscape) StartGarden(ctx context.Context, name string, seeds ...string) (*Garden, error) {
	server, err := l.startAPIServer(ctx, name)
	if err != nil {
		return nil, err
	}
	g, port := &Garden{server}, freePort()
	if err := writeFiles(g.dir, map[string]string{"admission.yaml": admissionConfig}); err != nil {
		return nil, err
	}
	process, err := l.spawn(g.dir, "gardener-apiserver", gardenerAPIServer,
		"--etcd-servers="+l.etcdURL, "--etcd-prefix=/gardener-"+name, "--etcd-compaction-interval=0",
		"--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--tls-cert-file="+l.certificate.file, "--tls-private-key-file="+l.certificate.keyFile,
		"--kubeconfig="+g.Kubeconfig, "--authentication-kubeconfig="+g.Kubeconfig, "--authorization-kubeconfig="+g.Kubeconfig,
		"--cluster-identity="+name, "--feature-gates=InPlaceNodeUpdates=true,VersionClassificationLifecycle=true",
		"--admission-control-config-file=admission.yaml", "--enable-priority-and-fairness=false")
	if err != nil {
		return nil, err
	}
	if err := g.aggregate(ctx, int32(port)); err != nil {
		return nil, err
	}
	objects, err := Decode([]byte(gardenManifests))
	if err != nil {
		return nil, err
	}
	for _, name := range seeds {
		seed := &gardencorev1beta1.Seed{}
		if err := yaml.UnmarshalStrict(seedManifest, seed); err != nil {
			return nil, err
		}
		seed.Name = name
		objects = append(objects, seed)
	}
	// Each may have to wait for the server, or for the caches of its admission plugins.
	for _, object := range objects {
		if err := poll(func() error { return g.Create(ctx, object) }, process); err != nil {
			return nil, fmt.Errorf("create %s: %w", object.GetName(), err)
		}
	}
	return g, poll(func() error { return g.Create(ctx, NewShootManifest("probe", seeds[len(seeds)-1]), client.DryRunAll) }, process)
}

// aggregate has kube-apiserver pass Gardener's API groups to a port of this machine.
func (g *Garden) aggregate(ctx context.Context, port int32) error {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "gardener-apiserver"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "127.0.0.1"},
	}
	if err := poll(func() error { return g.Create(ctx, service) }); err != nil {
		return err
	}
	for _, name := range gardenerAPIs {
		version, group, _ := strings.Cut(name, ".")
		if err := g.Create(ctx, &apiregistrationv1.APIService{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: apiregistrationv1.APIServiceSpec{
				Service:              &apiregistrationv1.ServiceReference{Namespace: service.Namespace, Name: service.Name, Port: &port},
				CABundle:             g.Config.CAData,
				Group:                group,
				Version:              version,
				GroupPriorityMinimum: 100,
				VersionPriority:      100,
			},
		}); err != nil {
			return err
		}
	}
	return nil
}

// NewShootManifest returns a Shoot as its owner writes it, with one pool of one machine.
func NewShootManifest(name, seed string) *gardencorev1beta1.Shoot {
	shoot := &gardencorev1beta1.Shoot{}
	if err := yaml.UnmarshalStrict(shootManifest, shoot); err != nil {
		panic(err)
	}
	shoot.Name, shoot.Spec.SeedName = name, &seed
	shoot.Spec.DNS = &gardencorev1beta1.DNS{Domain: new(name + ".example.com")}
	return shoot
}
