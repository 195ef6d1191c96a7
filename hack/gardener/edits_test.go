package gardener_test

import (
	"math/rand/v2"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// edit changes a Shoot or p, which is one of its pools. Gardener may well reject the result.
type edit struct {
	name  string
	apply func(r *rand.Rand, m *manifest, p *pool)
}

var edits = []edit{
	{"machine type", func(r *rand.Rand, _ *manifest, p *pool) { p.Machine.Type = pick(r, "m6i.large", "m6i.xlarge") }},
	{"odd machine type", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Machine.Type, p.Machine.Architecture = pick(r, "m7g.large", "m7g.large", "m4.large", "x9.large"), nil
	}},
	{"architecture", func(r *rand.Rand, _ *manifest, p *pool) { p.Machine.Architecture = maybe(r, "amd64", "amd64", "arm64") }},
	{"image version", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Machine.Image = &gardencorev1beta1.ShootMachineImage{Name: "gardenlinux", Version: maybe(r, "1877.7.0", "1877.8.0", "1877.9.0", "1877")}
	}},
	{"odd image version", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Machine.Image = &gardencorev1beta1.ShootMachineImage{Name: "gardenlinux", Version: new(pick(r,
			"1592.1.0", "1877.8", "1877.8.1", "1877.10.0", "1877.11.0", "1877.99.0", "2150.0.0", "2150"))}
	}},
	{"other image", func(_ *rand.Rand, _ *manifest, p *pool) {
		p.Machine.Image = &gardencorev1beta1.ShootMachineImage{Name: "ubuntu", Version: new("24.4.0")}
	}},
	{"no image", func(_ *rand.Rand, _ *manifest, p *pool) { p.Machine.Image = nil }},
	{"volume size", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Volume.VolumeSize = pick(r, "10Gi", "50Gi", "51200Mi", "80Gi", "80Gi")
	}},
	{"volume type", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Volume.Type = new(pick(r, "gp2", "gp2", "gp3", "st1", "io9"))
	}},
	{"runtime", func(r *rand.Rand, _ *manifest, p *pool) {
		p.CRI = maybe(r, gardencorev1beta1.CRI{Name: gardencorev1beta1.CRINameContainerD})
		if p.CRI != nil {
			p.CRI.ContainerRuntimes = pick(r, nil, []gardencorev1beta1.ContainerRuntime{{Type: "gvisor"}})
		}
	}},
	{"Kubernetes version", func(r *rand.Rand, m *manifest, _ *pool) {
		m.Spec.Kubernetes.Version = pick(r, "1.33.5", "1.33.6", "1.34.2", "1.34.3", "1.35.1", "1.34")
	}},
	{"odd Kubernetes version", func(r *rand.Rand, m *manifest, p *pool) {
		version := pick(r, "1.32.9", "1.33", "1.33.7", "1.34.4", "1.34.9", "1.35", "1.36", "1.36.0", "1")
		if r.IntN(3) == 0 {
			orNew(&p.Kubernetes).Version = &version
		} else {
			m.Spec.Kubernetes.Version = version
		}
	}},
	{"pool's Kubernetes version", func(r *rand.Rand, _ *manifest, p *pool) {
		orNew(&p.Kubernetes).Version = maybe(r, "1.33.5", "1.33.6", "1.34.2", "1.34.3")
	}},
	{"kubelet", func(r *rand.Rand, m *manifest, _ *pool) { editKubelet(r, &m.Spec.Kubernetes.Kubelet) }},
	{"kubelet", func(r *rand.Rand, m *manifest, _ *pool) { editKubelet(r, &m.Spec.Kubernetes.Kubelet) }},
	{"pool's kubelet", func(r *rand.Rand, _ *manifest, p *pool) { editKubelet(r, &orNew(&p.Kubernetes).Kubelet) }},
	{"pool's kubelet", func(r *rand.Rand, _ *manifest, p *pool) { editKubelet(r, &orNew(&p.Kubernetes).Kubelet) }},
	{"node-local DNS", func(r *rand.Rand, m *manifest, _ *pool) {
		orNew(&m.Spec.SystemComponents).NodeLocalDNS = maybe(r, gardencorev1beta1.NodeLocalDNS{Enabled: true}, gardencorev1beta1.NodeLocalDNS{})
	}},
	{"kube-proxy", func(r *rand.Rand, m *manifest, _ *pool) {
		m.Spec.Kubernetes.KubeProxy = &gardencorev1beta1.KubeProxyConfig{
			Enabled: maybe(r, true, false),
			Mode:    maybe(r, gardencorev1beta1.ProxyModeIPVS, gardencorev1beta1.ProxyModeIPVS, gardencorev1beta1.ProxyModeIPTables),
		}
	}},
	{"labels", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Labels = map[string]string{"example.com/team": pick(r, "x", "y")}
	}},
	{"taints", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Taints = []corev1.Taint{{Key: "example.com/team", Value: pick(r, "x", "y"), Effect: corev1.TaintEffectPreferNoSchedule}}
	}},
	{"sysctls", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Sysctls = map[string]string{"vm.swappiness": pick(r, "0", "10")}
	}},
	{"bounds", func(r *rand.Rand, _ *manifest, p *pool) { p.Minimum, p.Maximum = 1+r.Int32N(3), 3+r.Int32N(4) }},
	{"odd bounds", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Maximum = pick[int32](r, 0, 1, 2, 9)
		p.Minimum = min(p.Maximum, pick[int32](r, 0, 8))
	}},
	{"system components", func(r *rand.Rand, _ *manifest, p *pool) {
		p.SystemComponents = &gardencorev1beta1.WorkerSystemComponents{Allow: r.IntN(3) == 0}
	}},
	{"limits", func(r *rand.Rand, _ *manifest, p *pool) {
		p.MaxSurge = maybe(r, intstr.FromInt32(0), intstr.FromInt32(2), intstr.FromString("50%"))
		p.MaxUnavailable = maybe(r, intstr.FromInt32(0), intstr.FromInt32(1))
	}},
	{"strategy", func(r *rand.Rand, _ *manifest, p *pool) {
		p.UpdateStrategy = maybe(r, gardencorev1beta1.AutoRollingUpdate, gardencorev1beta1.AutoInPlaceUpdate, gardencorev1beta1.ManualInPlaceUpdate)
	}},
	{"new zone", func(r *rand.Rand, _ *manifest, p *pool) {
		p.Zones = []string{"eu-west-1a", "eu-west-1b", "eu-west-1c", pick(r, "eu-west-1a", "eu-west-1x")}[:min(4, len(p.Zones)+1+r.IntN(2))]
	}},
	{"new pool", func(r *rand.Rand, m *manifest, p *pool) {
		added := p.DeepCopy()
		added.Name = pick(r, "c", "c", "d", "d", "a", "sixteen-letters1")
		m.Spec.Provider.Workers = append(m.Spec.Provider.Workers, *added)
	}},
	{"pool removed", func(_ *rand.Rand, m *manifest, _ *pool) {
		if len(m.Spec.Provider.Workers) > 1 {
			m.Spec.Provider.Workers = m.Spec.Provider.Workers[1:]
		}
	}},
	{"pools reordered", func(_ *rand.Rand, m *manifest, _ *pool) { slices.Reverse(m.Spec.Provider.Workers) }},
	{"operation", func(r *rand.Rand, m *manifest, p *pool) {
		operation(pick(r, "reconcile", "rotate-ca-start", "rotate-serviceaccount-key-start", "rotate-credentials-start",
			"rotate-ca-start-without-workers-rollout", "rollout-workers=*", "rollout-workers="+p.Name))(m)
	}},
	{"rotation's rollout", func(_ *rand.Rand, m *manifest, p *pool) { operation("rotate-rollout-workers=" + p.Name)(m) }},
}

// editKubelet has values that equal Gardener's defaults, and some that do so in other units.
func editKubelet(r *rand.Rand, config **gardencorev1beta1.KubeletConfig) {
	quantity := resource.MustParse
	switch kubelet := orNew(config); r.IntN(8) {
	case 0:
		orNew(&kubelet.KubeReserved).CPU = maybe(r, quantity("80m"), quantity("100m"), quantity("2"))
	case 1:
		orNew(&kubelet.KubeReserved).Memory = maybe(r, quantity("1Gi"), quantity("1073741824"), quantity("2Gi"))
	case 2:
		kubelet.KubeReserved = &gardencorev1beta1.KubeletConfigReserved{
			CPU: new(quantity("80m")), Memory: new(quantity("1Gi")), PID: new(pick(r, quantity("20k"), quantity("20e3"))),
			EphemeralStorage: maybe(r, quantity("1Gi")),
		}
	case 3:
		orNew(&kubelet.EvictionHard).MemoryAvailable = maybe(r, "100Mi", "5%")
	case 4:
		orNew(&kubelet.EvictionSoft).MemoryAvailable = maybe(r, "200Mi")
	case 5:
		kubelet.CPUManagerPolicy = maybe(r, "none", "static")
	case 6:
		kubelet.MaxPods = maybe[int32](r, 110, 64)
	default:
		*config = nil
	}
}

// editRandomly makes a number of edits, and returns their names.
func editRandomly(r *rand.Rand, m *manifest, count int) (names []string) {
	for range count {
		edit, pools := pick(r, edits...), m.Spec.Provider.Workers
		edit.apply(r, m, &pools[r.IntN(len(pools))])
		names = append(names, edit.name)
	}
	return names
}

func pick[T any](r *rand.Rand, choices ...T) T {
	return choices[r.IntN(len(choices))]
}

// maybe picks one of the choices, or nil.
func maybe[T any](r *rand.Rand, choices ...T) *T {
	if index := r.IntN(len(choices) + 1); index < len(choices) {
		return &choices[index]
	}
	return nil
}

func orNew[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
