package landscape

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"gardener-worker/hack/mcm/ledger"
)

// bootstrapToken finds what MCM has put in place of the placeholder in gardenlet's user data.
var bootstrapToken = regexp.MustCompile(`(?m)^([a-z0-9]{6})\.[a-z0-9]{16}$`)

// nodes stands in for the kubelet and the node agent of every VM of a shoot.
type nodes struct {
	cluster client.Client
	cloud   ledger.Ledger
	joined  sets.Set[string]
	held    atomic.Bool
	// passes is how many VMs may join although joins are held.
	passes atomic.Int32
}

func (n *nodes) sync(ctx context.Context) error {
	vms, err := n.cloud.Running()
	for _, vm := range vms {
		if !n.joined.Has(vm.ID) && (!n.held.Load() || n.passes.Load() > 0) && vm.UserData != "" {
			err = errors.Join(err, n.join(ctx, vm))
		}
	}
	return errors.Join(err, n.updateInPlace(ctx))
}

// join registers a Node, if the VM has a token that the shoot knows. It is for
// gardener-resource-manager to lift the taint.
func (n *nodes) join(ctx context.Context, vm ledger.VM) error {
	token := bootstrapToken.FindStringSubmatch(vm.UserData)
	if token == nil {
		return fmt.Errorf("the user data of %s has no bootstrap token", vm.Name)
	}
	key := client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: "bootstrap-token-" + token[1]}
	if err := n.cluster.Get(ctx, key, &corev1.Secret{}); err != nil {
		return err
	}
	if err := n.cluster.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: vm.Name, Labels: vm.Labels},
		Spec: corev1.NodeSpec{
			ProviderID: vm.ID,
			Taints:     []corev1.Taint{{Key: v1beta1constants.TaintNodeCriticalComponentsNotReady, Effect: corev1.TaintEffectNoSchedule}},
		},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()},
		}},
	}); err != nil {
		return err
	}
	n.joined.Insert(vm.ID)
	n.passes.Store(max(n.passes.Load()-1, 0))
	return nil
}

// updateInPlace reports success for each Node that MCM has drained for an update.
func (n *nodes) updateInPlace(ctx context.Context) error {
	var selected corev1.NodeList
	err := n.cluster.List(ctx, &selected, client.HasLabels{machinev1alpha1.LabelKeyNodeSelectedForUpdate})
	for _, node := range selected.Items {
		for _, condition := range node.Status.Conditions {
			drained := condition.Type == machinev1alpha1.NodeInPlaceUpdate && condition.Reason == machinev1alpha1.ReadyForUpdate
			if drained && node.Labels[machinev1alpha1.LabelKeyNodeUpdateResult] == "" {
				node.Labels[machinev1alpha1.LabelKeyNodeUpdateResult] = machinev1alpha1.LabelValueNodeUpdateSuccessful
				err = errors.Join(err, n.cluster.Update(ctx, &node))
			}
		}
	}
	return err
}
