package ingest

import (
	"cmp"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// A roster has one entry for each object of a kind, however many places show it.
type roster[T metav1.Object] struct {
	entries []*sighting[T]
	byUID   map[types.UID]*sighting[T]
	byName  map[string][]*sighting[T]
}

// People put the same word in place of every UID.
var redacted = regexp.MustCompile(`(?i)[<\[*…]|\.\.\.|xxx|redact|remov`)

func usable(uid types.UID) types.UID {
	if redacted.MatchString(string(uid)) {
		return ""
	}
	return uid
}

// newRoster keeps the fullest sighting of each object, and of equals the last. Merge adds what a lesser one shows.
func newRoster[T metav1.Object](all []*sighting[T], merge func(kept, lesser *sighting[T])) *roster[T] {
	r := &roster[T]{byUID: map[types.UID]*sighting[T]{}, byName: map[string][]*sighting[T]{}}
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b *sighting[T]) int { return cmp.Compare(b.detail, a.detail) })
	for _, s := range all {
		s.object.SetUID(usable(s.object.GetUID()))
		kept := r.find(ref{namespace: s.object.GetNamespace(), name: s.object.GetName(), uid: s.object.GetUID()})
		if kept == nil {
			r.add(s)
			continue
		}
		kept.origins = append(kept.origins, s.origins[:min(len(s.origins), max(0, 4-len(kept.origins)))]...)
		if created := kept.object.GetCreationTimestamp(); created.IsZero() {
			kept.age = cmp.Or(kept.age, s.age)
		}
		labels := kept.object.GetLabels()
		for key, value := range s.object.GetLabels() {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[key] = cmp.Or(labels[key], value)
		}
		kept.object.SetLabels(labels)
		if merge != nil {
			merge(kept, s)
		}
	}
	slices.Reverse(r.entries)
	return r
}

func (r *roster[T]) add(s *sighting[T]) {
	r.entries = append(r.entries, s)
	r.byName[s.object.GetName()] = append(r.byName[s.object.GetName()], s)
	if uid := s.object.GetUID(); uid != "" {
		r.byUID[uid] = s
	}
}

// find goes by UID, or else by name where neither namespace nor UID is against it. The entry learns what it lacked.
func (r *roster[T]) find(who ref) *sighting[T] {
	uid := usable(who.uid)
	if s := r.byUID[uid]; s != nil {
		if s.object.GetName() == "" && who.name != "" {
			s.object.SetName(who.name)
			r.byName[who.name] = append(r.byName[who.name], s)
		}
		s.object.SetNamespace(cmp.Or(s.object.GetNamespace(), who.namespace))
		return s
	}
	if who.name == "" {
		return nil
	}
	agree := func(a, b string) bool { return a == b || a == "" || b == "" }
	for _, s := range r.byName[who.name] {
		if agree(s.object.GetNamespace(), who.namespace) && agree(string(s.object.GetUID()), string(uid)) {
			s.object.SetNamespace(cmp.Or(s.object.GetNamespace(), who.namespace))
			if uid != "" {
				s.object.SetUID(uid)
				r.byUID[uid] = s
			}
			return s
		}
	}
	return nil
}

// identities gives UIDs to the objects and owners that the files show without one.
type identities struct {
	// namespace is the only one that the files name, or a placeholder.
	namespace string
	uids      map[ref]types.UID
}

func (ids *identities) learn(kind string, object metav1.Object) {
	if kind != "Node" {
		object.SetNamespace(cmp.Or(object.GetNamespace(), ids.namespace))
	}
	if uid := object.GetUID(); uid != "" {
		ids.uids[ref{kind: kind, namespace: object.GetNamespace(), name: object.GetName()}] = uid
	}
	for _, owner := range object.GetOwnerReferences() {
		if key := (ref{kind: owner.Kind, namespace: object.GetNamespace(), name: owner.Name}); ids.uids[key] == "" {
			ids.uids[key] = usable(owner.UID)
		}
	}
}

func (ids *identities) uidOf(kind, namespace, name string) types.UID {
	return cmp.Or(ids.uids[ref{kind: kind, namespace: namespace, name: name}], types.UID(evidence.MadeUpUID+namespace+"/"+kind+"/"+name))
}

func (ids *identities) complete(kind string, object metav1.Object) {
	if object.GetUID() == "" {
		object.SetUID(ids.uidOf(kind, object.GetNamespace(), object.GetName()))
	}
	owners := object.GetOwnerReferences()
	for i, owner := range owners {
		owners[i].UID = cmp.Or(usable(owner.UID), ids.uidOf(owner.Kind, object.GetNamespace(), owner.Name))
	}
}

// each visits the objects of every kind.
func (j *joiner) each(visit func(kind string, object metav1.Object, origins []*origin)) {
	visitAll("Pod", j.pods, visit)
	visitAll("Node", j.nodes, visit)
	visitAll("Job", j.jobs, visit)
	visitAll("JobSet", j.jobSets, visit)
	visitAll("Workload", j.workloads, visit)
	visitAll("LocalQueue", j.localQueues, visit)
}

func visitAll[T metav1.Object](kind string, r *roster[T], visit func(string, metav1.Object, []*origin)) {
	for _, s := range r.entries {
		visit(kind, s.object, s.origins)
	}
}

func (r *roster[T]) objects() (objects []T) {
	for _, s := range r.entries {
		objects = append(objects, s.object)
	}
	return objects
}

func (j *joiner) identify() {
	namespaces := map[string]bool{}
	j.each(func(_ string, object metav1.Object, _ []*origin) { namespaces[object.GetNamespace()] = true })
	delete(namespaces, "")
	j.ids = identities{namespace: evidence.SomeNamespace, uids: map[ref]types.UID{}}
	for namespace := range namespaces {
		if len(namespaces) == 1 {
			j.ids.namespace = namespace
		}
	}
	if listed := j.set.Excerpt.JobsListed; listed[""] {
		listed[j.ids.namespace] = true
	}
	j.each(func(kind string, object metav1.Object, _ []*origin) { j.ids.learn(kind, object) })
	j.each(func(kind string, object metav1.Object, _ []*origin) { j.ids.complete(kind, object) })
}
