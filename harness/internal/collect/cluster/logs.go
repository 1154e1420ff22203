package cluster

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/wedge/wedge/harness/internal/collect"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

const (
	mostLogs   = 200
	logsAtOnce = 8
	logTime    = 10 * time.Second
)

var (
	devicePluginName = regexp.MustCompile(`nvidia.*device-plugin`)
	agentName        = regexp.MustCompile(`thorium|agent`)
)

// IsDevicePlugin tells whether a pod has the owner and the name of NVIDIA's device plugin.
func IsDevicePlugin(pod *corev1.Pod) bool {
	return evidence.Owner(pod).Kind == "DaemonSet" && devicePluginName.MatchString(pod.Name)
}

func lacksGPUs(node *corev1.Node) bool {
	return node != nil && evidence.GPUsIn(node.Status.Allocatable) < evidence.GPUsIn(node.Status.Capacity)
}

// worthReading lists the pods whose logs a detector could use, the most telling first.
func worthReading(in detect.Input) []*corev1.Pod {
	var troubled, workers []*corev1.Pod
	newestAgent := map[string]*corev1.Pod{}
	interrupted := map[string]bool{}
	for _, set := range in.JobSets {
		interrupted[set.Namespace+"/"+set.Name] = set.Status.Restarts > 0 || set.Status.TerminalState == string(jobset.JobSetFailed)
	}
	for _, pod := range in.Pods {
		newest := newestAgent[pod.Spec.NodeName]
		switch {
		case pod.Spec.NodeName == "" || len(pod.Spec.Containers) == 0:
		case evidence.Overdue(pod, in.Now) >= in.Overdue, IsDevicePlugin(pod) && lacksGPUs(in.Node(pod.Spec.NodeName)):
			troubled = append(troubled, pod)
		case interrupted[pod.Namespace+"/"+pod.Labels[jobset.JobSetNameKey]] && (evidence.CompletionIndex(pod) <= 0 || evidence.PodEnded(pod)):
			workers = append(workers, pod)
		case pod.Status.Phase == corev1.PodSucceeded && agentName.MatchString(pod.Name+strings.Join(pod.Spec.Containers[0].Command, " ")):
			if newest == nil || pod.CreationTimestamp.After(newest.CreationTimestamp.Time) {
				newestAgent[pod.Spec.NodeName] = pod
			}
		}
	}
	return slices.Concat(troubled, workers, slices.Collect(maps.Values(newestAgent)))
}

func (c *Cluster) readLogs(ctx context.Context, in detect.Input) {
	pods := worthReading(in)
	if len(pods) > mostLogs {
		c.unseen(fmt.Sprintf("the logs of %d more pods", len(pods)-mostLogs), "too many; narrow it down with --namespace")
		pods = pods[:mostLogs]
	}
	logs := make([]evidence.Log, len(pods))
	failures := make([]error, len(pods))
	var readers errgroup.Group
	readers.SetLimit(logsAtOnce)
	for i, pod := range pods {
		readers.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, logTime)
			defer cancel()
			logs[i], failures[i] = collect.ReadLog(ctx, c.API, pod, collect.LinesKept)
			return nil
		})
	}
	_ = readers.Wait() // each has its own entry in failures
	for i, err := range failures {
		switch {
		case err == nil:
			in.Logs = append(in.Logs, logs[i])
		case apierrors.IsForbidden(err):
			c.unseen("pods' logs", "not allowed to get pods/log")
		case !apierrors.IsNotFound(err) && !apierrors.IsBadRequest(err): // the pod has gone, or has not started
			c.unseen("the log of "+detect.Subject("pod", pods[i]), err.Error())
		}
	}
}
