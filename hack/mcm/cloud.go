package main

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// homeLabel says which shoot a Node belongs to, as in the simulator.
const homeLabel = "sandbox/namespace"

var errNoUserData = errors.New("the MachineClass's Secret has no userData")

// cloud is a driver whose VMs join at once. A VM is nothing but its Node, so it outlives a restart.
type cloud struct {
	nodes     corev1client.NodeInterface
	namespace string
}

func newCloud(kubeconfig, namespace string) (*cloud, error) {
	// Without a path client-go would look for a cluster of its own accord.
	if kubeconfig == "" {
		return nil, errors.New("--target-kubeconfig is required")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", kubeconfig, err)
	}
	config.QPS = -1
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", config.Host, err)
	}
	return &cloud{nodes: client.Nodes(), namespace: namespace}, nil
}

func (c *cloud) CreateMachine(ctx context.Context, request *driver.CreateMachineRequest) (*driver.CreateMachineResponse, error) {
	if len(request.Secret.Data["userData"]) == 0 {
		return nil, failure(errNoUserData)
	}
	node := c.nodeOf(request.Machine)
	if _, err := c.nodes.Create(ctx, node, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, failure(err)
	}
	return &driver.CreateMachineResponse{ProviderID: node.Spec.ProviderID, NodeName: node.Name}, nil
}

func (c *cloud) InitializeMachine(_ context.Context, request *driver.InitializeMachineRequest) (*driver.InitializeMachineResponse, error) {
	node := c.nodeOf(request.Machine)
	return &driver.InitializeMachineResponse{ProviderID: node.Spec.ProviderID, NodeName: node.Name}, nil
}

func (c *cloud) GetMachineStatus(ctx context.Context, request *driver.GetMachineStatusRequest) (*driver.GetMachineStatusResponse, error) {
	node, err := c.nodes.Get(ctx, request.Machine.Name, metav1.GetOptions{})
	if err != nil {
		return nil, failure(err)
	}
	return &driver.GetMachineStatusResponse{ProviderID: node.Spec.ProviderID, NodeName: node.Name}, nil
}

// DeleteMachine leaves the Node to MCM, which deletes it in its next step.
func (c *cloud) DeleteMachine(context.Context, *driver.DeleteMachineRequest) (*driver.DeleteMachineResponse, error) {
	return &driver.DeleteMachineResponse{}, nil
}

// ListMachines serves MCM's hunt for orphaned VMs, which this cloud cannot have.
func (c *cloud) ListMachines(context.Context, *driver.ListMachinesRequest) (*driver.ListMachinesResponse, error) {
	return &driver.ListMachinesResponse{}, nil
}

func (c *cloud) GetVolumeIDs(context.Context, *driver.GetVolumeIDsRequest) (*driver.GetVolumeIDsResponse, error) {
	return &driver.GetVolumeIDsResponse{}, nil
}

func (c *cloud) nodeOf(machine *v1alpha1.Machine) *corev1.Node {
	labels := map[string]string{homeLabel: c.namespace}
	maps.Copy(labels, machine.Spec.NodeTemplateSpec.Labels)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: "sandbox:///" + machine.Name},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{
			Type:               corev1.NodeReady,
			Status:             corev1.ConditionTrue,
			Reason:             "KubeletReady",
			LastTransitionTime: metav1.Now(),
		}}},
	}
}

func failure(err error) error {
	if apierrors.IsNotFound(err) {
		return status.Error(codes.NotFound, err.Error())
	}
	return status.Error(codes.Internal, err.Error())
}
