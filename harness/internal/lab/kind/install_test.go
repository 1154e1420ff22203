package kind

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

func TestEachComponentsProbeIsAValidObject(t *testing.T) {
	for _, c := range versions.Components() {
		objects, err := kube.Parse([]byte(c.Accepts))
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range objects {
			typed, err := kube.Scheme.New(object.GroupVersionKind())
			if runtime.IsNotRegisteredError(err) {
				continue // Wedge has no types of this component
			}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
	}
}

// oneDeployment is an API that has nothing else.
type oneDeployment struct {
	client.Client
	deployment appsv1.Deployment
}

func (o oneDeployment) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	o.deployment.APIVersion = "apps/v1"
	o.deployment.Kind = "Deployment"
	text, err := json.Marshal(o.deployment)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func TestWhenADeploymentIsReady(t *testing.T) {
	available := []appsv1.DeploymentCondition{{Type: "Progressing", Status: "False"}, {Type: "Available", Status: "True"}}
	unavailable := []appsv1.DeploymentCondition{{Type: "Available", Status: "False", Message: "no replicas"}}
	for _, test := range []struct {
		status               appsv1.DeploymentStatus
		rolledOut, condition string
	}{
		{appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}, "has not seen", "no condition Available"},
		{appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1, Conditions: available}, "has 2", "<nil>"},
		{appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1, Conditions: unavailable}, "0 available", "is False: no replicas"},
		{appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1, Conditions: available}, "<nil>", "<nil>"},
	} {
		api := oneDeployment{deployment: appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: test.status}}
		l := &Lab{Kube: &kube.Client{Client: api}}
		rolledOut := fmt.Sprint(l.checkRolledOut(t.Context(), "Deployment", client.ObjectKey{}))
		condition := fmt.Sprint(l.checkCondition(t.Context(), &unstructured.Unstructured{}, "Available"))
		if !strings.Contains(rolledOut, test.rolledOut) || !strings.Contains(condition, test.condition) {
			t.Errorf("%+v: %s; %s", test.status, rolledOut, condition)
		}
	}
}
