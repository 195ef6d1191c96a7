package main

import (
	"context"
	"crypto/rand"

	"github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/driver"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/codes"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machinecodes/status"

	"gardener-worker/hack/mcm/ledger"
)

// vms is a driver whose VMs are entries in a ledger. Like a real one it never talks to a cluster,
// so somebody else has to register the Nodes.
type vms struct {
	ledger ledger.Ledger
}

func (v vms) CreateMachine(_ context.Context, request *driver.CreateMachineRequest) (*driver.CreateMachineResponse, error) {
	vm := ledger.VM{
		ID:       "ledger:///" + rand.Text(),
		Name:     request.Machine.Name,
		Labels:   request.Machine.Spec.NodeTemplateSpec.Labels,
		UserData: string(request.Secret.Data["userData"]),
	}
	if vm.UserData == "" {
		return nil, failure(errNoUserData)
	}
	if err := v.record(ledger.Event{Action: ledger.Created, VM: vm}); err != nil {
		return nil, err
	}
	return &driver.CreateMachineResponse{ProviderID: vm.ID, NodeName: vm.Name}, nil
}

func (v vms) InitializeMachine(_ context.Context, request *driver.InitializeMachineRequest) (*driver.InitializeMachineResponse, error) {
	vm, err := v.find(request.Machine)
	if err != nil {
		return nil, err
	}
	return &driver.InitializeMachineResponse{ProviderID: vm.ID, NodeName: vm.Name}, nil
}

func (v vms) GetMachineStatus(_ context.Context, request *driver.GetMachineStatusRequest) (*driver.GetMachineStatusResponse, error) {
	vm, err := v.find(request.Machine)
	if err != nil {
		return nil, err
	}
	return &driver.GetMachineStatusResponse{ProviderID: vm.ID, NodeName: vm.Name}, nil
}

func (v vms) DeleteMachine(_ context.Context, request *driver.DeleteMachineRequest) (*driver.DeleteMachineResponse, error) {
	vm, err := v.find(request.Machine)
	if err != nil {
		return nil, err
	}
	event := ledger.Event{Action: ledger.Deleted, VM: vm}
	// For an orphan MCM makes up a Machine, which no API server has given a UID.
	if request.Machine.UID == "" {
		event.Action = ledger.Collected
	}
	return &driver.DeleteMachineResponse{}, v.record(event)
}

// ListMachines returns all VMs of the shoot for any class, as drivers that search by the cluster's tag do.
func (v vms) ListMachines(_ context.Context, request *driver.ListMachinesRequest) (*driver.ListMachinesResponse, error) {
	running, err := v.ledger.Running()
	if err != nil {
		return nil, failure(err)
	}
	names := map[string]string{}
	for _, vm := range running {
		names[vm.ID] = vm.Name
	}
	return &driver.ListMachinesResponse{MachineList: names}, v.record(ledger.Event{Action: ledger.Listed, Class: request.MachineClass.Name})
}

func (v vms) GetVolumeIDs(context.Context, *driver.GetVolumeIDsRequest) (*driver.GetVolumeIDsResponse, error) {
	return &driver.GetVolumeIDsResponse{}, nil
}

// find looks by provider ID, or by name if the Machine has none yet.
func (v vms) find(machine *v1alpha1.Machine) (ledger.VM, error) {
	running, err := v.ledger.Running()
	if err != nil {
		return ledger.VM{}, failure(err)
	}
	for _, vm := range running {
		if id := machine.Spec.ProviderID; id == vm.ID || id == "" && machine.Name == vm.Name {
			return vm, nil
		}
	}
	return ledger.VM{}, status.Error(codes.NotFound, "no VM for "+machine.Name)
}

func (v vms) record(event ledger.Event) error {
	if err := v.ledger.Append(event); err != nil {
		return failure(err)
	}
	return nil
}
