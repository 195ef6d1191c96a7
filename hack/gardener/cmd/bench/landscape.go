package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"text/template"
)

// start is the first day of the forecast. The profile's dates lie in the four weeks after it.
const start = "2027-03-01"

var (
	//go:embed shoot.yaml.tmpl
	shootText     string
	shootTemplate = template.Must(template.New("shoot").Parse(shootText))
)

type shoot struct {
	Name, Project, Profile, Kubernetes string
	Hour                               int
	AutoUpdate                         bool
	Pools                              []pool
}

type pool struct {
	Type, Image      string
	Minimum, Maximum int
	Zones            []string
}

func randomPool(r *rand.Rand, zones int) pool {
	minimum := zones * (1 + r.IntN(3))
	// Most pools are on one of the newest lines of the image.
	line := 19 - min(r.IntN(8), r.IntN(8))
	return pool{
		Type: fmt.Sprintf("m%d.large", r.IntN(400)), Image: fmt.Sprintf("1877.%d.%d", line, r.IntN(3)),
		Minimum: minimum, Maximum: minimum + r.IntN(20), Zones: []string{"a", "b", "c"}[:zones],
	}
}

// writeLandscape writes Shoots and their profiles as `kubectl get -o yaml` does, and returns the size.
func writeLandscape(path string, r *rand.Rand, shoots int) (int64, error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriter(file)
	item := func(text string) {
		fmt.Fprintln(out, "- "+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "))
	}
	fmt.Fprintln(out, "apiVersion: v1\nitems:")
	for i := range shoots {
		project := i / 10
		s := shoot{
			Name: fmt.Sprint("s", i), Project: fmt.Sprint("p", project), Profile: "CloudProfile",
			Kubernetes: fmt.Sprintf("1.%d.%d", 32+r.IntN(4), 2+r.IntN(3)), Hour: r.IntN(23), AutoUpdate: r.IntN(2) == 0,
		}
		if project%20 == 0 {
			s.Profile = "NamespacedCloudProfile"
			if i%10 == 0 {
				item(fmt.Sprintf(namespacedProfile, s.Project))
			}
		}
		for range 1 + r.IntN(4) {
			s.Pools = append(s.Pools, randomPool(r, 1+r.IntN(3)))
		}
		var text strings.Builder
		if err := shootTemplate.Execute(&text, s); err != nil {
			return 0, err
		}
		item(text.String())
	}
	item(profile())
	fmt.Fprintln(out, "kind: List")
	flushed := out.Flush()
	info, err := file.Stat()
	if err := errors.Join(flushed, err, file.Close()); err != nil {
		return 0, err
	}
	return info.Size(), nil
}

const namespacedProfile = `
apiVersion: core.gardener.cloud/v1beta1
kind: NamespacedCloudProfile
metadata: {name: aws, namespace: garden-%s}
spec:
  parent: {kind: CloudProfile, name: aws}
  kubernetes: {versions: [{version: 1.32.4, expirationDate: "2028-01-01T00:00:00Z"}]}
`

// profile has 400 machine types, 60 versions of an image and 20 of Kubernetes. All expire but the
// newest of each line, and the oldest lines expire altogether.
func profile() string {
	var text strings.Builder
	version := func(number string, expires bool, day int, more string) {
		if expires {
			more += fmt.Sprintf(`, classification: deprecated, expirationDate: "2027-03-%02dT23:59:59Z"`, 1+day%28)
		}
		fmt.Fprintf(&text, "    - {version: %s%s}\n", number, more)
	}
	text.WriteString("apiVersion: core.gardener.cloud/v1beta1\nkind: CloudProfile\nmetadata: {name: aws}\nspec:\n  type: aws\n  kubernetes:\n    versions:\n")
	for i := range 20 {
		version(fmt.Sprintf("1.%d.%d", 32+i/5, i%5), i < 5 || i%5 < 4, 3*i, "")
	}
	text.WriteString("  machineImages:\n  - name: gardenlinux\n    updateStrategy: minor\n    versions:\n")
	for i := range 60 {
		version(fmt.Sprintf("1877.%d.%d", i/3, i%3), i < 48 || i%3 < 2, i, `, architectures: [amd64, arm64], kubeletVersionConstraint: ">= 1.30"`)
	}
	text.WriteString("  machineTypes:\n")
	for i := range 400 {
		fmt.Fprintf(&text, "  - {name: m%d.large, cpu: \"4\", gpu: \"0\", memory: 16Gi, architecture: amd64, usable: true}\n", i)
	}
	text.WriteString("  volumeTypes: [{name: gp3, class: standard}]\n  regions: [{name: eu-west-1, zones: [{name: eu-west-1a}, {name: eu-west-1b}, {name: eu-west-1c}]}]\n")
	return text.String()
}
