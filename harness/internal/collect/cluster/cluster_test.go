package cluster

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/detect"
)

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

func twoTenants() *server {
	s := newServer()
	s.addNode("host-a", 1)
	s.addStuckPod("home", "ours", "host-a")
	s.addStuckPod("other", "theirs", "host-a")
	return s
}

func TestDiagnosingOnlyReadsAndReadsEveryPage(t *testing.T) {
	s := newServer()
	for i := range 2 * pageSize {
		s.pods = append(s.pods, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: strconv.Itoa(i)}})
	}
	s.addNode("host-a", 1)
	s.addStuckPod("a", "last", "host-a")
	c := connect(t, s)
	if diff := cmp.Diff([]string{"pod-logs-unavailable pod/a/last", "pod-stuck-terminating pod/a/last"}, diagnose(t, c)); diff != "" || c.Unseen != nil {
		t.Errorf("%s\nunseen: %q", diff, c.Unseen)
	}
	if slices.ContainsFunc(s.requests, func(r string) bool { return !strings.HasPrefix(r, "GET ") || strings.Contains(r, "secrets") }) ||
		strings.Count(strings.Join(s.requests, "\n")+"\n", "/v1/pods\n") != 3 {
		t.Errorf("it asked %q", s.requests)
	}
}

func TestWhatIsForbiddenIsNamedAndTheRestDiagnosed(t *testing.T) {
	s := twoTenants()
	s.refuse = func(path string) int {
		return map[bool]int{true: http.StatusForbidden}[!strings.HasSuffix(path, "/namespaces/home/pods") && !strings.Contains(path, "x-k8s.io")]
	}
	c := connect(t, s)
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
	c := connect(t, twoTenants())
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
	s := twoTenants()
	s.refuse = func(path string) int {
		return map[bool]int{true: http.StatusInternalServerError}[strings.HasSuffix(path, "/workloads")]
	}
	c := connect(t, s)
	if found := diagnose(t, c); len(found) != 4 || len(c.Unseen) != 1 || !strings.HasPrefix(c.Unseen[0], "could not see workloads") {
		t.Errorf("found %q, unseen %q", found, c.Unseen)
	}
}

func TestSeeingNothingIsAnError(t *testing.T) {
	always := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fail(w, status) }
	}
	noKueue := twoTenants()
	noKueue.refuse = func(path string) int {
		return map[bool]int{false: http.StatusForbidden}[strings.Contains(path, "x-k8s.io")]
	}
	for name, handler := range map[string]http.Handler{
		"forbidden": always(http.StatusForbidden), "forbidden, with no Kueue": noKueue,
		"not logged in": always(http.StatusUnauthorized), "broken": always(http.StatusInternalServerError),
		"another server": always(http.StatusNotFound),
		"a proxy's JSON": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"ok": true}`)) }),
		"a login page":   http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) }),
	} {
		if _, err := connect(t, handler).Read(t.Context()); err == nil || errors.Is(err, ErrBlind) != strings.HasPrefix(name, "forbidden") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAgentsGoOnlyToTroubledNodesAndAreRemoved(t *testing.T) {
	s := twoTenants()
	s.addNode("host-b", 1)
	c := withAgents(connect(t, s))
	in, err := c.Read(t.Context())
	must(t, err)
	if len(in.Facts) != 1 || len(in.Facts["host-a"].Mounts) != 2 || len(s.agents) != 1 {
		t.Errorf("facts %v, agents %v, unseen %q", in.Facts, s.agents, c.Unseen)
	}
	must(t, c.Close(t.Context()))
	if len(s.agents)+len(s.changes) > 0 {
		t.Errorf("left %v, and changed %q", s.agents, s.changes)
	}
}
