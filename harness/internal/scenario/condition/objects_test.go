package condition

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wedge/wedge/harness/internal/evidence"
)

func queueUsing(name, used string, pending int64) *unstructured.Unstructured {
	queue := &unstructured.Unstructured{}
	queue.SetKind("ClusterQueue")
	queue.SetName(name)
	_ = unstructured.SetNestedField(queue.Object, used, "status", "used")
	_ = unstructured.SetNestedField(queue.Object, pending, "status", "pendingWorkloads")
	return queue
}

func stateEnv(t *testing.T) *Env {
	t.Helper()
	base, err := NewEnv(nil, "")
	if err != nil {
		t.Fatal(err)
	}
	env, err := base.WithState(nil)
	if err != nil {
		t.Fatal(err)
	}
	return env
}

func TestObjectsOfAnyKindCanBeSummedAndCompared(t *testing.T) {
	input := Input{State: &State{}, Objects: evidence.Objects{
		{Kind: "ClusterQueue"}:                     {queueUsing("a", "500m", 1), queueUsing("b", "2Gi", 2)},
		{APIVersion: "apps/v1", Kind: "DaemonSet"}: {},
	}}
	for source, want := range map[string]string{
		`objects("ClusterQueue").map(q, q.status.pendingWorkloads).sum()`:                      "3",
		`objects("apps/v1", "DaemonSet").map(d, d.status.numberReady).sum()`:                   "0",
		`objects("ClusterQueue").filter(q, quantity(q.status.used).isLessThan(quantity("1")))`: "[ClusterQueue/a]",
		`objects("ClusterQueue").map(q, q.?spec.cohortName.orValue("none"))`:                   `["none", "none"]`,
		`size(objects("apps/v1", "DaemonSet"))`:                                                "0",
	} {
		expr, err := stateEnv(t).Compile(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		value, err := expr.Value(input)
		if err != nil || Show(value) != want {
			t.Errorf("%s gave %v, %v; want %s", source, value, err, want)
		}
		if len(expr.Kinds()) != 1 || expr.Constant() {
			t.Errorf("%s asks for %v, and is constant: %t", source, expr.Kinds(), expr.Constant())
		}
	}
}

func TestABreachNamesTheObjectsThatCausedIt(t *testing.T) {
	expr, err := stateEnv(t).CompileTest(`objects("ClusterQueue").all(q, q.status.pendingWorkloads < 2)`)
	if err != nil {
		t.Fatal(err)
	}
	seen := expr.Explain(Input{Objects: evidence.Objects{{Kind: "ClusterQueue"}: {queueUsing("a", "1", 1), queueUsing("b", "1", 2)}}})
	if !strings.HasSuffix(seen, "was [ClusterQueue/b]") {
		t.Errorf("it says: %s", seen)
	}
}

func TestAKindMustBeSpeltOut(t *testing.T) {
	for source, want := range map[string]string{
		`objects("clusterqueues")`:      "such as ClusterQueue",
		`objects("Cluster" + "Queue")`:  "with the names in quotes",
		`objects()`:                     "with the names in quotes",
		`objects("apps", "Deployment")`: "such as apps/v1",
	} {
		if _, err := stateEnv(t).Compile(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", source, err, want)
		}
	}
}
