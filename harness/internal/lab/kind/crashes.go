package kind

import (
	"bufio"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

const (
	crashesEvery = time.Second
	longestLine  = 1 << 20
	// A panic's trace is at the end of the log of the container that it ended.
	traceLines = 300
	// controller-runtime writes this when it recovers from one, with the trace on the same line.
	recoveredPanic = "Observed a panic"
)

var armName = regexp.MustCompile(`team-[a-z2-7]{6}`)

// A crashLog follows the lab's controllers, from the first time that a condition asks for them.
type crashLog struct {
	mu     sync.Mutex
	cancel context.CancelFunc
	names  []string
	// followed and ended are sets of containers' ids.
	followed, ended map[string]bool
	crashes         []crash
}

// A crash is a container's end, a panic, or both.
type crash struct {
	controller string
	at         time.Time
	ended      bool
	exitCode   int
	panic      string
	// arm is set if the panic's line names one.
	arm string
}

// controllers leaves out a panic that names only other arms.
func (s *Sandbox) controllers() (all []condition.Controller) {
	log := &s.cluster.crashes
	log.mu.Lock()
	defer log.mu.Unlock()
	if log.cancel == nil {
		log.start(s.cluster, s.started)
	}
	for _, name := range log.names {
		controller := condition.Controller{Name: name}
		for _, c := range log.crashes {
			if c.controller != name || c.at.Before(s.started) || c.arm != "" && c.arm != s.id {
				continue
			}
			if c.ended {
				controller.ExitCodes = append(controller.ExitCodes, c.exitCode)
			}
			if c.panic != "" && !slices.Contains(controller.Panics, c.panic) {
				controller.Panics = append(controller.Panics, c.panic)
			}
		}
		all = append(all, controller)
	}
	return all
}

func (c *crashLog) start(l *Lab, since time.Time) {
	var ctx context.Context
	ctx, c.cancel = context.WithCancel(context.Background())
	c.followed = map[string]bool{}
	c.ended = map[string]bool{}
	go func() {
		for tick := time.Tick(crashesEvery); ctx.Err() == nil; <-tick {
			pods, _ := l.controllerPods(ctx) // the collector reports an API server that is away
			for _, pod := range pods {
				c.look(ctx, l, &pod, since)
			}
		}
	}()
}

func (c *crashLog) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancel != nil {
		c.cancel()
	}
}

func (c *crashLog) look(ctx context.Context, l *Lab, pod *corev1.Pod, since time.Time) {
	owner := evidence.Owner(pod)
	if owner.Kind != "ReplicaSet" {
		return
	}
	deployment := strings.TrimSuffix(owner.Name, "-"+pod.Labels["pod-template-hash"])
	name := strings.TrimSuffix(deployment, "-controller-manager")
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.names, name) {
		c.names = append(c.names, name)
	}
	for _, status := range pod.Status.ContainerStatuses {
		if end := status.LastTerminationState.Terminated; end != nil && !c.ended[end.ContainerID] {
			c.ended[end.ContainerID] = true
			go c.readEnd(ctx, l, pod, status.Name, crash{controller: name, at: end.FinishedAt.Time, ended: true, exitCode: int(end.ExitCode)})
		}
		if status.State.Running != nil && !c.followed[status.ContainerID] {
			c.followed[status.ContainerID] = true
			options := &corev1.PodLogOptions{Container: status.Name, Follow: true, Timestamps: true, SinceTime: new(metav1.NewTime(since))}
			go c.follow(ctx, l, name, pod, status.ContainerID, options)
		}
	}
}

func (c *crashLog) follow(ctx context.Context, l *Lab, name string, pod *corev1.Pod, containerID string, options *corev1.PodLogOptions) {
	// A stream also ends with the API server, and the next look opens it again.
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.followed, containerID)
	}()
	stream, err := l.Kube.Core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err != nil {
		return
	}
	defer stream.Close()
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		stamp, line, _ := strings.Cut(lines.Text(), " ")
		if strings.Contains(line, recoveredPanic) {
			at, _ := time.Parse(time.RFC3339Nano, stamp) // kubelet wrote it
			c.add(crash{controller: name, at: at, panic: describePanic(line), arm: armName.FindString(line)})
		}
	}
}

func (c *crashLog) readEnd(ctx context.Context, l *Lab, pod *corev1.Pod, container string, end crash) {
	options := &corev1.PodLogOptions{Container: container, Previous: true, TailLines: new(int64(traceLines))}
	text, _ := l.Kube.Core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx) // the exit code is enough
	if at := fatalPanic.FindIndex(text); at != nil {
		end.panic = describePanic(string(text[at[0]:]))
	}
	c.add(end)
}

var (
	fatalPanic   = regexp.MustCompile(`(?m)^(panic|fatal error): `)
	panicMessage = regexp.MustCompile(`(?:^panic: |^fatal error: |"panic":")([^"\n]*?)(?: \[recovered[^\]]*\])?(?:"|\n|$)`)
	stackFrame   = regexp.MustCompile(`(?m)^([\w.-]+\.\w+/\S+)\([^()]*\)$`)
)

// describePanic gives the same words each time that a bug strikes: its message, and the first function that is not a library's handling of it.
func describePanic(trace string) string {
	trace = strings.ReplaceAll(trace, `\n`, "\n")
	description := "a panic"
	if message := panicMessage.FindStringSubmatch(trace); message != nil {
		description = message[1]
	}
	for _, frame := range stackFrame.FindAllStringSubmatch(trace, -1) {
		if !strings.HasPrefix(frame[1], "k8s.io/") && !strings.Contains(frame[1], "/controller-runtime/") {
			return description + ", in " + path.Base(frame[1])
		}
	}
	return description
}

func (c *crashLog) add(found crash) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.crashes, found) {
		c.crashes = append(c.crashes, found)
	}
}
