package kind

import (
	"context"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/kube"
)

const (
	sweptArm    = "team-aaaaaa"
	startingArm = "team-bbbbbb"
)

// twoArms is an API server with a ClusterQueue that a swept arm has left. After some lists, another arm makes its namespace and its queue.
type twoArms struct {
	client.Client
	listsBeforeStart int
	deleted          []string
}

func (a *twoArms) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	var namespaces []string
	if a.listsBeforeStart <= 0 {
		namespaces = []string{startingArm}
	}
	a.listsBeforeStart--
	switch list := list.(type) {
	case *corev1.NamespaceList:
		for _, name := range namespaces {
			list.Items = append(list.Items, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	case *metav1.PartialObjectMetadataList:
		if list.Kind == "NamespaceList" {
			for _, name := range namespaces {
				list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name}})
			}
			return nil
		}
		for _, arm := range append(namespaces, sweptArm) {
			queue := metav1.ObjectMeta{Name: arm, OwnerReferences: []metav1.OwnerReference{{Kind: "Namespace", Name: arm}}}
			list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: queue})
		}
	}
	return nil
}

func (a *twoArms) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	a.deleted = append(a.deleted, object.GetName())
	return nil
}

type twoKindsCore struct{ kubernetes.Interface }

func (twoKindsCore) Discovery() discovery.DiscoveryInterface { return twoKinds{} }

type twoKinds struct{ discovery.DiscoveryInterface }

func (twoKinds) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	verbs := metav1.Verbs{"list", "delete"}
	return []*metav1.APIResourceList{
		{GroupVersion: "v1", APIResources: []metav1.APIResource{{Kind: "Namespace", Verbs: verbs}}},
		{GroupVersion: "kueue.x-k8s.io/v1beta2", APIResources: []metav1.APIResource{{Kind: "ClusterQueue", Verbs: verbs}}},
	}, nil
}

func TestAnArmThatStartsWhileLeftoversAreListedKeepsItsObjects(t *testing.T) {
	for lists := range 4 {
		server := &twoArms{listsBeforeStart: lists}
		lab := &Lab{Kube: &kube.Client{Client: server, Core: twoKindsCore{}}}
		if err := lab.RemoveLeftovers(t.Context(), 0); err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(server.deleted, []string{sweptArm}) {
			t.Errorf("with an arm that starts after %d lists, these queues were deleted: %v", lists, server.deleted)
		}
	}
}
