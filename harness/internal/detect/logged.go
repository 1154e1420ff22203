package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// A signedLine is a message, and the signature that it matches.
type signedLine struct {
	evidence.Message
	*signature
	subject string
	// named is set if the evidence says which node, pod or job it is about.
	named  bool
	values map[string]string
}

// messagesOf gives the lines of logs, and what events and statuses say in the same words. Pods' events are read with their pods.
func messagesOf(set *evidence.Set) []evidence.Message {
	messages := slices.Clone(set.Messages)
	add := func(node, source, text string) {
		if s := classify(logLine, text); s != nil && s.About == "node" && s.ID != nodeNotReadyID {
			messages = append(messages, evidence.Message{Remark: evidence.Remark{Node: node, Source: source, Text: text}})
		}
	}
	for _, event := range set.Events {
		if event.InvolvedObject.Kind == "Node" {
			add(event.InvolvedObject.Name, "event "+event.Reason, event.Message)
		}
	}
	for _, node := range set.Nodes {
		for _, c := range node.Status.Conditions {
			if c.Status == corev1.ConditionTrue {
				add(node.Name, "node/"+node.Name, c.Message)
			}
		}
	}
	messages = append(messages, driverMessages(set)...)
	if set.Slurm == nil {
		return messages
	}
	for _, job := range set.Slurm.Jobs {
		if job.Failed() {
			remark := evidence.Remark{Source: "squeue", Text: fmt.Sprintf("JobId=%d JobState=%s", job.ID, job.State)}
			messages = append(messages, evidence.Message{Remark: remark, Job: fmt.Sprint(job.ID)})
		}
	}
	return messages
}

// driverMessages finds the NVIDIA driver's errors in what is said of the pods that it keeps from running.
func driverMessages(set *evidence.Set) (messages []evidence.Message) {
	add := func(pod *corev1.Pod, source, text string) {
		if pod != nil && signatureOf(gpuDriverBrokenID, text) != nil {
			messages = append(messages, evidence.Message{Remark: evidence.Remark{Node: pod.Spec.NodeName, Source: source, Text: text}})
		}
	}
	failing := map[types.UID]*corev1.Pod{}
	for _, pod := range set.Pods {
		if evidence.PodReady(pod) {
			continue
		}
		failing[pod.UID] = pod
		for _, status := range evidence.Statuses(pod) {
			add(pod, Subject("pod", pod), waitingReason(status))
			if end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); end != nil {
				add(pod, Subject("pod", pod), end.Message)
			}
		}
	}
	for _, event := range set.Events {
		add(failing[event.InvolvedObject.UID], "event "+event.Reason, event.Message)
	}
	return messages
}

// signLines leaves out the troubles that a later line takes back, and puts the rest in the order of their signatures.
func signLines(messages []evidence.Message) (lines []signedLine) {
	recovered := map[string]bool{}
	for _, message := range slices.Backward(messages) {
		s := classify(logLine, message.Text)
		if s == nil {
			continue
		}
		line := sign(message, s)
		topic := line.subject + " " + s.ID + " " + line.values["key"]
		if s.Recovery {
			recovered[topic] = true
			// A task that was blocked before its server came back names no server.
			recovered[line.subject+" "+s.ID+" "] = true
		}
		if !recovered[topic] {
			lines = append(lines, line)
		}
	}
	slices.Reverse(lines)
	slices.SortStableFunc(lines, func(a, b signedLine) int {
		return slices.Index(signatures, a.signature) - slices.Index(signatures, b.signature)
	})
	return lines
}

func sign(message evidence.Message, s *signature) signedLine {
	line := signedLine{Message: message, signature: s, values: s.groups(message.Text)}
	isJob := strings.HasSuffix(s.About, "-job")
	if isJob {
		line.Node = "" // the prompt shows where the command ran, and not where the job did
	}
	line.Node = cmp.Or(line.values["node"], line.Node)
	line.values["node"] = nodeName(line.Node)
	line.values["namespace"] = cmp.Or(message.Namespace, evidence.SomeNamespace)
	line.values["pod"] = cmp.Or(message.Pod, evidence.SomePod)
	line.values["job"] = cmp.Or(message.Job, evidence.SomeJob)
	switch {
	case isJob:
		line.subject = strings.ReplaceAll(s.About, "-", "") + "/" + line.values["job"]
		line.named = message.Job != ""
	case s.About == "etcd", s.About == "slurmctld":
		line.subject = "daemon/" + s.About
		line.Node = "" // that is only where the error was seen
	case s.About == "queue":
		line.subject = "queue/" + cmp.Or(line.values["key"], "QUEUE")
	case s.About == "pod", s.About != "node" && message.Pod != "":
		line.subject = "pod/" + line.values["namespace"] + "/" + line.values["pod"]
		line.named = message.Pod != ""
		line.values["where"] = "of " + line.values["pod"]
	default:
		line.subject = "node/" + cmp.Or(line.Node, evidence.SomeNode)
		line.named = line.Node != ""
		line.values["where"] = "on " + line.values["node"]
	}
	return line
}

func (l signedLine) finding() Finding {
	f := Finding{
		Cause:      cmp.Or(l.Cause, Unknown),
		Confidence: confirmedIf(l.Confirmed),
		Subject:    l.subject,
		Summary:    fillIn(l.Summary, l.values),
		Evidence:   []reports.Evidence{quote(l.Message.Source, l.Text)},
		Next:       fillIn(l.Next, l.values),
	}
	if l.About == "node" || l.About == "mount" {
		f.Next = onNode(l.Node, f.Next)
	}
	setDetail(&f, "node", l.Node)
	return f
}

// withLogged adds to a detector's findings those that lines alone show: one for each subject and cause, and one for each job.
func (in Input) withLogged(id string, findings []Finding) []Finding {
	keyOf := func(subject, cause string) string {
		if strings.HasPrefix(subject, "node/") {
			return subject + " " + cause
		}
		return subject
	}
	places := map[string]int{}
	for i, f := range findings {
		places[keyOf(f.Subject, f.Cause)] = i
	}
	// A line that names no subject is probably about one that another line names, so those go first.
	for _, named := range []bool{true, false} {
		for _, line := range in.lines {
			if line.ID != id || line.named != named || in.shownWell(line) {
				continue
			}
			f := line.finding()
			i, reported := places[keyOf(f.Subject, f.Cause)]
			if reported && len(findings[i].Evidence) < mostQuotes {
				findings[i].Evidence = append(findings[i].Evidence, f.Evidence...)
			} else if !reported && !line.repeats(findings) && !line.repeats(in.found) {
				places[keyOf(f.Subject, f.Cause)] = len(findings)
				findings = append(findings, f)
			}
		}
	}
	return findings
}

// repeats tells whether one of the findings already says what the line does.
func (l signedLine) repeats(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool {
		node := nodeOf(f)
		switch {
		case strings.HasSuffix(l.About, "-job"):
			return !l.named && strings.Contains(f.Subject, "job/") && (f.Cause == l.Cause || !l.Confirmed)
		case l.ID == nodeNotReadyID && l.Cause == "":
			return f.ID == "" && f.Subject == l.subject // this detector's own findings have no id yet
		case f.Cause != l.Cause:
			return false
		case l.named && strings.HasPrefix(l.subject, "pod/"):
			return f.Subject == l.subject
		case l.About == "node" && strings.HasPrefix(f.Subject, "node/"):
			return false // an unknown node may be another one
		}
		return !l.named || node == "" || node == l.Node
	})
}

// shownWell tells whether the evidence has the pod or node itself, in a state that the line does not fit.
func (in Input) shownWell(line signedLine) bool {
	switch {
	case line.ID == nodeNotReadyID:
		return in.nodes[line.Node] != nil
	case line.ID == podCannotStartID && line.named:
		return slices.ContainsFunc(in.Pods, func(pod *corev1.Pod) bool { return pod.Name == line.Pod && pod.Status.Phase != "" })
	}
	return false
}

func onlyLogged(id string) func(Input) []Finding {
	return func(in Input) []Finding { return in.withLogged(id, nil) }
}

const gpuDriverBrokenID = "gpu-driver-broken"

var gpuDriverBroken = Detector{
	ID:      gpuDriverBrokenID,
	Summary: "nvidia-smi, NVML, the container toolkit or the kernel says that the NVIDIA driver does not work.",
	Causes: []Cause{
		{"version-mismatch", "The loaded kernel module is not of the libraries' version, as after an upgrade with no reboot, or is too old for the program's CUDA."},
		{"not-loaded", "The kernel module is not loaded."},
		{"init-failed", "The driver or NVML could not be initialised, for another reason."},
	},
	detect: func(in Input) []Finding {
		findings := in.withLogged(gpuDriverBrokenID, nil)
		better := slices.Concat(findings, in.found)
		// A GPU that is off the bus keeps the driver from loading, and any trouble of the driver makes an initialisation fail.
		return slices.DeleteFunc(findings, func(f Finding) bool {
			return f.Cause != "version-mismatch" && slices.ContainsFunc(better, func(other Finding) bool {
				saysMore := other.Cause == "fallen-off-bus" || f.Cause == "init-failed" && (other.Cause == "not-loaded" || other.Cause == "version-mismatch")
				return saysMore && nodeOf(other) == nodeOf(f)
			})
		})
	},
}

var nodeStorageHung = Detector{
	ID:      "node-storage-hung",
	Summary: "A node's kernel logged that storage does not answer, and has not logged its recovery.",
	Causes: []Cause{
		{"nfs-not-responding", "An NFS server does not answer."},
		{"lustre-connection-lost", "A Lustre client has lost its connection to a target."},
		{"blocked-task", "A task has been in D state for minutes."},
	},
	detect: onlyLogged("node-storage-hung"),
}

var slurmJobFailed = Detector{
	ID:      "slurm-job-failed",
	Summary: "A Slurm job has failed. One that was cancelled, or reached its time limit, is no finding.",
	Causes: []Cause{
		{"node-fail", "One of its nodes failed."},
		{"out-of-memory", "It used more memory than it asked for."},
		{"prolog", "A Prolog failed."},
		{"launch-failed", "Slurmd could not launch it."},
		{"application-error", "Its program exited with an error. Only files show this."},
	},
	detect: onlyLogged("slurm-job-failed"),
}

var condorJobHeld = Detector{
	ID:      "condor-job-held",
	Summary: "HTCondor has put a job on hold. A hold that its user asked for is no finding.",
	Causes: []Cause{
		{"out-of-memory", "It used more memory than it asked for."},
		{"file-transfer", "One of its files could not be opened or transferred."},
		{"cannot-execute", "Its program or container could not be started."},
		{"policy", "A policy expression or a limit put it on hold."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, f := range in.withLogged("condor-job-held", nil) {
			var said strings.Builder
			for _, seen := range f.Evidence {
				said.WriteString(seen.Text + "\n")
			}
			reason := classify(holdReason, said.String())
			if reason != nil && reason.ID == harmless {
				continue
			}
			if reason != nil {
				f.Cause = reason.Cause
				f.Confidence = reports.Confirmed
				f.Summary += ": " + reason.Summary
			}
			findings = append(findings, f)
		}
		return findings
	},
}
