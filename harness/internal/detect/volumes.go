package detect

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

var volumeMountFailed = Detector{
	ID:      "volume-mount-failed",
	Summary: "A pod has waited for `pending` because a volume cannot be mounted. Silent once the pod has started.",
	Causes: []Cause{
		{"missing-configmap", "A ConfigMap does not exist."},
		{"missing-secret", "A Secret does not exist."},
		{"missing-key", "A ConfigMap or Secret lacks a key that the volume lists."},
		{"missing-claim", "A PersistentVolumeClaim does not exist."},
		{"missing-driver", "The node has no such CSI driver."},
	},
	detect: func(in Input) (findings []Finding) {
		for _, pod := range in.Pods {
			if in.waitingToStart(pod) {
				if f, ok := in.volumeProblem(pod); ok {
					if in.OnlyMentioned(pod) || in.Now.Sub(pod.CreationTimestamp.Time) < in.Pending {
						f.Confidence = reports.Likely
					}
					findings = append(findings, f)
				}
			}
		}
		return findings
	},
}

// In each pattern, the group is the name of what is missing.
var volumeSignatures = []struct {
	cause, kind string
	pattern     *regexp.Regexp
}{
	{"missing-configmap", "configmap", regexp.MustCompile(`configmaps? "([^"]+)" not found`)},
	{"missing-secret", "secret", regexp.MustCompile(`secrets? "([^"]+)" not found`)},
	{"missing-key", "key", regexp.MustCompile(`references non-existent (?:config|secret) key: ([^\s"]+)`)},
	{"missing-claim", "persistentvolumeclaim", regexp.MustCompile(`persistentvolumeclaims? "([^"]+)" not found`)},
	{"missing-driver", "csidriver", regexp.MustCompile(`driver name (\S+) not found in the list of registered CSI drivers`)},
}

var volumeInMessage = regexp.MustCompile(`for volume "([^"]+)"`)

func (in Input) waitingToStart(pod *corev1.Pod) bool {
	// Kubelet makes the sandbox once every volume is mounted.
	mounted := evidence.PodCondition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue
	// Whoever pastes a waiting pod has waited long enough.
	waited := in.Excerpt != nil || in.Now.Sub(pod.CreationTimestamp.Time) >= in.Pending
	return pod.Status.Phase == corev1.PodPending && !mounted && pod.DeletionTimestamp == nil && waited
}

func (in Input) volumeProblem(pod *corev1.Pod) (Finding, bool) {
	// A missing claim stops the scheduler, so kubelet never sees the pod.
	quotes := []reports.Evidence{quote("condition PodScheduled", evidence.PodCondition(pod, corev1.PodScheduled).Message)}
	failures := in.eventsOf(pod, "FailedMount", "FailedAttachVolume")
	slices.SortStableFunc(failures, func(a, b *corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) })
	for _, event := range failures {
		quotes = append(quotes, quoteEvent(event))
	}
	for _, q := range quotes {
		for _, signature := range volumeSignatures {
			match := signature.pattern.FindStringSubmatch(q.Text)
			if match == nil {
				continue
			}
			object := signature.kind + "/" + match[1]
			what := fmt.Sprintf("%s %q does not exist", signature.kind, match[1])
			details := map[string]string{}
			if signature.kind == "key" {
				object = sourceOfVolume(pod, q.Text)
				what = fmt.Sprintf("%s has no key %q", object, match[1])
				details["key"] = match[1]
			}
			details["object"] = object
			return Finding{Cause: signature.cause, Confidence: reports.Confirmed, Subject: Subject("pod", pod), Details: details,
				Summary: pod.Name + " cannot start: " + what, Evidence: []reports.Evidence{q},
				Next: fmt.Sprintf("kubectl -n %s describe %s", pod.Namespace, object)}, true
		}
	}
	if i := slices.IndexFunc(failures, in.persistent); i >= 0 && in.Excerpt != nil {
		return Finding{Cause: Unknown, Confidence: reports.Likely, Subject: Subject("pod", pod), Summary: pod.Name + " cannot start: kubelet cannot mount a volume",
			Evidence: quotes[i+1 : i+2], Next: onNode(pod.Spec.NodeName, "journalctl -u kubelet | grep MountVolume")}, true
	}
	return Finding{}, false
}

// persistent passes over the one or two failures that come while kubelet fills its caches.
func (in Input) persistent(failure *corev1.Event) bool {
	if signatureOf(mountDeadID, failure.Message) != nil {
		return false // mount-dead says more
	}
	first := failure.FirstTimestamp.Time
	lasting := failure.Count > 2 || !first.IsZero() && in.lasted(first, in.Pending) && !strings.Contains(failure.Message, "failed to sync")
	return lasting && !strings.Contains(failure.Message, "not registered") || gaveUpMounting.MatchString(failure.Message)
}

// Kubelet says this after it has waited two minutes.
var gaveUpMounting = regexp.MustCompile(`Unable to (?:attach or )?mount`)

func sourceOfVolume(pod *corev1.Pod, message string) string {
	match := volumeInMessage.FindStringSubmatch(message)
	for _, volume := range pod.Spec.Volumes {
		switch {
		case match == nil || volume.Name != match[1]:
		case volume.ConfigMap != nil:
			return "configmap/" + volume.ConfigMap.Name
		case volume.Secret != nil:
			return "secret/" + volume.Secret.SecretName
		}
	}
	return "pod/" + pod.Name
}
