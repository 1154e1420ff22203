package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wedge/wedge/harness/internal/collect/cluster"
	"github.com/wedge/wedge/harness/internal/lab/images"
	"github.com/wedge/wedge/harness/internal/util/progress"
)

// clusterFlags are those that `diagnose` and `remediate` share for a Kubernetes cluster.
type clusterFlags struct {
	kubeconfig, context, namespace, image string
	agent                                 bool
}

func addClusterFlags(cmd *cobra.Command) *clusterFlags {
	f := &clusterFlags{}
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "look at the Kubernetes cluster of this `FILE`")
	flags.StringVar(&f.context, "context", "", "the kubeconfig's context (default: its current one)")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "only this namespace, and the nodes (default: all that may be listed)")
	flags.BoolVar(&f.agent, "node-agent", false, "read troubled nodes' mounts, processes and GPUs, through a short-lived privileged pod")
	flags.StringVar(&f.image, "node-agent-image", images.Debian, "that pod's `IMAGE`, which needs sh and nsenter")
	return f
}

// onlyWith refuses flags that would be ignored.
func onlyWith(cmd *cobra.Command, mode string, given bool, flags ...string) error {
	for _, name := range flags {
		if !given && cmd.Flags().Changed(name) {
			return fmt.Errorf("--%s needs %s", name, mode)
		}
	}
	return nil
}

func (f *clusterFlags) check(cmd *cobra.Command) error {
	return onlyWith(cmd, "--kubeconfig", f.kubeconfig != "", "context", "namespace", "node-agent", "node-agent-image")
}

func (f *clusterFlags) connect(cmd *cobra.Command, nodes []string, thresholds map[string]string) (*cluster.Cluster, error) {
	c, err := cluster.Connect(f.kubeconfig, f.context)
	if err != nil {
		return nil, err
	}
	c.Thresholds, err = c.Thresholds.With(thresholds)
	if err != nil {
		return nil, fmt.Errorf("--threshold: %w", err)
	}
	c.Namespace = f.namespace
	if !f.agent {
		return c, nil
	}
	store, err := images.Open(images.Auto, progress.New(cmd.ErrOrStderr()))
	c.Agents = &cluster.Agents{Image: f.image, Nodes: nodes, Program: store.NodeAgent}
	return c, inconclusive(err)
}

func thresholdFlag(cmd *cobra.Command) *map[string]string {
	return cmd.Flags().StringToString("threshold", nil, "change a detector's threshold, such as overdue=1m: `NAME=VALUE`")
}

func diagnoseCluster(cmd *cobra.Command, c *cluster.Cluster, asJSON bool) error {
	in, err := c.Read(cmd.Context())
	if err := errors.Join(err, c.Close(cmd.Context())); err != nil {
		return inconclusive(err)
	}
	return diagnoseLive(cmd, asJSON, "the cluster", in, c.Unseen)
}
