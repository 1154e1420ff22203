package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/httpstream"      //nolint:staticcheck // as client-go's exec speaks it
	"k8s.io/apimachinery/pkg/util/httpstream/spdy" //nolint:staticcheck // likewise

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

// A server is as much of an API server, and of the agents behind it, as this package uses. It has no Kueue and no JobSet.
type server struct {
	sync.Mutex
	pods  []corev1.Pod
	nodes []corev1.Node
	facts map[string]nodefacts.Facts
	// refuse gives the status with which to refuse a request, or 0.
	refuse func(path string) int

	requests []string
	// changes are what was done to anything but the agents' own pods, which are in agents.
	changes []string
	agents  map[string]bool
}

func (s *server) addNode(name string, allocatableGPUs int64) {
	gpus := func(n int64) corev1.ResourceList {
		return corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(n, resource.DecimalSI)}
	}
	s.nodes = append(s.nodes, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Capacity: gpus(1), Allocatable: gpus(allocatableGPUs),
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}})
}

// addStuckPod adds one that a dead FUSE mount has held for an hour.
func (s *server) addStuckPod(namespace, name, node string) {
	s.pods = append(s.pods, corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), DeletionTimestamp: new(metav1.NewTime(time.Now().Add(-time.Hour)))},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main"}}}, Status: corev1.PodStatus{Phase: corev1.PodFailed}})
	facts := s.facts[node]
	facts.Mounts = append(facts.Mounts, nodefacts.Mount{Path: "/pods/" + name, Type: "fuse", State: nodefacts.Dead, PodUID: name})
	s.facts[node] = facts
}

func newServer() *server {
	return &server{facts: map[string]nodefacts.Facts{}, agents: map[string]bool{}, refuse: func(string) int { return 0 }}
}

// connect reaches the handler through a kubeconfig whose context has the namespace "home".
func connect(t *testing.T, handler http.Handler) *Cluster {
	t.Helper()
	listening := httptest.NewServer(handler)
	t.Cleanup(listening.Close)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, "current-context: c\ncontexts: [{name: c, context: {cluster: c, namespace: home}}]\nclusters: [{name: c, cluster: {server: %q}}]\n", listening.URL), 0o600))
	c, err := Connect(kubeconfig, "")
	must(t, err)
	return c
}

func withAgents(c *Cluster) *Cluster {
	c.Agents = &Agents{Image: "image", Program: func(context.Context, bool) (string, error) { return os.DevNull, nil }}
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func reply[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func fail(w http.ResponseWriter, status int) {
	reply(w, status, metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusFailure, Code: int32(status)})
}

func page[T any](w http.ResponseWriter, r *http.Request, kind string, items []T) {
	from, _ := strconv.Atoi(r.FormValue("continue"))
	list := struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []T             `json:"items"`
	}{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind + "List"}, Items: items[from:]}
	if limit, _ := strconv.Atoi(r.FormValue("limit")); limit > 0 && limit < len(list.Items) {
		list.Items, list.Metadata.Continue = list.Items[:limit], strconv.Itoa(from+limit)
	}
	reply(w, http.StatusOK, list)
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	if status := s.refuse(r.URL.Path); status != 0 {
		fail(w, status)
		return
	}
	name := path.Base(r.URL.Path)
	agent := corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: "home", Name: name}, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	switch route := r.Method + " " + name; {
	case route == "GET api":
		reply(w, http.StatusOK, metav1.APIVersions{Versions: []string{"v1"}})
	case route == "GET v1":
		reply(w, http.StatusOK, metav1.APIResourceList{GroupVersion: "v1", APIResources: []metav1.APIResource{{Name: "nodes", Kind: "Node"}, {Name: "pods", Kind: "Pod", Namespaced: true}}})
	case route == "GET apis":
		reply(w, http.StatusOK, metav1.APIGroupList{})
	case route == "GET pods":
		namespace := path.Base(path.Dir(r.URL.Path))
		page(w, r, "Pod", slices.DeleteFunc(slices.Clone(s.pods), func(p corev1.Pod) bool { return namespace != "v1" && p.Namespace != namespace }))
	case route == "GET nodes":
		page(w, r, "Node", s.nodes)
	case route == "GET jobs" || route == "GET events":
		page(w, r, "Other", []corev1.Event{})
	case route == "GET log":
		fmt.Fprint(w, refusalPrefix+"containerd://1")
	case route == "POST pods":
		body, _ := io.ReadAll(r.Body)
		i := slices.IndexFunc(s.nodes, func(n corev1.Node) bool { return strings.Contains(string(body), n.Name) })
		agent.Name = s.nodes[i].Name
		s.agents[agent.Name] = true
		reply(w, http.StatusCreated, agent)
	case route == "POST exec":
		s.exec(w, r, path.Base(path.Dir(r.URL.Path)))
	case r.Method == http.MethodPatch:
		body, _ := io.ReadAll(r.Body)
		s.changes = append(s.changes, "patch "+name+" "+string(body))
		reply(w, http.StatusOK, corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}})
	case s.agents[name]:
		if r.Method == http.MethodDelete {
			delete(s.agents, name)
		}
		reply(w, http.StatusOK, agent)
	default:
		if r.Method != http.MethodGet {
			s.changes = append(s.changes, route)
		}
		fail(w, http.StatusNotFound)
	}
}

// exec plays the agent of a node, whose pod has the node's name.
func (s *server) exec(w http.ResponseWriter, r *http.Request, node string) {
	if _, err := httpstream.Handshake(r, w, []string{"v4.channel.k8s.io"}); err != nil {
		return
	}
	query := r.URL.Query()
	opened := make(chan httpstream.Stream, 4)
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() { <-replied; opened <- stream }()
		return nil
	})
	streams := map[string]httpstream.Stream{}
	for len(streams) < 3+len(query["stdin"]) {
		stream := <-opened
		streams[stream.Headers().Get(corev1.StreamType)] = stream
	}
	last, facts := query["command"][len(query["command"])-1], s.facts[node]
	var action nodeops.Action
	if last == "watch" {
		_ = json.NewEncoder(streams[corev1.StreamTypeStdout]).Encode(facts)
	} else if json.Unmarshal([]byte(last), &action) == nil && action.UnmountDead != nil {
		s.changes = append(s.changes, "unmount "+action.UnmountDead.UID)
		facts.Mounts = slices.DeleteFunc(facts.Mounts, func(m nodefacts.Mount) bool { return m.PodUID == action.UnmountDead.UID })
		s.facts[node] = facts
	}
	for _, stream := range streams {
		stream.Close()
	}
	<-connection.CloseChan()
}
