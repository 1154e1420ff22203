package kind

import (
	"fmt"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

// Kubernetes' own timers, shortened through its own settings. None changes a mechanism.
const (
	nodeStatusEvery = 2 * time.Second
	nodeGrace       = 16 * time.Second
	// A lease is renewed four times in its duration.
	nodeLease        = nodeGrace / 2
	controlPlaneSync = 3 * time.Second
	// The volume controller can conflict with itself over a new claim, and then tries again only at this period (kubernetes#85659).
	claimSync = 2 * time.Second
)

// Timers lists the settings in which a lab differs from Kubernetes' defaults, for reports.
func Timers() map[string]string {
	grace := timescale.Of(nodeGrace)
	every := timescale.Of(nodeStatusEvery)
	lease := timescale.Of(nodeLease)
	return map[string]string{
		"node-monitor-grace-period": grace.String(), "node-monitor-period": every.String(),
		"nodeStatusUpdateFrequency": every.String(), "nodeLeaseDurationSeconds": fmt.Sprint(lease.Seconds()),
		"sync-frequency (control plane)": timescale.Of(controlPlaneSync).String(), "pvclaimbinder-sync-period": timescale.Of(claimSync).String(),
	}
}

// PodNodeSelector keeps each arm's pods on its own nodes. There is no leader
// election, since a lone control plane that lost its lease on a busy host would restart.
// No lab outlives its host, so etcd need not wait for the disk, which another lab's start can keep busy for seconds.
const clusterPatch = `kind: ClusterConfiguration
etcd:
  local:
    extraArgs: {unsafe-no-fsync: "true"}
apiServer:
  extraArgs: {enable-admission-plugins: "NodeRestriction,PodNodeSelector"}
controllerManager:
  extraArgs: {leader-elect: "false", node-monitor-grace-period: %s, node-monitor-period: %s, pvclaimbinder-sync-period: %s}
scheduler:
  extraArgs: {leader-elect: "false"}
`

// A controller that misses its first chance to see its new certificate would wait a minute or more for kubelet to refresh the volume.
// Workers keep the default.
const controlPlanePatch = `kind: InitConfiguration
nodeRegistration:
  kubeletExtraArgs: {sync-frequency: %s}
`

// The period of reports is kubelet's default. Unless it is named, it follows that of updates, and kubelet sends even an unchanged status each time.
const kubeletPatch = `kind: KubeletConfiguration
nodeStatusUpdateFrequency: %s
nodeStatusReportFrequency: 5m
nodeLeaseDurationSeconds: %.0f
`

// clusterConfig describes a lab's cluster. buckets is a folder of the engine's host.
func clusterConfig(workers int, buckets, etcdTag string, restricted bool, additions Additions) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{
		Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}},
		Networking: v1alpha4.Networking{
			APIServerPort:     -1, // the engine chooses, since the address need not be ours
			DisableDefaultCNI: true,
		},
		KubeadmConfigPatches: []string{
			fmt.Sprintf(clusterPatch, timescale.Of(nodeGrace), timescale.Of(nodeStatusEvery), timescale.Of(claimSync)),
			fmt.Sprintf(controlPlanePatch, timescale.Of(controlPlaneSync)),
			fmt.Sprintf(kubeletPatch, timescale.Of(nodeStatusEvery), timescale.Of(nodeLease).Seconds()),
		},
	}
	for range workers {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole,
			ExtraMounts: []v1alpha4.Mount{{HostPath: buckets, ContainerPath: nodeops.Buckets}}})
	}
	if etcdTag != "" {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, "kind: ClusterConfiguration\netcd: {local: {imageTag: "+etcdTag+"}}\n")
	}
	if restricted {
		// Without CAP_SYS_RESOURCE, neither may lower an OOM score or raise a limit.
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, "kind: KubeletConfiguration\nfeatureGates: {KubeletInUserNamespace: true}\n")
		config.ContainerdConfigPatches = []string{"[plugins.\"io.containerd.grpc.v1.cri\"]\nrestrict_oom_score_adj = true\n"}
	}
	additions.patch(config)
	return config
}
