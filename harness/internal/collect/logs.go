package collect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/util/timescale"
)

const probeTime = 3 * time.Second

// A containerLog belongs to one run of one container.
type containerLog struct {
	evidence.Log
	pod         *corev1.Pod
	containerID string
}

// followLogs starts to save each container's output as soon as it has any,
// because kubelet removes it when the pod is deleted. The caller holds the lock.
func (c *Collector) followLogs(ctx context.Context, pod *corev1.Pod) {
	for _, status := range evidence.Statuses(pod) {
		if status.ContainerID == "" || status.State.Waiting != nil || c.logs[status.ContainerID] != nil {
			continue
		}
		log := &containerLog{Log: emptyLog(pod, status.Name), pod: pod, containerID: status.ContainerID}
		c.logs[status.ContainerID] = log
		c.workers.Go(func() {
			if err := c.follow(ctx, log); err != nil {
				c.fail(fmt.Errorf("saving the log of %s: %w", pod.Name, err))
			}
		})
	}
}

// LogName is that of the file for one run of a container.
func LogName(container, containerID string) string {
	_, id, _ := strings.Cut(containerID, "://")
	return fmt.Sprintf("%s-%.8s.log", container, id)
}

func (c *Collector) follow(ctx context.Context, log *containerLog) error {
	path := filepath.Join(c.scope.LogDir, log.Pod, LogName(log.Container, log.containerID))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	// A stream also ends when kubelet restarts, so it is opened again for as long as the container runs.
	for tick := time.Tick(retryEvery); ctx.Err() == nil && err == nil; {
		running := c.stillRuns(log)
		stream, openErr := c.kube.Core.CoreV1().Pods(log.Namespace).
			GetLogs(log.Pod, &corev1.PodLogOptions{Container: log.Container, Follow: true, Timestamps: true}).Stream(ctx)
		if openErr == nil {
			err = c.copyLines(log, stream, file)
			_ = stream.Close()
		}
		select {
		case <-ctx.Done():
		case <-tick:
		}
		if !running || c.replaced(log) {
			break
		}
	}
	return errors.Join(err, file.Close())
}

func (c *Collector) status(log *containerLog) (status corev1.ContainerStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if pod := c.pods[log.pod.UID]; pod != nil {
		for _, s := range evidence.Statuses(pod) {
			if s.ContainerID == log.containerID {
				status = s
			}
		}
	}
	return status
}

func (c *Collector) stillRuns(log *containerLog) bool { return c.status(log).State.Running != nil }

// replaced tells whether the name would now bring another container's log, or none.
func (c *Collector) replaced(log *containerLog) bool { return c.status(log).ContainerID == "" }

// copyLines saves the lines that are new. It returns only errors of writing.
func (c *Collector) copyLines(log *containerLog, stream io.Reader, file io.Writer) error {
	saved := log.LastLine
	for line := range linesOf(stream) {
		if !line.at.After(saved) {
			continue
		}
		if _, err := fmt.Fprintln(file, line.stamp, line.text); err != nil {
			return err
		}
		c.mu.Lock()
		keep(&log.Log, line)
		c.mu.Unlock()
	}
	return nil
}

// probeLogs asks for the logs of overdue pods, as an operator would.
func (c *Collector) probeLogs(ctx context.Context) {
	c.mu.Lock()
	pods := slices.DeleteFunc(slices.Collect(maps.Values(c.pods)), func(pod *corev1.Pod) bool {
		_, refused := c.refusals[pod.UID]
		return refused || evidence.Overdue(pod, time.Now()) == 0
	})
	c.mu.Unlock()
	for _, pod := range pods {
		bounded, cancel := context.WithTimeout(ctx, timescale.Of(probeTime))
		log, _ := ReadLog(bounded, c.kube, pod, 1) // only a refusal is of interest
		cancel()
		if log.Refusal != "" {
			c.mu.Lock()
			c.refusals[pod.UID] = log
			c.mu.Unlock()
		}
	}
}

func (c *Collector) logSnapshot() (logs []evidence.Log) {
	for _, id := range slices.Sorted(maps.Keys(c.logs)) {
		log := c.logs[id].Log
		log.Lines = slices.Clip(log.Lines)
		if refused := c.refusals[c.logs[id].pod.UID]; refused.Container == log.Container {
			log.Refusal = refused.Refusal
		}
		logs = append(logs, log)
	}
	return logs
}
