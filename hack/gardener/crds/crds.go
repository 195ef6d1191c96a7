// Package crds gets the CRDs of a seed from the components with which gardenlet installs them.
package crds

import (
	"context"
	"slices"

	"github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/component"
	"github.com/gardener/gardener/pkg/component/autoscaling/vpa"
	"github.com/gardener/gardener/pkg/component/crddeployer"
	extensioncrds "github.com/gardener/gardener/pkg/component/extensions/crds"
	"github.com/gardener/gardener/pkg/component/gardener/resourcemanager"
	"github.com/gardener/gardener/pkg/component/nodemanagement/machinecontrollermanager"
	"github.com/gardener/gardener/pkg/component/observability/monitoring/prometheusoperator"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// CRD is a CustomResourceDefinition.
type CRD = apiextensionsv1.CustomResourceDefinition

var components = []func(client.Client) (component.DeployWaiter, error){
	machinecontrollermanager.NewCRD,
	prometheusoperator.NewCRDs,
	func(c client.Client) (component.DeployWaiter, error) { return extensioncrds.NewCRD(c, true, true) },
	func(c client.Client) (component.DeployWaiter, error) { return vpa.NewCRD(c, nil) },
	func(c client.Client) (component.DeployWaiter, error) {
		return crddeployer.New(c, []string{resourcemanager.CRD}, false)
	},
}

// Select returns the CRDs that have one of the given API groups or kinds.
func Select(ctx context.Context, groupsAndKinds ...string) ([]CRD, error) {
	memory := fake.NewClientBuilder().WithScheme(kubernetes.SeedScheme).Build()
	for _, newComponent := range components {
		deployer, err := newComponent(memory)
		if err != nil {
			return nil, err
		}
		if err := deployer.Deploy(ctx); err != nil {
			return nil, err
		}
	}
	var all apiextensionsv1.CustomResourceDefinitionList
	if err := memory.List(ctx, &all); err != nil {
		return nil, err
	}
	var selected []CRD
	for _, crd := range all.Items {
		if slices.Contains(groupsAndKinds, crd.Spec.Group) || slices.Contains(groupsAndKinds, crd.Spec.Names.Kind) {
			crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
			crd.ResourceVersion = ""
			selected = append(selected, crd)
		}
	}
	return selected, nil
}
