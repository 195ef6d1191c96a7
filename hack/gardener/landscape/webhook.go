package landscape

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// Webhook is a running `gardener-worker webhook`.
type Webhook struct {
	// Host is where it listens, and CABundle is the authority of its certificate.
	Host, CABundle string
	// Stop ends it before the test does.
	Stop func()
}

// RunWebhook runs gardener-worker with the arguments of a container, on loopback and with the
// landscape's certificate in place of the Secret at tlsMount.
func (g *Garden) RunWebhook(t testing.TB, args []string, tlsMount string) Webhook {
	t.Helper()
	host := fmt.Sprint("127.0.0.1:", freePort())
	var local []string
	for _, arg := range args {
		if strings.HasPrefix(arg, "--bind-address=") {
			arg = "--bind-address=" + host
		}
		local = append(local, strings.Replace(arg, tlsMount, g.landscape.Dir, 1))
	}
	process, err := g.landscape.spawn(g.dir, "webhook", gardenerWorker, local...)
	Must(t, err)
	t.Cleanup(process.stop)
	return Webhook{host, string(g.landscape.certificate.pem), process.stop}
}

// Warnings runs kubectl, which must succeed, and returns the warnings that it prints about nodes.
func (g *Garden) Warnings(t testing.TB, input []byte, args ...string) (warnings []string) {
	t.Helper()
	command := g.landscape.command(t.Context(), kubectl, append([]string{"--kubeconfig", g.Kubeconfig}, args...)...)
	command.Stdin = bytes.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("kubectl %v: %v\n%s", args, err, output)
	}
	for line := range strings.Lines(string(output)) {
		if strings.HasPrefix(line, "Warning: ") && strings.Contains(line, " node") {
			warnings = append(warnings, strings.TrimSpace(line))
		}
	}
	return warnings
}
