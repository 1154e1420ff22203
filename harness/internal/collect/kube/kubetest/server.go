// Package kubetest is an API server for unit tests. It keeps objects in memory, on loopback, and runs no controller.
package kubetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/wedge/wedge/harness/internal/collect/kube"
)

// Home is the namespace of the kubeconfig's context.
const Home = "home"

// A Resource is one list that the server has.
type Resource struct {
	APIVersion, Kind, Name string
	ClusterWide            bool
}

// A Server starts with Kubernetes' own resources, and no add-on's. Set its functions before the first request.
type Server struct {
	// Refuse gives the status with which to refuse a request, or 0.
	Refuse func(r *http.Request) int
	// Log answers for a pod's log.
	Log func(pod string) string
	// Exec plays a command in a pod on that node.
	Exec func(node string, command []string) (output string, status int)
	// Changed hears of each line that is added to Changes, before the request is answered.
	Changed func(change string)

	t              *testing.T
	listener       *httptest.Server
	generatedNames atomic.Int64

	mu        sync.Mutex
	resources []Resource
	objects   []*unstructured.Unstructured
	// events are all changes so far. The resource version of each is its position, counted from 1.
	events []event
	// news is closed, and replaced, at each event.
	news     chan struct{}
	requests []string
	changes  []string
}

type event struct {
	Type   watch.EventType            `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

// New starts a server that ends with the test.
func New(t *testing.T) *Server {
	s := &Server{
		Refuse:  func(*http.Request) int { return 0 },
		Log:     func(string) string { return "" },
		Exec:    func(string, []string) (string, int) { return "", 0 },
		Changed: func(string) {},
		t:       t,
		news:    make(chan struct{}),
		resources: []Resource{
			{"v1", "Pod", "pods", false},
			{"v1", "Node", "nodes", true},
			{"v1", "Event", "events", false},
			{"batch/v1", "Job", "jobs", false},
			{"apps/v1", "DaemonSet", "daemonsets", false},
			{"policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", false},
		},
	}
	s.listener = httptest.NewServer(s)
	t.Cleanup(func() {
		s.DropConnections()
		s.listener.Close()
	})
	return s
}

// Kubeconfig writes a file for any server's address, and returns its path.
func Kubeconfig(t *testing.T, url string) string {
	t.Helper()
	const form = "current-context: c\ncontexts: [{name: c, context: {cluster: c, namespace: %s}}]\nclusters: [{name: c, cluster: {server: %q}}]\n"
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, fmt.Appendf(nil, form, Home, url), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Kubeconfig returns the path of a file that reaches this server.
func (s *Server) Kubeconfig() string { return Kubeconfig(s.t, s.listener.URL) }

// DropConnections ends every watch.
func (s *Server) DropConnections() { s.listener.CloseClientConnections() }

// Install adds a resource, as a CRD does.
func (s *Server) Install(resource Resource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resources = append(s.resources, resource)
}

// Requests lists every request so far, as METHOD PATH.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Changes lists what clients have done, such as "evict team/web". Dry runs and pods with generated names are left out.
func (s *Server) Changes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.changes)
}

// Note adds a line to Changes, so that a test can see its own events in order with the clients'.
func (s *Server) Note(change string) {
	s.mu.Lock()
	s.changes = append(s.changes, change)
	s.mu.Unlock()
	s.Changed(change)
}

func (s *Server) must(err error) {
	if err != nil {
		s.t.Error(err)
	}
}

func (s *Server) unstructured(object client.Object) *unstructured.Unstructured {
	kind, err := apiutil.GVKForObject(object, kube.Scheme)
	s.must(err)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	s.must(err)
	converted := &unstructured.Unstructured{Object: content}
	converted.SetGroupVersionKind(kind)
	return converted
}

// find needs the lock.
func (s *Server) find(wanted *unstructured.Unstructured) int {
	return slices.IndexFunc(s.objects, func(object *unstructured.Unstructured) bool {
		return object.GetName() == wanted.GetName() && object.GetNamespace() == wanted.GetNamespace() && object.GroupVersionKind() == wanted.GroupVersionKind()
	})
}

// publish needs the lock.
func (s *Server) publish(how watch.EventType, object *unstructured.Unstructured) {
	object.SetResourceVersion(strconv.Itoa(len(s.events) + 1))
	s.events = append(s.events, event{how, object})
	close(s.news)
	s.news = make(chan struct{})
}

// Put creates or replaces an object. One with no UID gets its name as that.
func (s *Server) Put(object client.Object) {
	stored := s.unstructured(object)
	if stored.GetUID() == "" {
		stored.SetUID(types.UID(stored.GetName()))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.find(stored); i >= 0 {
		s.objects[i] = stored
		s.publish(watch.Modified, stored)
		return
	}
	s.objects = append(s.objects, stored)
	s.publish(watch.Added, stored)
}

// Get fills in the object that has this one's name, and tells whether there is one.
func (s *Server) Get(object client.Object) bool {
	wanted := s.unstructured(object)
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.find(wanted)
	if i < 0 {
		return false
	}
	text, err := json.Marshal(s.objects[i])
	s.must(err)
	s.must(json.Unmarshal(text, object))
	return true
}

// Delete removes an object at once.
func (s *Server) Delete(object client.Object) {
	wanted := s.unstructured(object)
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.find(wanted); i >= 0 {
		s.publish(watch.Deleted, s.objects[i].DeepCopy())
		s.objects = slices.Delete(s.objects, i, i+1)
	}
}

// PodsIn counts the pods of a namespace.
func (s *Server) PodsIn(namespace string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, object := range s.objects {
		if object.GetKind() == "Pod" && object.GetNamespace() == namespace {
			count++
		}
	}
	return count
}

// Named is the metadata of an object with that namespace and name.
func Named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}
