package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

type invariantCases struct {
	Cluster json.RawMessage
	Cases   map[Name][]struct {
		Expect string
		Change json.RawMessage
	}
}

type testCluster struct {
	Lab struct {
		Edited                 time.Time
		SinceStep, SinceChange metav1.Duration
		Disturbed              bool
		Disturbances           int
	}
	Controllers []condition.Controller
	Facts       nodefacts.Facts
	Objects     map[string]*unstructured.Unstructured
}

// sure is for the reading of the cases, which cannot go wrong unless their file does.
func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func appendTyped[T any](list *[]*T, object *unstructured.Unstructured) {
	var typed T
	sure(0, json.Unmarshal(sure(object.MarshalJSON()), &typed))
	*list = append(*list, &typed)
}

func inputFor(invariant Invariant, text []byte) condition.Input {
	var c testCluster
	sure(0, json.Unmarshal(text, &c))
	set := &evidence.Set{Facts: map[string]nodefacts.Facts{"n1": c.Facts}}
	in := condition.Input{Objects: evidence.Objects{}, Controllers: func() []condition.Controller { return c.Controllers }}
	in.Lab = &condition.Lab{Edited: map[string]time.Time{"Node": c.Lab.Edited}, Disturbed: c.Lab.Disturbed, Disturbances: c.Lab.Disturbances,
		SinceStep: c.Lab.SinceStep.Duration, SinceChange: c.Lab.SinceChange.Duration}
	// Only the kinds that an arm would watch for this invariant.
	for _, expr := range invariant.Expressions() {
		for _, kind := range expr.AllKinds() {
			in.Objects[kind] = nil
			in.Lab.Edited[kind.Kind] = c.Lab.Edited
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Objects)) {
		object := c.Objects[name]
		switch object.GetKind() {
		case "Pod":
			appendTyped(&set.Pods, object)
		case "Job":
			appendTyped(&set.Jobs, object)
		case "JobSet":
			appendTyped(&set.JobSets, object)
		case "Workload":
			appendTyped(&set.Workloads, object)
		case "Node":
			appendTyped(&set.Nodes, object)
		}
		for kind := range in.Objects {
			if kind.Kind == object.GetKind() {
				in.Objects[kind] = append(in.Objects[kind], object)
			}
		}
	}
	in.State = condition.View(set, time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC))
	return in
}

func TestBuiltInInvariants(t *testing.T) {
	var file invariantCases
	sure(0, yaml.Unmarshal(sure(os.ReadFile("testdata/invariants.yaml")), &file))
	for _, invariant := range BuiltInInvariants() {
		untested := append(invariant.Exceptions(), "holds", "breaks")
		for i, c := range file.Cases[invariant.Name] {
			untested = slices.DeleteFunc(untested, func(name string) bool { return name == c.Expect })
			t.Run(fmt.Sprintf("%s/%d-%s", invariant.Name, i+1, c.Expect), func(t *testing.T) {
				changed := []byte(file.Cluster)
				if c.Change != nil {
					changed = sure(jsonpatch.MergePatch(file.Cluster, c.Change))
				}
				checkCase(t, invariant, inputFor(invariant, file.Cluster), inputFor(invariant, changed), c.Expect)
			})
		}
		if len(untested) > 0 {
			t.Errorf("%s has no case for: %v", invariant.Name, untested)
		}
	}
}

func checkCase(t *testing.T, invariant Invariant, before, after condition.Input, expect string) {
	var baseline Baseline
	if invariant.Unchanged != nil {
		baseline = sure(invariant.Baseline(before))
	}
	judge := func(invariant Invariant) Judgement {
		judgement, err := invariant.Judge(after, baseline)
		if err != nil {
			t.Fatal(err)
		}
		return judgement
	}
	got := judge(invariant)
	if got.Holds() == (expect == "breaks") || strings.Contains(got.Explain(), "could not be evaluated") {
		t.Fatalf("checked %d, excepted %v: %s", got.Checked, got.Excepted, got.Explain())
	}
	if expect == "holds" || expect == "breaks" {
		if got.Checked == 0 {
			t.Errorf("nothing was checked; excepted %v", got.Excepted)
		}
		return
	}
	stricter := invariant
	stricter.Except = maps.Clone(invariant.Except)
	delete(stricter.Except, expect)
	if got.Excepted[expect] == 0 || judge(stricter).Holds() {
		t.Errorf("the case does not need its exception; excepted %v", got.Excepted)
	}
}
