package kind

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/await"
)

const nodesAtOnce = 8

func kwokNodesOf(pool string) client.MatchingLabels {
	return client.MatchingLabels{lab.PoolLabel: pool, lab.KwokLabel: "fake"}
}

// addKwokNodes returns once pods can be scheduled on all of them.
func (s *Sandbox) addKwokNodes(ctx context.Context, wanted *scenario.KindLab) error {
	if wanted.Kwok == nil || wanted.Kwok.Nodes == 0 {
		return nil
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(nodesAtOnce)
	for i := range int(wanted.Kwok.Nodes) {
		node := lab.KwokNode(fmt.Sprintf("%s-kwok-%d", s.id, i+1), s.id, int(wanted.GPUs.PerNode), nil)
		node.OwnerReferences = s.asOwner()
		group.Go(func() error { return s.API().Create(groupCtx, node) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return await.Every(ctx, time.Second, 2*startTime, "kwok's nodes", func(ctx context.Context) error {
		var nodes corev1.NodeList
		if err := s.API().List(ctx, &nodes, kwokNodesOf(s.id)); err != nil {
			return err
		}
		unready := slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return evidence.NodeReady(&node) && len(node.Spec.Taints) == 0 })
		if len(unready) > 0 {
			return fmt.Errorf("%d are not ready", len(unready))
		}
		return nil
	})
}
