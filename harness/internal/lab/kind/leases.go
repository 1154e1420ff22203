package kind

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// kwok renews each lease every 10 s, and a node is unreachable after 16.
const lateRenewal = 11 * time.Second

// keepKwokLeases renews the leases that kwok is late with, until the lab is closed.
// kwok v0.8.0 stops renewing any, for good, if a node is deleted during a renewal and then comes back under its name.
// Every one of its nodes would then be unreachable three times a minute.
func (l *Lab) keepKwokLeases(ctx context.Context) {
	leases := l.Kube.Core.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	ctx, l.stopRenewing = context.WithCancel(ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		_ = renewLateLeases(ctx, leases, time.Now()) // a step may have stopped the API server, or deleted the node
	}, time.Second)
}

func renewLateLeases(ctx context.Context, leases coordinationclient.LeaseInterface, now time.Time) error {
	list, err := leases.List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	renewal := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, now.UTC().Format(metav1.RFC3339Micro))
	var group errgroup.Group
	group.SetLimit(nodesAtOnce)
	for _, lease := range list.Items {
		if !kwokIsLate(lease.Spec, now) {
			continue
		}
		group.Go(func() error {
			_, err := leases.Patch(ctx, lease.Name, types.MergePatchType, renewal, metav1.PatchOptions{})
			return err
		})
	}
	return group.Wait()
}

// kwokIsLate is never true of a real node, whose lease must lapse when a fault stops its kubelet. kwok holds leases under its pod's name.
func kwokIsLate(lease coordinationv1.LeaseSpec, now time.Time) bool {
	heldByKwok := lease.HolderIdentity != nil && strings.HasPrefix(*lease.HolderIdentity, "kwok-")
	return heldByKwok && lease.RenewTime != nil && now.Sub(lease.RenewTime.Time) > lateRenewal
}
