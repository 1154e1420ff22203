package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const logsTime = 15 * time.Second

// saveLogs leaves out what cannot be read: a node may be down, and no verdict rests on these.
func (s *Sandbox) saveLogs(ctx context.Context, dir string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, timescale.Of(logsTime))
	defer cancel()
	since := fmt.Sprintf("--since=@%d", s.started.Unix())
	for _, node := range s.workers {
		journal, unread := node.Exec("journalctl", "--unit", "kubelet", "--no-pager", "--output", "short-iso", since).Run(ctx)
		if unread == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "kubelet-"+node.Name()+".log"), []byte(journal+"\n"), 0o644))
		}
	}
	if s.logDir == "" {
		return err
	}
	return errors.Join(err, s.saveControllerLogs(ctx), s.saveKueueConfiguration(ctx))
}

// controllerPods lists those of Kueue, JobSet, the scheduler and what the scenario has installed.
func (l *Lab) controllerPods(ctx context.Context) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := l.Kube.List(ctx, &pods, client.MatchingFields{"spec.nodeName": l.ControlPlane()})
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		isScheduler := pod.Labels["component"] == "kube-scheduler"
		isKubernetes := pod.Labels["tier"] == "control-plane" || pod.Namespace == metav1.NamespaceSystem && pod.Labels["k8s-app"] != ""
		return isKubernetes && !isScheduler
	}), err
}

// saveControllerLogs keeps their lines since the arm began. Those about arms that run beside it are among them.
func (s *Sandbox) saveControllerLogs(ctx context.Context) (err error) {
	pods, _ := s.cluster.controllerPods(ctx)
	for _, pod := range pods {
		for _, status := range pod.Status.ContainerStatuses {
			err = errors.Join(err, s.saveLog(ctx, &pod, status.Name, status.ContainerID, false))
			if last := status.LastTerminationState.Terminated; last != nil && last.FinishedAt.After(s.started) {
				err = errors.Join(err, s.saveLog(ctx, &pod, status.Name, last.ContainerID, true))
			}
		}
	}
	return err
}

func (s *Sandbox) saveLog(ctx context.Context, pod *corev1.Pod, container, containerID string, previous bool) error {
	options := &corev1.PodLogOptions{Container: container, Previous: previous, Timestamps: true, SinceTime: new(metav1.NewTime(s.started))}
	text, unread := s.API().Core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
	if unread == nil {
		return save(filepath.Join(s.logDir, pod.Namespace, pod.Name, collect.LogName(container, containerID)), text)
	}
	return nil
}

// saveKueueConfiguration keeps the settings with which Kueue runs now, with its arguments in a comment.
func (s *Sandbox) saveKueueConfiguration(ctx context.Context) error {
	component, _ := versions.ComponentNamed("kueue")
	var configuration corev1.ConfigMap
	var deployment appsv1.Deployment
	unread := errors.Join(
		s.API().Get(ctx, client.ObjectKey{Namespace: component.Namespace, Name: "kueue-manager-config"}, &configuration),
		s.API().Get(ctx, client.ObjectKey{Namespace: component.Namespace, Name: component.Deployment}, &deployment))
	text, malformed := yaml.JSONToYAML([]byte(configuration.Data[configKey]))
	if unread == nil && malformed == nil {
		arguments := strings.Join(deployment.Spec.Template.Spec.Containers[0].Args, " ")
		return save(filepath.Join(s.logDir, "kueue-configuration.yaml"), fmt.Appendf(nil, "# Arguments: %s\n%s", arguments, text))
	}
	return nil
}

func save(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
