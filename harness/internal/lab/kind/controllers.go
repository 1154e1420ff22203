package kind

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const (
	configKey        = "controller_manager_config.yaml"
	noLeaderElection = `{"leaderElection": {"leaderElect": false}}`
)

// A controller is installed from its authors' manifests, with only what a small lab needs changed.
type controller struct {
	manifests []byte
	image     string
	settings  lab.KueueSettings
	quiet     bool
}

func (l *Lab) controller(component string, settings lab.KueueSettings) controller {
	return controller{l.manifests[component], l.Images.Components[component].Name, settings, l.quietKueue && component == "kueue"}
}

// installComponents does not wait for their pods, which get a network only later.
func (l *Lab) installComponents(ctx context.Context) error {
	for _, c := range l.Versions.Components() {
		objects, err := l.controller(c.Name, lab.KueueSettings{}).objects()
		if err == nil {
			err = l.install(ctx, objects, c.Namespace)
		}
		if err != nil {
			return fmt.Errorf("installing %s: %w", c.Title, err)
		}
	}
	return nil
}

// put applies the controller's objects of these kinds.
func (l *Lab) put(ctx context.Context, c controller, kinds ...string) error {
	objects, err := c.objects()
	for _, object := range objects {
		if err == nil && slices.Contains(kinds, object.GetKind()) {
			err = l.Kube.Put(ctx, object)
		}
	}
	return err
}

func (c controller) objects() (objects []*unstructured.Unstructured, err error) {
	parsed, err := kube.Parse(c.manifests)
	if err != nil {
		return nil, err
	}
	for _, object := range parsed {
		switch object.GetKind() {
		case "APIService":
			continue // Kueue's visibility API: while it is down, no namespace can be deleted
		case crdKind:
			err = dropDescriptions(object)
		case "ConfigMap":
			err = edit(object, c.configure)
		case "Deployment":
			err = edit(object, c.shrink)
		case "DaemonSet":
			err = edit(object, func(d *appsv1.DaemonSet) error { c.useImage(&d.Spec.Template.Spec); return nil })
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

var description = regexp.MustCompile(`"description":"(?:[^"\\]|\\.)*"`)

// dropDescriptions takes away most of a CRD's size, and so of the time to install it. Only `kubectl explain` reads them.
func dropDescriptions(crd *unstructured.Unstructured) error {
	text, err := crd.MarshalJSON()
	if err != nil {
		return err
	}
	return crd.UnmarshalJSON(description.ReplaceAll(text, []byte(`"description":""`)))
}

func edit[T any](object *unstructured.Unstructured, change func(*T) error) (err error) {
	var typed T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
		return err
	}
	if err := change(&typed); err != nil {
		return err
	}
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	return err
}

func (c controller) configure(m *corev1.ConfigMap) error {
	if _, isConfig := m.Data[configKey]; !isConfig {
		return nil
	}
	config, err := yaml.YAMLToJSON([]byte(m.Data[configKey]))
	for _, patch := range [][]byte{[]byte(noLeaderElection), c.settings.Config} {
		if err == nil && patch != nil {
			config, err = jsonpatch.MergePatch(config, patch)
		}
	}
	m.Data[configKey] = string(config)
	return err
}

func (c controller) useImage(pod *corev1.PodSpec) {
	pod.Containers[0].Image, pod.Containers[0].ImagePullPolicy = c.image, corev1.PullNever
}

func (c controller) shrink(d *appsv1.Deployment) error {
	pod := &d.Spec.Template.Spec
	c.useImage(pod)
	manager := &pod.Containers[0]
	manager.Resources = corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}}
	manager.LivenessProbe = nil // a busy host must not restart it
	if probe := manager.ReadinessProbe; probe != nil {
		probe.InitialDelaySeconds = 0
		probe.PeriodSeconds = 1
		probe.TimeoutSeconds = int32(5 * timescale.Factor())
		probe.FailureThreshold = 60
	}
	if c.quiet {
		manager.Args = append(manager.Args, "--zap-log-level=info")
	}
	var gates []string
	for _, name := range slices.Sorted(maps.Keys(c.settings.FeatureGates)) {
		gates = append(gates, fmt.Sprintf("%s=%t", name, c.settings.FeatureGates[name]))
	}
	if len(gates) > 0 {
		manager.Args = append(manager.Args, "--feature-gates="+strings.Join(gates, ","))
	}
	// New settings make a new pod, and with no leader election two must never overlap.
	d.Spec.Template.Annotations = map[string]string{"settings": string(c.settings.Config)}
	d.Spec.Replicas = new(int32(1))
	d.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}
	return json.Unmarshal([]byte("{"+onControlPlane+"}"), pod)
}

// configureKueue does nothing if Kueue runs with these settings already.
func (l *Lab) configureKueue(ctx context.Context, settings lab.KueueSettings) error {
	if err := l.put(ctx, l.controller("kueue", settings), "ConfigMap", "Deployment"); err != nil {
		return err
	}
	return l.awaitControllers(ctx)
}
