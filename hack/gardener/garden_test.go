package gardener_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/gardener/landscape"
)

// owner has a Shoot in a file and in the garden. Its landscape derives kubeReserved from the machine type.
type owner struct {
	*testing.T
	garden     *landscape.Garden
	kubeconfig string
	written    *manifest
}

// newOwner has kubectl make the Shoot with that verb.
func newOwner(t *testing.T, name, verb string) owner {
	t.Helper()
	t.Parallel()
	o := owner{T: t, garden: need(t, sharedGarden), written: landscape.NewShootManifest(name, "first")}
	o.kubeconfig, o.written.Labels = o.garden.Kubeconfig, map[string]string{"example.com/reserved": "by-type"}
	secondPool(o.written)
	o.kubectl(verb, "-f", o.file(func(*manifest) {}))
	return o
}

func (o owner) kubectl(args ...string) {
	o.Helper()
	_, err := o.garden.Kubectl(o.Context(), nil, args...)
	must(o, err)
}

func (o owner) file(edit func(*manifest)) string {
	o.Helper()
	edited, path := o.written.DeepCopy(), filepath.Join(o.TempDir(), "shoot.yaml")
	edit(edited)
	text, err := landscape.Encode(edited)
	must(o, errors.Join(err, os.WriteFile(path, text, 0o600)))
	return path
}

func (o owner) live() *manifest {
	o.Helper()
	live := &manifest{}
	must(o, o.garden.Get(o.Context(), client.ObjectKeyFromObject(o.written), live))
	return live
}

// expect runs a command on the edited file. It must end with that status, print all the words but
// those that start with "!", and store nothing.
func (o owner) expect(command string, edit func(*manifest), status int, words ...string) {
	o.Helper()
	before := o.live().ResourceVersion
	output, err := servers.Worker(o.Context(), append(strings.Fields(command), "--garden-kubeconfig", o.kubeconfig, "-f", o.file(edit))...)
	printed, got := string(output), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		printed, got = printed+err.Error(), exit.ExitCode()
	}
	printed = strings.Join(strings.Fields(printed), " ")
	for _, word := range words {
		if unwanted, lacks := strings.CutPrefix(word, "!"); strings.Contains(printed, unwanted) == lacks {
			o.Errorf("%s fails on %q: %s", command, word, printed)
		}
	}
	if got != status || o.live().ResourceVersion != before {
		o.Errorf("%s ends with %d, want %d and no write: %s", command, got, status, printed)
	}
}

func unedited(*manifest) {}

func machineType(name string) func(*manifest) {
	return func(m *manifest) { m.Spec.Provider.Workers[0].Machine.Type = name }
}

func TestPlanTakesTheLandscapesDefaultsFromADryRun(t *testing.T) {
	o := newOwner(t, "created", "create")
	o.expect("plan --fail-on change", unedited, 0, "unchanged")
	o.expect("plan --fail-on roll", machineType("m6i.xlarge"), 3,
		"machine.type: m6i.large -> m6i.xlarge", "kubeReserved.cpu: 70m -> 80m", "pool b: unchanged", "!is taken to default")
	o.expect("plan", func(m *manifest) { m.Spec.Provider.Workers = m.Spec.Provider.Workers[:1] }, 0, "pool b: deleted")
	o.expect("plan", func(m *manifest) { m.Name = "created-2"; m.Spec.DNS.Domain = new("created-2.example.com") }, 0, "pool a: created", "taken to be new")

	o.expect("plan", machineType("x9.large"), 1, "pool a: invalid", "is not in the CloudProfile")
	o.expect("check", machineType("x9.large"), 1, "is not in the CloudProfile", "shoot.yaml:")
	o.expect("check", unedited, 0, "Checked 1 Shoot: no findings")
	// Only the garden knows this rule.
	o.expect("plan --fail-on roll", func(m *manifest) { m.Spec.Networking.Pods = new("100.128.0.0/11") }, 3, "Gardener refuses this edit", "spec.networking.pods")

	// Without the right to write there is no dry run, and still no false roll.
	o.kubectl("create", "clusterrole", "viewer", "--verb=get,list", "--resource=shoots.core.gardener.cloud,cloudprofiles.core.gardener.cloud")
	o.kubectl("create", "clusterrolebinding", "viewer", "--clusterrole=viewer", "--user=viewer")
	o.kubeconfig = filepath.Join(t.TempDir(), "viewer")
	must(t, os.WriteFile(o.kubeconfig, []byte(strings.Replace(readFile(t, o.garden.Kubeconfig), "user: {", "user: {as: viewer, ", 1)), 0o600))
	eventually(t, func() error {
		_, err := servers.Worker(t.Context(), "forecast", o.written.Name, "--garden-kubeconfig", o.kubeconfig)
		return err
	})
	o.expect("plan --fail-on change", unedited, 0, "you may not write this Shoot")
	o.expect("plan --fail-on roll", machineType("m6i.xlarge"), 3, "pool a: rolled", "pool b: unchanged")
	o.expect("forecast", unedited, 0, "gardenlinux 1877.7.0 -> 1877.9.0 (automatic)", "you may not list CredentialsBindings")
}

func TestPlanCatchesAFileThatWouldUndoMaintenance(t *testing.T) {
	o := newOwner(t, "applied", "apply")
	// What Gardener has added stays, as it does with `kubectl apply`.
	o.expect("plan", machineType("m6i.xlarge"), 0, "pool a: rolled", "!kubeReserved")

	live := o.live()
	imageVersion("1877.9.0")(live)
	must(t, o.garden.Update(t.Context(), live))
	o.expect("plan --fail-on roll", unedited, 3, "pool a: rolled", "goes back from 1877.9.0 to 1877.7.0")
	versionless := func(m *manifest) {
		for _, pool := range m.Spec.Provider.Workers {
			pool.Machine.Image.Version = nil
		}
	}
	o.expect("plan --fail-on change", versionless, 0, "unchanged")

	live.Spec.Kubernetes.Version = "1.34.3"
	must(t, o.garden.Update(t.Context(), live))
	o.expect("plan --fail-on roll", versionless, 3, "1.34.2 would be a downgrade from 1.34.3", "the edit is refused")
	o.expect("check", versionless, 1, "would be a downgrade")
}

func TestAnEditedCloudProfileIsLaidOverTheGardens(t *testing.T) {
	o := newOwner(t, "published", "create")
	live := o.live()
	imageVersion("1877.9.0")(live)
	must(t, o.garden.Update(t.Context(), live))
	profile, err := o.garden.Kubectl(t.Context(), nil, "get", "cloudprofile", "aws", "-o", "yaml")
	must(t, err)
	path := filepath.Join(t.TempDir(), "profile.yaml")
	must(t, os.WriteFile(path, []byte(strings.Replace(string(profile), "version: 1877.8.0", "version: 1877.10.0", 1)), 0o600))

	output, err := servers.Worker(t.Context(), "forecast", o.written.Name, "-A", "--garden-kubeconfig", o.kubeconfig, "-f", path)
	must(t, err)
	for _, words := range []string{"gardenlinux 1877.9.0 -> 1877.10.0", "because of the edit", "Without the edit: no machine replaced", "garden-test/aws  eu-west-1"} {
		if !strings.Contains(string(output), words) {
			t.Errorf("the forecast lacks %q:\n%s", words, output)
		}
	}
	output, err = servers.Worker(t.Context(), "check", "-n", "garden-empty", "--garden-kubeconfig", o.kubeconfig)
	if err != nil || !strings.Contains(string(output), "no Shoot was found") {
		t.Errorf("check gives %v: %s", err, output)
	}
}
