package scenario

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

const withOptionalParts = `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: optional}
spec:
  summary: One arm uses gcsfuse.
  lab: {kind: {workers: 1, components: [lws]}}
  params: {real: false}
  when:
    - {cause: true, pause: 1s}
    - sequence:
        - {if: params.real, apply: "builtin:workloads/bucket-server.yaml"}
        - {if: params.real, patch: {object: pod/a, merge: {spec: {containers: [{image: $(images.gcsfuse)}]}}}}
  healthy: size(pods) == 1
  then:
    - measure: {pods left: size(pods)}
  variants:
    - {name: real, onRequest: true, params: {real: true}}
`

func parseOptional(replacements ...string) (*Document, error) {
	return Parse([]byte(strings.NewReplacer(replacements...).Replace(withOptionalParts)), "optional.yaml")
}

func TestAnArmNeedsOnlyTheImagesOfItsOwnSteps(t *testing.T) {
	doc, err := parseOptional()
	must(t, err)
	must(t, doc.Set(map[string]string{"gcsfuse": "v3.10.0"}))
	if got := doc.Arms[1].Images(); got != nil {
		t.Errorf("the fault arm needs %v", got)
	}
	if got := fmt.Sprint(doc.Arms[2].Images()); got != "[{fakegcs v1.56.1} {gcsfuse v3.10.0}]" {
		t.Errorf("the variant needs %s", got)
	}
	cluster := versions.Set{"lws": "v0.10.0"}.Over(versions.Default())
	if got := doc.Spec.Lab.Kind.Versions.OfCluster(); !maps.Equal(got, cluster) {
		t.Errorf("the cluster has %v", got)
	}

	bound, err := doc.Bind(2, Bindings{ID: "a", Nodes: []string{"n"}, Version: "v1.34.3", Images: map[string]string{"fakegcs": "built:1"}})
	must(t, err)
	if pod := string(bound.When[1].Inner()[0].Args.(*Apply).Objects[0].JSON); !strings.Contains(pod, `"image":"built:1"`) {
		t.Errorf("the lab's image is not in %s", pod)
	}
}

func TestAffectsKnowsOptionalParts(t *testing.T) {
	for affects, unaffected := range map[string]bool{
		`{lws: "<= v0.10.0"}`: false, `{lws: "< v0.10.0"}`: true, `{gcsfuse: ">= v3.0.0"}`: false, `{gcsfuse: "< v3.0.0"}`: true,
	} {
		doc, err := parseOptional("  params: {real: false}", "  params: {real: false}\n  affects: "+affects)
		must(t, err)
		if doc.Spec.Unaffected() != unaffected {
			t.Errorf("%s: unaffected is %t", affects, !unaffected)
		}
	}
}

func TestMistakesWithOptionalParts(t *testing.T) {
	for _, c := range []struct{ old, new, problem string }{
		{"[lws]", "[lsw]", `"lws"`},
		{"components: [lws]", "versions: {lws: v0.9.0}", "add lws to lab.kind.components"},
		{", components: [lws]}}", "}}\n  affects: {lws: v0.9.0}", "add lws to lab.kind.components"},
		{"components: [lws]", "versions: {pytorch: v2.7.0}", "Debian 13, which has only v2.6.0"},
		{"images.gcsfuse", "images.gcsfus", `"images.gcsfuse"`},
		{"left: size(pods)", "left: pods", "is not a number"},
	} {
		_, err := parseOptional(c.old, c.new)
		if err == nil || !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s: %v", c.new, err)
		}
	}

	doc, err := parseOptional(", components: [lws]", "")
	must(t, err)
	if err := doc.Set(map[string]string{"lws": "v0.9.0"}); err == nil || !strings.Contains(err.Error(), "has no LeaderWorkerSet") {
		t.Errorf("--set of a component that the lab lacks: %v", err)
	}
}

func TestAParameterMayHaveTheNameOfAnOptionalPart(t *testing.T) {
	doc, err := parseOptional("{real: false}", "{real: false, pytorch: old}")
	must(t, err)
	must(t, doc.Set(map[string]string{"pytorch": "new"}))
	if got := doc.Params()["pytorch"]; got != "new" {
		t.Errorf("got %q", got)
	}
}

func TestAVariantsOwnSetUpIsNoOtherArms(t *testing.T) {
	doc, err := parseOptional("params: {real: true}}", `given: [{apply: "builtin:workloads/torch-jobset.yaml"}]}`)
	must(t, err)
	if got := fmt.Sprint(doc.Arms[1].Images(), doc.Arms[2].Images()); got != "[] [{pytorch v2.6.0}]" {
		t.Errorf("the fault arm and the variant need %s", got)
	}
}
