// Command crds writes upstream's versions of the CRDs in manifests/crds to a folder, for $SANDBOX_CRDS:
//
//	crds FOLDER
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"gardener-worker/hack/gardener/crds"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: crds FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(folder string) error {
	selected, err := crds.Select(context.Background(), "Cluster", "ManagedResource", "Worker", "machine.sapcloud.io")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, crd := range selected {
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
		if err != nil {
			return err
		}
		delete(object, "status")
		text, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, crd.Name+".yaml"), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
