package landscape

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gardener/gardener/pkg/client/kubernetes"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scheme has the kinds of a garden, a seed and a shoot.
var Scheme = runtime.NewScheme()

func init() {
	utilruntime.Must(kubernetes.AddGardenSchemeToScheme(Scheme))
	utilruntime.Must(kubernetes.AddSeedSchemeToScheme(Scheme))
}

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: Metadata, userGroups: ["system:serviceaccounts"]}
`

// APIServer is a kube-apiserver with RBAC, and a client that has every right there.
type APIServer struct {
	client.Client
	Name       string
	Config     *rest.Config
	Kubeconfig string

	landscape *Landscape
	dir       string
	process   *process
}

func (l *Landscape) startAPIServer(ctx context.Context, name string) (*APIServer, error) {
	dir, err := l.folder(name)
	if err != nil {
		return nil, err
	}
	port := freePort()
	s := &APIServer{Name: name, Kubeconfig: filepath.Join(dir, "admin.kubeconfig"), landscape: l, dir: dir}
	s.Config = &rest.Config{
		Host:            fmt.Sprint("https://127.0.0.1:", port),
		BearerToken:     l.adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: l.certificate.pem},
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	if err := writeFiles(dir, map[string]string{
		"admin.kubeconfig":  s.kubeconfigWith("token", l.adminToken),
		"audit-policy.yaml": auditPolicy,
		"tokens.csv":        l.adminToken + ",admin,admin,system:masters\n",
	}); err != nil {
		return nil, err
	}
	cert, key := l.certificate.file, l.certificate.keyFile
	s.process, err = l.spawn(dir, "kube-apiserver", kubeAPIServer,
		"--etcd-servers="+l.etcdURL, "--etcd-prefix=/"+name, "--etcd-compaction-interval=0",
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/16",
		"--tls-cert-file="+cert, "--tls-private-key-file="+key,
		"--authorization-mode=RBAC", "--token-auth-file=tokens.csv",
		"--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--service-account-issuer=https://kubernetes.default.svc", "--api-audiences=kubernetes,gardener",
		"--proxy-client-cert-file="+cert, "--proxy-client-key-file="+key, "--requestheader-client-ca-file="+cert,
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		// Both wait for a kube-controller-manager: to make ServiceAccounts, and to lift a taint.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
		// Without one, the finalizer of a deletion in the foreground would stay for ever.
		"--enable-garbage-collector=false",
		"--enable-priority-and-fairness=false", "--profiling=false",
		"--audit-policy-file=audit-policy.yaml", "--audit-log-path=audit.log")
	if err != nil {
		return nil, err
	}
	probe, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err != nil {
		return nil, err
	}
	ready := func() error { return probe.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() }
	if err := poll(ready, s.process); err != nil {
		return nil, err
	}
	s.Client, err = client.New(s.Config, client.Options{Scheme: Scheme})
	return s, err
}

// Kubectl runs kubectl against this server.
func (s *APIServer) Kubectl(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	return s.landscape.output(ctx, kubectl, input, append([]string{"--kubeconfig", s.Kubeconfig}, args...)...)
}

// kubeconfigWith returns a kubeconfig whose user has one field, `token` or `tokenFile`.
func (s *APIServer) kubeconfigWith(field, value string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %q}}]
users: [{name: test, user: {%s: %q}}]
`, s.Config.Host, base64.StdEncoding.EncodeToString(s.Config.CAData), field, value)
}

// requests returns the kinds of request that a ServiceAccount has made, such as "create pods/eviction".
//
// One counts as denied only if it was never allowed. A program may start before its rights have
// arrived, and end after they have gone.
func (s *APIServer) requests(namespace, account string) (allowed, denied sets.Set[string], err error) {
	log, err := os.ReadFile(filepath.Join(s.dir, "audit.log"))
	if err != nil {
		return nil, nil, err
	}
	user := "system:serviceaccount:" + namespace + ":" + account
	allowed, denied = sets.New[string](), sets.New[string]()
	for line := range bytes.Lines(log) {
		if !bytes.Contains(line, []byte(user)) || !bytes.HasSuffix(line, []byte("\n")) {
			continue
		}
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, nil, err
		}
		if event.User.Username != user || event.ObjectRef == nil {
			continue
		}
		request := event.Verb + " " + filepath.Join(event.ObjectRef.Resource, event.ObjectRef.Subresource)
		if event.Annotations["authorization.k8s.io/decision"] == "allow" {
			allowed.Insert(request)
		} else {
			denied.Insert(request)
		}
	}
	return allowed, denied.Difference(allowed), nil
}
