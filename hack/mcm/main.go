// Command mcm runs one half of the real machine-controller-manager for the cluster tests:
//
//	mcm manager FLAGS    MachineDeployments and MachineSets
//	mcm provider FLAGS   Machines, MachineClasses and Secrets, on a simulated cloud
//
// In a seed these are the two containers of one Pod. The flags are upstream's, but for the provider's
// --ledger FILE, which keeps the VMs in that file. Without it a VM is nothing but its Node.
package main

import (
	"errors"
	"fmt"
	"os"

	manager "github.com/gardener/machine-controller-manager/cmd/machine-controller-manager/app"
	manageroptions "github.com/gardener/machine-controller-manager/cmd/machine-controller-manager/app/options"
	provider "github.com/gardener/machine-controller-manager/pkg/util/provider/app"
	provideroptions "github.com/gardener/machine-controller-manager/pkg/util/provider/app/options"
	"github.com/spf13/pflag"

	"gardener-worker/hack/mcm/ledger"
)

var errUsage = errors.New("usage: mcm manager|provider FLAGS")

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errUsage
	}
	// MCM is released with a client-go that does not stream lists. Gardener's newer one would, and
	// that fails on etcd 3.4.
	if err := os.Setenv("KUBE_FEATURE_WatchListClient", "false"); err != nil {
		return err
	}
	switch args[0] {
	case "manager":
		options := manageroptions.NewMCMServer()
		options.Address = "127.0.0.1"
		parse(options.AddFlags, args[1:])
		return manager.Run(options)
	case "provider":
		options := provideroptions.NewMCServer()
		options.Address = "127.0.0.1"
		var file string
		parse(func(flags *pflag.FlagSet) {
			options.AddFlags(flags)
			flags.StringVar(&file, "ledger", "", "The file that has the VMs")
		}, args[1:])
		if file != "" {
			return provider.Run(options, vms{ledger.Ledger(file)})
		}
		cloud, err := newCloud(options.TargetKubeconfig, options.Namespace)
		if err != nil {
			return err
		}
		return provider.Run(options, cloud)
	default:
		return errUsage
	}
}

func parse(declare func(*pflag.FlagSet), args []string) {
	flags := pflag.NewFlagSet("mcm", pflag.ExitOnError)
	declare(flags)
	_ = flags.Parse(args) // Exits on an error.
}
