package catalogue

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "github.com/wedge/wedge/harness/internal/fault" // for the verbs
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/reports"
)

var loadOnce = sync.OnceValues(Load)

func builtins(t *testing.T) []Entry {
	t.Helper()
	entries, err := loadOnce()
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

// describe takes the keys of a spec, beside those that every scenario needs.
func describe(t *testing.T, name, keys string) Entry {
	t.Helper()
	text := `{apiVersion: wedge/v1alpha1, kind: Scenario, metadata: {name: ` + name + `}, spec: {summary: A pod waits.,
		lab: {kind: {workers: 1, versions: {kueue: v0.19.0}}}, when: [{cause: true, restartKubelet: {node: worker-1}}],
		symptom: {when: size(pods) > 0, for: 5s}, healthy: size(pods) == 0, ` + keys + `}}`
	doc, err := scenario.Parse([]byte(text), name)
	if err != nil {
		t.Fatal(err)
	}
	return Describe(doc)
}

func namesOf(entries []Entry) string {
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return strings.Join(names, " ")
}

func TestEveryBuiltinHasASourceAndCanBeFound(t *testing.T) {
	entries := builtins(t)
	for _, entry := range entries {
		if len(entry.Sources) == 0 || len(entry.Tags) == 0 {
			t.Errorf("%s needs both `sources` and `tags`", entry.Name)
		}
		for _, message := range entry.Messages {
			found := Search(entries, "E0504 09:10:11 pod/mine-7: "+strings.ToUpper(message)+" (retrying)", nil)
			if !slices.ContainsFunc(found, func(e Entry) bool { return e.Name == entry.Name }) {
				t.Errorf("%q does not find %s", message, entry.Name)
			}
		}
	}
}

func TestEveryAffectsHasBothSidesForTheNightly(t *testing.T) {
	for _, entry := range builtins(t) {
		if entry.Document.Spec.Unaffected() {
			t.Errorf("%s: under lab.kind.versions, name a release that has the bug", entry.Name)
		}
		if len(entry.Affects) > 0 && entry.WithoutBug == nil {
			t.Errorf("%s: bound the range by a release that lacks the bug, as `< v1.2.3` or `> v1.2.3` does", entry.Name)
		}
	}
}

func TestTheDefaultReleaseIsPreferredForTheLabWithoutTheBug(t *testing.T) {
	for affects, want := range map[string]versions.Set{
		"< v0.19.1":             versions.Default(),
		">= v0.17.0, < v99.0.0": versions.Set{"kueue": "v99.0.0"}.Over(versions.Default()),
		">= v0.17.0":            nil,
	} {
		got := describe(t, "a", `affects: {kueue: "`+affects+`"}`).WithoutBug
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", affects, got, want)
		}
	}
}

func TestComponentsComeFromTheLabStepsTagsAndAffects(t *testing.T) {
	entry := describe(t, "a", `tags: [etcd, storage], affects: {kueue: "< v0.19.1"}`)
	if want := []string{"kubernetes", "kueue", "kubelet", "etcd"}; !slices.Equal(entry.Components, want) {
		t.Errorf("got %q, want %q", entry.Components, want)
	}
}

func TestTheScenarioThatIsAboutACauseProvesItUnlessAnotherIsQuoted(t *testing.T) {
	const taint, crash = "{id: pod-unschedulable, cause: taint}", "{id: pod-cannot-start, cause: crash-loop}"
	proofs := ProofsOf([]Entry{
		describe(t, "aside", "messages: [were unschedulable], findings: ["+crash+", "+taint+"]"),
		describe(t, "about", "findings: ["+taint+", {id: pod-failed}], allow: [{id: mount-dead, cause: stale-mount, reason: why not}]"),
	})
	if len(proofs) != 3 {
		t.Errorf("what is only allowed, or has no cause, proves nothing: %+v", proofs)
	}
	for quoted, want := range map[string]string{"2 node(s) had untolerated taint": "about", "2 node(s) were unschedulable": "aside"} {
		best, _ := proofs.Best(reports.Finding{ID: "pod-unschedulable", Cause: "taint", Evidence: []reports.Evidence{{Text: quoted}}})
		if best.Scenario != want {
			t.Errorf("%q gives %q, want %s", quoted, best.Scenario, want)
		}
	}
}

func TestSearchPutsTheBestMatchFirst(t *testing.T) {
	entries := []Entry{
		describe(t, "told", "story: The disk is full and the database space runs out."),
		describe(t, "shown", `messages: ["mvcc: database space exceeded", "claim ... not found"]`),
		describe(t, "found", "findings: [{id: pod-failed, cause: evicted}]"),
	}
	for text, want := range map[string]string{
		"Error from server: etcdserver: mvcc: database\n  space exceeded": "shown",
		"database space":                     "shown told",
		"node-3 says the disk is full again": "told",
		`claim "data-7" not found`:           "shown",
		"nothing of the kind":                "",
		"...":                                "",
	} {
		if got := namesOf(Search(entries, text, nil)); got != want {
			t.Errorf("%q finds %q, want %q", text, got, want)
		}
	}
	evicted := []reports.Finding{{ID: "pod-failed", Cause: "evicted"}}
	if got := namesOf(Search(entries, "database space", evicted)); got != "found shown told" {
		t.Errorf("with a finding, it finds %q", got)
	}
}
