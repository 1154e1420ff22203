package kubetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// The groups are the API version, the namespace, the resource, the name and the subresource.
var apiPath = regexp.MustCompile(`^/(?:api|apis)/(v1|[^/]+/[^/]+?)(?:/namespaces/([^/]+))?(?:/([^/]+))?(?:/([^/]+))?(?:/([^/]+))?$`)

func reply[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the client may have gone
}

// Fail answers as an API server does when it refuses.
func Fail(w http.ResponseWriter, code int) {
	status := metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Message: http.StatusText(code)}
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	reply(w, code, status)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	resources := slices.Clone(s.resources)
	s.mu.Unlock()
	if status := s.Refuse(r); status != 0 {
		Fail(w, status)
		return
	}
	parts := apiPath.FindStringSubmatch(r.URL.Path)
	switch {
	case r.URL.Path == "/api":
		reply(w, http.StatusOK, metav1.APIVersions{Versions: []string{"v1"}})
	case r.URL.Path == "/apis":
		reply(w, http.StatusOK, groupsOf(resources))
	case parts == nil: // a health check
	case parts[3] == "":
		listResources(w, resources, parts[1])
	default:
		i := slices.IndexFunc(resources, func(known Resource) bool { return known.APIVersion == parts[1] && known.Name == parts[3] })
		if i < 0 {
			Fail(w, http.StatusNotFound)
			return
		}
		target := &unstructured.Unstructured{}
		target.SetAPIVersion(resources[i].APIVersion)
		target.SetKind(resources[i].Kind)
		target.SetNamespace(parts[2])
		target.SetName(parts[4])
		s.serveObjects(w, r, target, parts[5])
	}
}

func groupsOf(resources []Resource) metav1.APIGroupList {
	var list metav1.APIGroupList
	for _, resource := range resources {
		parsed, _ := schema.ParseGroupVersion(resource.APIVersion)
		listed := slices.ContainsFunc(list.Groups, func(group metav1.APIGroup) bool { return group.Name == parsed.Group })
		if parsed.Group != "" && !listed {
			version := metav1.GroupVersionForDiscovery{GroupVersion: resource.APIVersion, Version: parsed.Version}
			list.Groups = append(list.Groups, metav1.APIGroup{Name: parsed.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
		}
	}
	return list
}

func listResources(w http.ResponseWriter, resources []Resource, apiVersion string) {
	list := metav1.APIResourceList{GroupVersion: apiVersion}
	for _, resource := range resources {
		if resource.APIVersion == apiVersion {
			list.APIResources = append(list.APIResources,
				metav1.APIResource{Name: resource.Name, Kind: resource.Kind, Namespaced: !resource.ClusterWide, Verbs: []string{"list", "watch"}})
		}
	}
	if len(list.APIResources) == 0 {
		Fail(w, http.StatusNotFound)
		return
	}
	reply(w, http.StatusOK, list)
}

func (s *Server) serveObjects(w http.ResponseWriter, r *http.Request, target *unstructured.Unstructured, subresource string) {
	switch {
	case target.GetName() == "" && r.Method == http.MethodPost:
		s.createPod(w, r, target.GetNamespace())
	case r.FormValue("watch") == "true":
		s.watch(w, r, target)
	case target.GetName() == "":
		s.list(w, r, target)
	case !s.Get(target):
		Fail(w, http.StatusNotFound)
	case subresource == "log":
		fmt.Fprint(w, s.Log(target.GetName()))
	case subresource == "exec":
		s.exec(w, r, nodeOf(target))
	case subresource == "eviction":
		var eviction policyv1.Eviction
		s.decode(r, &eviction)
		s.remove(w, "evict", target, eviction.DeleteOptions)
	case r.Method == http.MethodDelete:
		var options metav1.DeleteOptions
		s.decode(r, &options)
		s.remove(w, "delete", target, &options)
	case r.Method == http.MethodPatch:
		s.patch(w, r, target)
	default:
		reply(w, http.StatusOK, target)
	}
}

// decode reads JSON and protobuf alike.
func (s *Server) decode(r *http.Request, into runtime.Object) {
	body, err := io.ReadAll(r.Body)
	s.must(err)
	_, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, nil, into)
	s.must(err)
}

func nodeOf(pod *unstructured.Unstructured) string {
	node, _, _ := unstructured.NestedString(pod.Object, "spec", "nodeName")
	return node
}

func selects(r *http.Request, target, object *unstructured.Unstructured) bool {
	selector, _ := labels.Parse(r.FormValue("labelSelector"))
	node, byNode := strings.CutPrefix(r.FormValue("fieldSelector"), "spec.nodeName=")
	return object.GroupVersionKind() == target.GroupVersionKind() &&
		(target.GetNamespace() == "" || object.GetNamespace() == target.GetNamespace()) &&
		selector.Matches(labels.Set(object.GetLabels())) &&
		(!byNode || nodeOf(object) == node)
}

func (s *Server) list(w http.ResponseWriter, r *http.Request, target *unstructured.Unstructured) {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(target.GetAPIVersion())
	list.SetKind(target.GetKind() + "List")
	s.mu.Lock()
	list.SetResourceVersion(strconv.Itoa(len(s.events)))
	for _, object := range s.objects {
		if selects(r, target, object) {
			list.Items = append(list.Items, *object)
		}
	}
	s.mu.Unlock()
	from, _ := strconv.Atoi(r.FormValue("continue"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	list.Items = list.Items[from:]
	if limit > 0 && limit < len(list.Items) {
		list.Items = list.Items[:limit]
		list.SetContinue(strconv.Itoa(from + limit))
	}
	reply(w, http.StatusOK, list)
}

func (s *Server) watch(w http.ResponseWriter, r *http.Request, target *unstructured.Unstructured) {
	w.Header().Set("Content-Type", "application/json")
	sent, _ := strconv.Atoi(r.FormValue("resourceVersion"))
	for r.Context().Err() == nil {
		s.mu.Lock()
		events := s.events[sent:]
		news := s.news
		s.mu.Unlock()
		for _, e := range events {
			if selects(r, target, e.Object) {
				_ = json.NewEncoder(w).Encode(e) // the client may have gone
			}
		}
		sent += len(events)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-news:
		case <-r.Context().Done():
		}
	}
}

// createPod has it run at once.
func (s *Server) createPod(w http.ResponseWriter, r *http.Request, namespace string) {
	var pod corev1.Pod
	s.decode(r, &pod)
	pod.Namespace = namespace
	pod.Name = pod.GenerateName + strconv.FormatInt(s.generatedNames.Add(1), 10)
	pod.Status.Phase = corev1.PodRunning
	s.Put(&pod)
	s.Get(&pod)
	reply(w, http.StatusCreated, pod)
}

func (s *Server) remove(w http.ResponseWriter, verb string, target *unstructured.Unstructured, options *metav1.DeleteOptions) {
	if len(options.DryRun) == 0 {
		s.Delete(target)
		if target.GetGenerateName() == "" {
			s.Note(verb + " " + path.Join(target.GetNamespace(), target.GetName()))
		}
	}
	reply(w, http.StatusOK, target)
}

// patch is for nodes. Of their managed fields it keeps only who has cordoned them.
func (s *Server) patch(w http.ResponseWriter, r *http.Request, target *unstructured.Unstructured) {
	patch, err := io.ReadAll(r.Body)
	s.must(err)
	before, err := json.Marshal(target)
	s.must(err)
	after, err := jsonpatch.MergePatch(before, patch)
	s.must(err)
	var node corev1.Node
	s.must(json.Unmarshal(after, &node))
	change := "patch "
	switch {
	case !bytes.Contains(patch, []byte("unschedulable")):
	case node.Spec.Unschedulable:
		change = "cordon "
		Cordon(&node, r.FormValue("fieldManager"))
	default:
		change = "uncordon "
		node.ManagedFields = nil
	}
	if r.FormValue("dryRun") == "" {
		s.Put(&node)
		s.Note(change + node.Name)
	}
	reply(w, http.StatusOK, node)
}

// Cordon changes the node as a client with that name would.
func Cordon(node *corev1.Node, manager string) {
	node.Spec.Unschedulable = true
	node.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:unschedulable":{}}}`)}}
}
