package collect

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// A Replay rebuilds evidence from the changes that a Collector reported.
type Replay struct {
	objects []*unstructured.Unstructured
	gone    []*unstructured.Unstructured
	facts   map[string]nodefacts.Facts
}

// AddObject takes the next change of an object, in its JSON form.
func (r *Replay) AddObject(content []byte, kind string, deleted bool) error {
	object := &unstructured.Unstructured{}
	if err := utiljson.Unmarshal(content, &object.Object); err != nil {
		return err
	}
	object.SetKind(kind)
	known := slices.IndexFunc(r.objects, hasUID(object.GetUID()))
	switch {
	case deleted:
		r.objects = slices.DeleteFunc(r.objects, hasUID(object.GetUID()))
		r.gone = append(r.gone, object)
	case known >= 0:
		r.objects[known] = object
	default:
		r.objects = append(r.objects, object)
	}
	return nil
}

func hasUID(uid types.UID) func(*unstructured.Unstructured) bool {
	return func(object *unstructured.Unstructured) bool { return object.GetUID() == uid }
}

// AddFacts takes the next change on a node.
func (r *Replay) AddFacts(node string, facts nodefacts.Facts) {
	if r.facts == nil {
		r.facts = map[string]nodefacts.Facts{}
	}
	r.facts[node] = facts
}

// Objects lists those of one kind.
func (r *Replay) Objects(kind evidence.Kind) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(r.objects), func(object *unstructured.Unstructured) bool { return object.GetKind() != kind.Kind })
}

// Evidence has the logs in logDir up to that moment.
func (r *Replay) Evidence(logDir string, at time.Time) (*evidence.Set, error) {
	present, err := setOf(r.objects)
	if err != nil {
		return nil, err
	}
	gone, err := setOf(r.gone)
	if err != nil {
		return nil, err
	}
	present.GonePods = gone.Pods
	present.Facts = r.facts
	for _, pod := range slices.Concat(present.Pods, present.GonePods) {
		for _, status := range evidence.Statuses(pod) {
			// A container that has not started has no file.
			text, _ := os.ReadFile(filepath.Join(logDir, pod.Name, LogName(status.Name, status.ContainerID)))
			log := emptyLog(pod, status.Name)
			for line := range linesOf(bytes.NewReader(text)) {
				if !line.at.After(at) {
					keep(&log, line)
				}
			}
			present.Logs = append(present.Logs, log)
		}
	}
	return present, nil
}

func setOf(objects []*unstructured.Unstructured) (*evidence.Set, error) {
	set := &evidence.Set{}
	for _, object := range objects {
		resource, found := ResourceOf(object.GetKind())
		if !found {
			continue
		}
		typed, err := resource.decode(object)
		if err != nil {
			return nil, err
		}
		resource.field.add(set, typed)
	}
	return set, nil
}
