package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// fieldManager is the name under which the API server records our changes to a node.
const fieldManager = "wedge-remediate"

func (k *Kubernetes) node(ctx context.Context, name string) (*corev1.Node, error) {
	return k.API.Core.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}

// cordonIsOurs does not go by the mark alone, since `kubectl uncordon` leaves it
// behind, and someone may then cordon the node for a reason of their own.
func cordonIsOurs(node *corev1.Node) bool {
	_, marked := evidence.CordonMarkOf(node)
	return marked && !slices.ContainsFunc(node.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != fieldManager && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:unschedulable"`))
	})
}

// withoutStaleMarks returns evidence in which only our own cordons are marked. Collectors drop the managed fields that tell.
func (k *Kubernetes) withoutStaleMarks(ctx context.Context, in detect.Input) (detect.Input, error) {
	set := *in.Set
	set.Nodes = slices.Clone(set.Nodes)
	for i, node := range set.Nodes {
		if _, marked := evidence.CordonMarkOf(node); !marked {
			continue
		}
		live, err := k.node(ctx, node.Name)
		if client.IgnoreNotFound(err) != nil {
			return in, fmt.Errorf("asking who cordoned %s: %w", node.Name, err)
		}
		if !cordonIsOurs(live) {
			set.Nodes[i] = node.DeepCopy()
			delete(set.Nodes[i].Annotations, evidence.CordonAnnotation)
		}
	}
	in.Set = &set
	return in, nil
}

func (k *Kubernetes) checkCordon(ctx context.Context, name string) error {
	if !k.Apply {
		return nil
	}
	_, err := k.node(ctx, name)
	if err == nil {
		dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		_, err = k.API.Core.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(`{"spec": {"unschedulable": true}}`), dryRun)
	}
	if err != nil {
		return fmt.Errorf("the API server would not let us cordon %s: %w", name, err)
	}
	return nil
}

// cordon sets the cordon and its mark in one request, so that no interrupt can part them.
func (k *Kubernetes) cordon(ctx context.Context, name string, mark evidence.CordonMark) error {
	node, err := k.node(ctx, name)
	if err != nil {
		return err
	}
	if node.Spec.Unschedulable {
		return errors.New("someone else has cordoned it since the plan was made")
	}
	text, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	patch := client.MergeFrom(node.DeepCopy())
	node.Spec.Unschedulable = true
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, evidence.CordonAnnotation, string(text))
	return k.API.Patch(ctx, node, patch, client.FieldOwner(fieldManager))
}

// uncordon removes our mark, and lifts the cordon if it is still ours.
func (k *Kubernetes) uncordon(ctx context.Context, name string, moved bool) error {
	node, err := k.node(ctx, name)
	if err != nil {
		return err
	}
	patch := client.MergeFrom(node.DeepCopy())
	ours := cordonIsOurs(node)
	if ours {
		node.Spec.Unschedulable = false
	}
	delete(node.Annotations, evidence.CordonAnnotation)
	if moved {
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, evidence.MovedAnnotation, time.Now().UTC().Format(time.RFC3339))
	}
	if err := k.API.Patch(ctx, node, patch, client.FieldOwner(fieldManager)); err != nil {
		return err
	}
	if ours && node.Spec.Unschedulable {
		return errors.New("the API server kept the cordon")
	}
	return nil
}

// cordonState says nothing of a node that is back in service after a plan that went well.
func (k *Kubernetes) cordonState(ctx context.Context, name string, failed bool) []string {
	node, err := k.node(ctx, name)
	switch {
	case err != nil:
		return []string{fmt.Sprintf("%s may be cordoned; it could not be read: %v", name, err)}
	case cordonIsOurs(node):
		return []string{fmt.Sprintf("%s is cordoned, with Wedge's mark; run the same command again to finish, or give up with `kubectl uncordon %s`", name, name)}
	case node.Spec.Unschedulable:
		return []string{fmt.Sprintf("%s stays cordoned, since the cordon is not Wedge's; `kubectl uncordon %s` lifts it", name, name)}
	case failed:
		return []string{name + " is not cordoned"}
	}
	return nil
}
