package collect

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"iter"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect/kube"
	"github.com/wedge/wedge/harness/internal/evidence"
)

const (
	// LinesKept is how much of a log's end the evidence has.
	LinesKept   = 200
	longestKept = 4096
	// Kubelet sends this refusal as if it were the log.
	refusalPrefix = "unable to retrieve container logs for "
)

// A logLine is as the API gives it when asked for time stamps.
type logLine struct {
	at          time.Time
	stamp, text string
}

// linesOf leaves out kubelet's own remarks, which have no time stamp.
func linesOf(log io.Reader) iter.Seq[logLine] {
	return func(yield func(logLine) bool) {
		reader := bufio.NewReader(log)
		for {
			raw, readErr := reader.ReadString('\n')
			stamp, text, _ := strings.Cut(strings.TrimSuffix(raw, "\n"), " ")
			at, stampErr := time.Parse(time.RFC3339Nano, stamp)
			if stampErr == nil && !yield(logLine{at, stamp, text}) {
				return
			}
			if readErr != nil {
				return
			}
		}
	}
}

func emptyLog(pod *corev1.Pod, container string) evidence.Log {
	return evidence.Log{Namespace: pod.Namespace, Pod: pod.Name, PodUID: string(pod.UID), Container: container}
}

// keep adds a line to the evidence, and drops the oldest beyond LinesKept.
func keep(log *evidence.Log, line logLine) {
	text := strings.TrimRight(line.text, " \r")
	text = strings.Clone(text[:min(len(text), longestKept)])
	log.Lines = append(log.Lines[max(0, len(log.Lines)-LinesKept+1):], text)
	log.LastLine = line.at
}

// ReadLog returns the last lines of a pod's first container, or kubelet's refusal.
func ReadLog(ctx context.Context, api *kube.Client, pod *corev1.Pod, lines int64) (evidence.Log, error) {
	log := emptyLog(pod, pod.Spec.Containers[0].Name)
	options := &corev1.PodLogOptions{Container: log.Container, TailLines: &lines, Timestamps: true}
	text, err := api.Core.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
	if bytes.HasPrefix(text, []byte(refusalPrefix)) {
		log.Refusal = string(bytes.TrimSpace(text))
		return log, nil
	}
	for line := range linesOf(bytes.NewReader(text)) {
		keep(&log, line)
	}
	return log, err
}
