package cluster

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wedge/wedge/harness/internal/collect/kube/kubetest"
	"github.com/wedge/wedge/harness/internal/detect"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, kubeconfig string) *Cluster {
	t.Helper()
	c, err := Connect(kubeconfig, "")
	must(t, err)
	return c
}

func withAgents(c *Cluster) *Cluster {
	c.Agents = &Agents{Image: "image", Program: func(context.Context, bool) (string, error) { return os.DevNull, nil }}
	return c
}

// refusing answers with that status wherever the path matches.
func refusing(status int, matches func(path string) bool) func(*http.Request) int {
	return func(r *http.Request) int {
		if matches(r.URL.Path) {
			return status
		}
		return 0
	}
}

func diagnose(t *testing.T, c *Cluster) (findings []string) {
	t.Helper()
	in, err := c.Read(t.Context())
	must(t, errors.Join(err, c.Close(t.Context())))
	for _, f := range detect.Run(in) {
		findings = append(findings, f.ID+" "+f.Subject)
	}
	slices.Sort(findings)
	return findings
}

func twoTenants(t *testing.T) *kubetest.Server {
	s := kubetest.New(t)
	s.Log = func(string) string { return kubetest.LostLog }
	s.Put(kubetest.Node("host-a"))
	s.Put(kubetest.StuckPod(kubetest.Home, "ours", "host-a"))
	s.Put(kubetest.StuckPod("other", "theirs", "host-a"))
	return s
}

func TestDiagnosingOnlyReadsAndReadsEveryPage(t *testing.T) {
	const pageSize = 500
	s := kubetest.New(t)
	s.Log = func(string) string { return kubetest.LostLog }
	for i := range 2 * pageSize {
		s.Put(kubetest.Pod("a", strconv.Itoa(i), ""))
	}
	s.Put(kubetest.Node("host-a"))
	s.Put(kubetest.StuckPod("a", "last", "host-a"))
	c := connect(t, s.Kubeconfig())
	if diff := cmp.Diff([]string{"pod-logs-unavailable pod/a/last", "pod-stuck-terminating pod/a/last"}, diagnose(t, c)); diff != "" || c.Unseen != nil {
		t.Errorf("%s\nunseen: %q", diff, c.Unseen)
	}
	if slices.ContainsFunc(s.Requests(), func(r string) bool { return !strings.HasPrefix(r, "GET ") || strings.Contains(r, "secrets") }) ||
		strings.Count(strings.Join(s.Requests(), "\n")+"\n", "/v1/pods\n") != 3 {
		t.Errorf("it asked %q", s.Requests())
	}
}

func TestWhatIsForbiddenIsNamedAndTheRestDiagnosed(t *testing.T) {
	s := twoTenants(t)
	s.Refuse = refusing(http.StatusForbidden, func(path string) bool {
		return !strings.HasSuffix(path, "/namespaces/home/pods") && !strings.Contains(path, "x-k8s.io")
	})
	c := connect(t, s.Kubeconfig())
	if diff := cmp.Diff([]string{"pod-stuck-terminating pod/home/ours"}, diagnose(t, c)); diff != "" {
		t.Error(diff)
	}
	for _, what := range []string{"jobs", "nodes", "events", "pods outside the namespace home", "pods' logs"} {
		if !strings.Contains(strings.Join(c.Unseen, "\n"), "could not see "+what+": not allowed") {
			t.Errorf("%s is not among %q", what, c.Unseen)
		}
	}
}

func TestANamespaceLeavesTheOthersOut(t *testing.T) {
	c := connect(t, twoTenants(t).Kubeconfig())
	c.Namespace = "other"
	if diff := cmp.Diff([]string{"pod-logs-unavailable pod/other/theirs", "pod-stuck-terminating pod/other/theirs"}, diagnose(t, c)); diff != "" {
		t.Error(diff)
	}
	c.Namespace = "ohter"
	if found := diagnose(t, c); found != nil || len(c.Unseen) != 1 || !strings.Contains(c.Unseen[0], "misspelt") {
		t.Errorf("found %q, unseen %q", found, c.Unseen)
	}
}

func TestABrokenKueueIsNamedAndTheRestDiagnosed(t *testing.T) {
	s := twoTenants(t)
	s.Refuse = refusing(http.StatusInternalServerError, func(path string) bool { return strings.HasSuffix(path, "/workloads") })
	c := connect(t, s.Kubeconfig())
	if found := diagnose(t, c); len(found) != 4 || len(c.Unseen) != 1 || !strings.HasPrefix(c.Unseen[0], "could not see workloads") {
		t.Errorf("found %q, unseen %q", found, c.Unseen)
	}
}

func TestSeeingNothingIsAnError(t *testing.T) {
	always := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { kubetest.Fail(w, status) }
	}
	noKueue := twoTenants(t)
	noKueue.Refuse = refusing(http.StatusForbidden, func(path string) bool { return !strings.Contains(path, "x-k8s.io") })
	for name, handler := range map[string]http.Handler{
		"forbidden": always(http.StatusForbidden), "forbidden, with no Kueue": noKueue,
		"not logged in": always(http.StatusUnauthorized), "broken": always(http.StatusInternalServerError),
		"another server": always(http.StatusNotFound),
		"a proxy's JSON": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"ok": true}`)) }),
		"a login page":   http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) }),
	} {
		server := httptest.NewServer(handler)
		defer server.Close()
		_, err := connect(t, kubetest.Kubeconfig(t, server.URL)).Read(t.Context())
		isForeign := err != nil && strings.Contains(err.Error(), "does not answer as a Kubernetes API server")
		if isForeign != strings.HasPrefix(name, "a") {
			t.Errorf("%s: got %v", name, err)
		}
		if err == nil || errors.Is(err, ErrBlind) != strings.HasPrefix(name, "forbidden") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAgentsGoOnlyToTroubledNodesAndAreRemoved(t *testing.T) {
	s := twoTenants(t)
	s.Put(kubetest.Node("host-b"))
	s.Exec = func(string, []string) (string, int) { return `{"mounts": [{"path": "/a"}, {"path": "/b"}]}`, 0 }
	c := withAgents(connect(t, s.Kubeconfig()))
	in, err := c.Read(t.Context())
	must(t, err)
	if len(in.Facts) != 1 || len(in.Facts["host-a"].Mounts) != 2 || s.PodsIn(kubetest.Home) != 2 {
		t.Errorf("facts %v, %d pods, unseen %q", in.Facts, s.PodsIn(kubetest.Home), c.Unseen)
	}
	must(t, c.Close(t.Context()))
	if s.PodsIn(kubetest.Home) != 1 || len(s.Changes()) > 0 {
		t.Errorf("left %d pods, and changed %q", s.PodsIn(kubetest.Home), s.Changes())
	}
}

func TestNodesAreReadAtTheSameTime(t *testing.T) {
	s := kubetest.New(t)
	nodes := []string{"host-a", "host-b"}
	begun := map[string]chan struct{}{}
	begin := map[string]func(){}
	for _, node := range nodes {
		s.Put(kubetest.Node(node))
		begun[node] = make(chan struct{})
		begin[node] = sync.OnceFunc(func() { close(begun[node]) })
	}
	// No node answers until both have been asked.
	s.Exec = func(node string, _ []string) (string, int) {
		begin[node]()
		for _, other := range nodes {
			<-begun[other]
		}
		return `{"mounts": [{"path": "/` + node + `"}]}`, 0
	}
	c := withAgents(connect(t, s.Kubeconfig()))
	c.Agents.Nodes = nodes
	in, err := c.Read(t.Context())
	must(t, errors.Join(err, c.Close(t.Context())))
	for _, node := range nodes {
		if mounts := in.Facts[node].Mounts; len(mounts) != 1 || mounts[0].Path != "/"+node || c.Unseen != nil {
			t.Errorf("%s has %v, unseen %q", node, mounts, c.Unseen)
		}
	}
}

func TestANodeIsReadAgainAfterItsReboot(t *testing.T) {
	s := kubetest.New(t)
	node := kubetest.Node("host-a")
	node.Status.Allocatable = kubetest.GPUs(1)
	s.Put(node)
	var rebooting atomic.Bool
	s.Exec = func(_ string, command []string) (string, int) {
		if rebooting.Load() && slices.Contains(command, "watch") {
			return "NVML init: Driver Not Loaded", 1
		}
		return `{"gpus": [{"index": 0}]}`, 0
	}
	c := withAgents(connect(t, s.Kubeconfig()))
	for i, wantGPUs := range []int{1, 0, 0, 1} {
		rebooting.Store(wantGPUs == 0)
		in, err := c.Read(t.Context())
		must(t, err)
		if got := len(in.Facts["host-a"].GPUs); got != wantGPUs || (len(c.Unseen) > 0) != rebooting.Load() {
			t.Errorf("read %d: %d GPUs, unseen %q", i, got, c.Unseen)
		}
		s.Put(kubetest.Node("host-a")) // it no longer looks troubled
	}
	must(t, c.Close(t.Context()))
	if left := s.PodsIn(kubetest.Home); left > 0 {
		t.Errorf("%d agents are left", left)
	}
}
