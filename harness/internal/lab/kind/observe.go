package kind

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// kueueKinds are kept in every arm's history, since a maintainer asks for them first.
var kueueKinds = []string{"ClusterQueue", "Cohort", "ResourceFlavor", "Topology"}

// An observer is the cluster's collector, on one sandbox.
type observer struct {
	*collect.Collector
	sandbox *Sandbox
	// kinds are those that the arm's conditions read.
	kinds   []evidence.Kind
	deleted *deletions
}

// deletions are counted by kind, as the watches report them.
type deletions struct {
	mu     sync.Mutex
	counts map[string]int
}

func (d *deletions) add(kind string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.counts[kind]++
}

func (d *deletions) soFar() map[string]int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.counts)
}

func (s *Sandbox) Observe(ctx context.Context, dir string, kinds []evidence.Kind, record history.Recorder) (lab.Observer, error) {
	s.logDir = filepath.Join(dir, "logs")
	gone := &deletions{counts: map[string]int{}}
	scope := collect.Scope{
		Namespace:  s.id,
		NodeLabels: labels.Set{lab.PoolLabel: s.id},
		Nodes:      map[string]collect.FactSource{},
		Kinds:      withKueueKinds(kinds),
		LogDir:     s.logDir,
		OnObject: func(object client.Object, deleted bool) {
			_, untyped := object.(*unstructured.Unstructured)
			_, comesTypedToo := collect.ResourceOf(kindOf(object))
			if untyped && (comesTypedToo || s.anotherArms(object)) {
				return
			}
			if deleted {
				gone.add(kindOf(object))
			}
			content, _ := json.Marshal(object) // every API type has a JSON form
			record(history.Entry{Object: &history.Object{Kind: kindOf(object), Name: object.GetName(), Deleted: deleted, Content: content}})
		},
		OnFacts: func(node string, facts nodefacts.Facts) {
			record(history.Entry{Facts: &history.Facts{Node: node, Facts: facts}})
		},
	}
	for _, node := range s.workers {
		scope.Nodes[node.Name()] = node
	}
	collector, err := collect.Start(ctx, s.API(), scope)
	return observer{collector, s, kinds, gone}, err
}

func withKueueKinds(kinds []evidence.Kind) []evidence.Kind {
	all := slices.Clone(kinds)
	for _, name := range kueueKinds {
		if !slices.ContainsFunc(kinds, func(k evidence.Kind) bool { return k.Kind == name }) {
			all = append(all, evidence.Kind{APIVersion: kueue.SchemeGroupVersion.String(), Kind: name})
		}
	}
	return all
}

// anotherArms tells whether a cluster-wide object belongs to an arm that runs beside this one, and so must not sway its verdict.
func (s *Sandbox) anotherArms(object client.Object) bool {
	pools := []string{object.GetLabels()[lab.PoolLabel]}
	for _, owner := range object.GetOwnerReferences() {
		if owner.Kind == "Namespace" {
			pools = append(pools, owner.Name)
		}
	}
	if volume, untyped := object.(*unstructured.Unstructured); untyped {
		claimedIn, _, _ := unstructured.NestedString(volume.Object, "spec", "claimRef", "namespace")
		pools = append(pools, claimedIn)
	}
	return slices.ContainsFunc(pools, func(id string) bool { return id != s.id && sandboxName.MatchString(id) })
}

func kindOf(object client.Object) string {
	if untyped, ok := object.(*unstructured.Unstructured); ok {
		return untyped.GetKind()
	}
	return reflect.TypeOf(object).Elem().Name()
}

// Read ends an arm whose node fails of its own accord, since that is not the experiment that was asked for.
func (o observer) Read() (lab.Reading, error) {
	if o.sandbox.outages.Load() > 0 {
		return lab.Reading{}, lab.ErrOutage
	}
	set, err := o.Snapshot()
	if err != nil {
		return lab.Reading{}, err
	}
	for _, node := range o.sandbox.workers {
		if !node.Disturbed() && !evidence.NodeReady(set.Node(node.Name())) {
			return lab.Reading{}, fmt.Errorf("%s stopped reporting, and no step had touched it; if the host is busy, use fewer --workers", node.Name())
		}
	}
	reading := lab.Reading{Evidence: set, Objects: evidence.Objects{}, AsOf: o.AsOf(), Controllers: o.sandbox.controllers}
	reading.Deletions = o.deleted.soFar()
	all := o.Objects()
	for _, kind := range o.kinds {
		reading.Objects[kind] = slices.DeleteFunc(slices.Clone(all[kind]), func(u *unstructured.Unstructured) bool { return o.sandbox.anotherArms(u) })
	}
	reading.NeverServed = slices.DeleteFunc(o.NeverServed(), func(k evidence.Kind) bool { return !slices.Contains(o.kinds, k) })
	return reading, nil
}
