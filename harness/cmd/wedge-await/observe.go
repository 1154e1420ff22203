package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect/condor"
	"github.com/wedge/wedge/harness/internal/collect/slurm"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
	"github.com/wedge/wedge/harness/internal/util/command"
)

// An observer asks the scheduler's own commands. shared is a folder in which each worker keeps its kernel's facts and its daemons' logs.
type observer struct {
	scheduler, namespace, shared string
	// gone has every pod that this process has seen.
	gone map[string]*corev1.Pod
}

func ask(args ...string) (string, error) { return command.New(args...).Run(context.Background()) }

func (o observer) kubectl(args ...string) (string, error) {
	return ask(append([]string{"kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", "--request-timeout", "20s", "--namespace", o.namespace}, args...)...)
}

func (o observer) look() (*evidence.Set, error) {
	ev := &evidence.Set{Facts: map[string]nodefacts.Facts{}}
	entries, err := os.ReadDir(o.shared)
	for _, entry := range entries {
		path := filepath.Join(o.shared, entry.Name())
		switch host, what, _ := strings.Cut(entry.Name(), "."); {
		case what == "json":
			var facts nodefacts.Facts
			err = errors.Join(err, readJSON(path, &facts))
			ev.Facts[host] = facts
		case strings.HasSuffix(what, ".log"):
			text, unread := os.ReadFile(path)
			err = errors.Join(err, unread)
			ev.DaemonLogs = append(ev.DaemonLogs, evidence.DaemonLog{Host: host, Daemon: strings.TrimSuffix(what, ".log"), Lines: strings.Split(string(text), "\n")})
		}
	}
	read := map[string]func(*evidence.Set) error{"slurm": readSlurm, "condor": readCondor, "kind": o.readKubernetes}[o.scheduler]
	if read == nil {
		return nil, errors.New("set SCHEDULER to kind, slurm or condor")
	}
	return ev, errors.Join(err, read(ev))
}

func readSlurm(ev *evidence.Set) error {
	nodes, nodesErr := ask(slurm.NodesCommand...)
	queue, queueErr := ask(slurm.JobsCommand...)
	jobs, err := slurm.ParseJobs(queue)
	ev.Slurm = &evidence.Slurm{Nodes: slurm.ParseNodes(nodes), Jobs: jobs}
	return errors.Join(nodesErr, queueErr, err)
}

func readCondor(ev *evidence.Set) error {
	queue, err := ask(condor.JobsCommand...)
	ev.CondorJobs = condor.ParseJobs(queue)
	return err
}

func collect[T any](into *[]*T) func(json.RawMessage) error {
	return func(item json.RawMessage) error {
		*into = append(*into, new(T))
		return json.Unmarshal(item, (*into)[len(*into)-1])
	}
}

func (o observer) readKubernetes(ev *evidence.Set) error {
	text, err := o.kubectl("get", "pods,jobs,jobsets,workloads,events,nodes", "--sort-by", ".metadata.creationTimestamp", "--output", "json")
	var list struct{ Items []json.RawMessage }
	if err := cmp.Or(err, json.Unmarshal([]byte(text), &list)); err != nil {
		return err
	}
	kinds := map[string]func(json.RawMessage) error{"Pod": collect(&ev.Pods), "Job": collect(&ev.Jobs), "JobSet": collect(&ev.JobSets),
		"Workload": collect(&ev.Workloads), "Event": collect(&ev.Events), "Node": collect(&ev.Nodes)}
	for _, item := range list.Items {
		var object struct{ Kind string }
		if json.Unmarshal(item, &object) == nil && kinds[object.Kind] != nil {
			err = errors.Join(err, kinds[object.Kind](item))
		}
	}
	ev.Nodes = slices.DeleteFunc(ev.Nodes, func(n *corev1.Node) bool { return strings.HasSuffix(n.Name, "-control-plane") })
	for _, pod := range ev.Pods {
		o.gone[string(pod.UID)] = pod
		ev.Logs = append(ev.Logs, o.logsOf(pod)...)
	}
	for uid, pod := range o.gone {
		if ev.Pod(uid) == nil {
			ev.GonePods = append(ev.GonePods, pod)
		}
	}
	return err
}

func (o observer) logsOf(pod *corev1.Pod) []evidence.Log {
	if pod.Status.Phase == corev1.PodPending {
		return nil
	}
	// A pod that is going, or whose node is down, has no log to give.
	text, _ := o.kubectl("logs", pod.Name, "--all-containers", "--timestamps", "--tail", "200", "--request-timeout", "3s")
	log := evidence.Log{Namespace: pod.Namespace, Pod: pod.Name, PodUID: string(pod.UID)}
	for line := range strings.Lines(text) {
		stamp, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil {
			log.Lines = append(log.Lines, rest)
			log.LastLine = slices.MaxFunc([]time.Time{at, log.LastLine}, time.Time.Compare)
		} else if strings.HasPrefix(line, "unable to retrieve container logs") {
			log.Refusal = line
		}
	}
	return []evidence.Log{log}
}
