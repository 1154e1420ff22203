package condition

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture() (*Env, Input) {
	now := time.Now()
	ready := corev1.PodStatus{Phase: corev1.PodRunning, QOSClass: "BestEffort", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	state := View(&evidence.Set{
		Pods: []*corev1.Pod{
			{ObjectMeta: metav1.ObjectMeta{Name: "old", UID: "1", DeletionTimestamp: &metav1.Time{Time: now.Add(-20 * time.Second)}}, Status: ready},
			{ObjectMeta: metav1.ObjectMeta{Name: "busy", UID: "2"}, Status: ready},
			{ObjectMeta: metav1.ObjectMeta{Name: "quiet", UID: "3"}, Status: ready},
		},
		Logs: []evidence.Log{{PodUID: "1", LastLine: now}, {PodUID: "2", LastLine: now}, {PodUID: "3", LastLine: now.Add(-time.Minute)}},
	}, now)
	env := must(must(NewEnv(map[string]Value{"n": Number(2)}, "8.8.10")).WithState([]string{"count", "unset"}))
	env = must(env.Let("working", must(env.Compile("pods.filter(p, p.working)"))))
	return env, Input{State: state, Remembered: map[string]Value{"count": Number(3)}}
}

func TestHolds(t *testing.T) {
	env, input := fixture()
	for source, want := range map[string]bool{
		`working.map(p, p.name) == ["busy"]`:                              true,
		`pods.exists(p, p.overdueFor >= duration("20s"))`:                 true,
		`pods.exists(p, p.overdueFor > duration("20s"))`:                  false,
		`labVersion.olderThan("8.8.9") || !labVersion.olderThan("23.9")`:  false,
		`pods.exists(p, p.deleting && p.ready)`:                           false,
		`size(pods) == remembered.count && params.n == 2`:                 true,
		`pods.all(p, p.object().status.qosClass == "BestEffort")`:         true,
		`pods.exists(p, "app" in p.labels) || jobs.exists(j, j.failed>0)`: false,
	} {
		if got, err := must(env.CompileTest(source)).Holds(input); got != want || err != nil {
			t.Errorf("%s: got %t, %v", source, got, err)
		}
	}
}

func TestWhatCannotBeEvaluatedIsNotFalse(t *testing.T) {
	env, input := fixture()
	for _, source := range []string{"jobsets[0].restarts > 0", "remembered.unset == 1", "pods[0].object().status.phase"} {
		if _, err := must(env.CompileTest(source)).Holds(input); err == nil {
			t.Errorf("%s gave no error", source)
		}
	}
}

func TestExplainShowsTheValuesOfThePartsThatFail(t *testing.T) {
	env, input := fixture()
	for source, want := range map[string]string{
		"size(pods) == 3 && size(working) == params.n": "size(working) was 1; params.n was 2",
		`pods.all(p, p.ready)`:                         "pods.filter(p, !(p.ready)) was [old (Running, overdue by 20s)]",
		"jobsets[0].restarts > 0":                      "it could not be evaluated",
	} {
		if got := must(env.CompileTest(source)).Explain(input); !strings.HasPrefix(got, want) {
			t.Errorf("%s:\ngot  %s\nwant %s", source, got, want)
		}
	}
}
