// Package ledger keeps the VMs of a simulated cloud as a file of events.
//
// The driver appends to the file and a test reads it, so the VMs outlive both MCM and the seed, and
// the test sees every VM that ever came or went.
package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// Action is what the cloud was asked to do.
type Action string

const (
	// Created is a new VM.
	Created Action = "created"
	// Deleted is a VM that went with its Machine.
	Deleted Action = "deleted"
	// Collected is a VM that MCM deleted because no Machine had it.
	Collected Action = "collected"
	// Listed is a search for orphans, of which MCM makes one for each MachineClass.
	Listed Action = "listed"
)

// VM is one virtual machine.
type VM struct {
	// ID is the provider ID. It is never used again, not even for a Machine of the same name.
	ID       string
	Name     string
	Labels   map[string]string
	UserData string
}

// Event is one line of the file.
type Event struct {
	Action Action
	VM     VM     `json:",omitzero"`
	Class  string `json:",omitempty"`
}

// Ledger is the path of the file, which need not exist yet.
type Ledger string

// Append records an event. It makes a single write, so several processes may append at once.
func (l Ledger) Append(event Event) error {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(string(l), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// Events returns all that has happened, oldest first.
func (l Ledger) Events() ([]Event, error) {
	content, err := os.ReadFile(string(l))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var events []Event
	// A last line without its newline is still being written.
	for line := range bytes.Lines(content[:bytes.LastIndexByte(content, '\n')+1]) {
		var event Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("read %s: %w", l, err)
		}
		events = append(events, event)
	}
	return events, nil
}

// Running returns the VMs that exist now, oldest first.
func (l Ledger) Running() ([]VM, error) {
	events, err := l.Events()
	var vms []VM
	for _, event := range events {
		switch event.Action {
		case Created:
			vms = append(vms, event.VM)
		case Deleted, Collected:
			vms = slices.DeleteFunc(vms, func(vm VM) bool { return vm.ID == event.VM.ID })
		}
	}
	return vms, err
}
