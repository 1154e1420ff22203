package collect

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// Resources are the kinds that evidence has, in a lab and on a user's cluster alike. A new kind is a row here, a field
// of evidence.Set, and a word in deploy/rbac.yaml. One look at a cluster lists them in this order: Workloads
// before Jobs, so that a new Workload's Job cannot be missing, and pods last, since they change fastest.
var Resources = []Resource{
	{Name: "workloads", Group: kueueGroup, Versions: kueueVersions, AddOn: true,
		field: fieldOf(func(s *evidence.Set) *[]*kueue.Workload { return &s.Workloads })},
	{Name: "localqueues", Group: kueueGroup, Versions: kueueVersions, AddOn: true,
		field: fieldOf(func(s *evidence.Set) *[]*kueue.LocalQueue { return &s.LocalQueues })},
	{Name: "jobs", Group: "batch", Versions: v1,
		field: fieldOf(func(s *evidence.Set) *[]*batchv1.Job { return &s.Jobs })},
	{Name: "jobsets", Group: "jobset.x-k8s.io", Versions: []string{"v1alpha2"}, AddOn: true,
		field: fieldOf(func(s *evidence.Set) *[]*jobset.JobSet { return &s.JobSets })},
	{Name: "nodes", Versions: v1, ClusterWide: true,
		field: fieldOf(func(s *evidence.Set) *[]*corev1.Node { return &s.Nodes })},
	{Name: "events", Versions: v1,
		field: fieldOf(func(s *evidence.Set) *[]*corev1.Event { return &s.Events })},
	{Name: "pods", Versions: v1,
		field: fieldOf(func(s *evidence.Set) *[]*corev1.Pod { return &s.Pods })},
}

const (
	kueueGroup = "kueue.x-k8s.io"
	pageTime   = time.Minute
)

var (
	v1            = []string{"v1"}
	kueueVersions = []string{"v1beta2", "v1beta1"}
)

// A Resource is one list of the API.
type Resource struct {
	Name, Group string
	// Versions are tried in order.
	Versions    []string
	ClusterWide bool
	// AddOn is set if a cluster need not have it.
	AddOn bool
	// field is nil if the objects stay unstructured.
	field *field
}

// A field is the place of one type of object in the evidence.
type field struct {
	newObject func() client.Object
	add       func(*evidence.Set, client.Object)
}

type pointerTo[T any] interface {
	*T
	client.Object
}

func fieldOf[T any, P pointerTo[T]](in func(*evidence.Set) *[]P) *field {
	return &field{
		newObject: func() client.Object { return P(new(T)) },
		add: func(set *evidence.Set, object client.Object) {
			list := in(set)
			*list = append(*list, object.(P))
		},
	}
}

// AddTo puts objects that List has returned into the evidence.
func (r Resource) AddTo(set *evidence.Set, objects []client.Object) {
	for _, object := range objects {
		r.field.add(set, object)
	}
}

// A Listing is a resource's objects at one moment.
type Listing struct {
	Objects []client.Object
	// A watch of endpoint goes on from resourceVersion.
	endpoint        dynamic.ResourceInterface
	resourceVersion string
}

// List reads the resource page by page, in one namespace or with none in all. The selector is of labels.
func (r Resource) List(ctx context.Context, api dynamic.Interface, namespace, selector string) (listing Listing, err error) {
	if r.ClusterWide {
		namespace = metav1.NamespaceAll
	}
	for _, version := range r.Versions {
		endpoint := api.Resource(schema.GroupVersionResource{Group: r.Group, Version: version, Resource: r.Name}).Namespace(namespace)
		listing, err = r.listFrom(ctx, endpoint, selector)
		if !apierrors.IsNotFound(err) {
			break
		}
	}
	return listing, err
}

func (r Resource) listFrom(ctx context.Context, endpoint dynamic.ResourceInterface, selector string) (Listing, error) {
	listing := Listing{endpoint: endpoint}
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, pageTime)
		defer cancel()
		page, err := endpoint.List(ctx, options)
		if err == nil {
			listing.resourceVersion = page.GetResourceVersion()
		}
		return page, err
	})
	pages.PageBufferSize = 1 // unstructured pages are large
	err := pages.EachListItemWithAlloc(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		object, err := r.decode(item)
		listing.Objects = append(listing.Objects, object)
		return err
	})
	if err != nil {
		return Listing{}, err
	}
	return listing, nil
}

func (r Resource) decode(item runtime.Object) (client.Object, error) {
	content, ok := item.(*unstructured.Unstructured)
	if !ok {
		return nil, fmt.Errorf("the API server sent a %T among the %s", item, r.Name)
	}
	content.SetManagedFields(nil)
	if r.field == nil {
		return content, nil
	}
	object := r.field.newObject()
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(content.Object, object)
}
