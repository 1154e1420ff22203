package kind

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// An observer is the cluster's collector, on one sandbox.
type observer struct {
	*collect.Collector
	sandbox *Sandbox
}

func (s *Sandbox) Observe(ctx context.Context, dir string, record history.Recorder) (lab.Observer, error) {
	scope := collect.Scope{
		Namespace:  s.id,
		NodeLabels: labels.Set{lab.PoolLabel: s.id},
		Nodes:      map[string]collect.FactSource{},
		LogDir:     filepath.Join(dir, "logs"),
		OnObject: func(object client.Object, deleted bool) {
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
	return observer{collector, s}, err
}

func kindOf(object client.Object) string {
	if untyped, ok := object.(*unstructured.Unstructured); ok {
		return untyped.GetKind()
	}
	return reflect.TypeOf(object).Elem().Name()
}

// Read ends an arm whose node fails of its own accord, since that is not the experiment that was asked for.
func (o observer) Read() (lab.Reading, error) {
	set, err := o.Snapshot()
	if err != nil {
		return lab.Reading{}, err
	}
	for _, node := range o.sandbox.workers {
		if !node.Disturbed() && !evidence.NodeReady(set.Node(node.Name())) {
			return lab.Reading{}, fmt.Errorf("%s stopped reporting, and no step had touched it; if the host is busy, use fewer --workers", node.Name())
		}
	}
	return lab.Reading{Evidence: set, AsOf: time.Now()}, nil
}
