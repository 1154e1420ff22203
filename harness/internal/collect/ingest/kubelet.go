package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/wedge/wedge/harness/internal/evidence"
)

// Kubelet names a pod in many ways, in its old messages and its structured ones.
var (
	podUID = regexp.MustCompile(`podName:([\w-]+)|pod "[^"]+" \(UID: "([^"]+)"\)|podUID"?[=:]"?([\w-]+)|/kubelet/pods/([\w-]+)|[oO]rphaned pod "([^"]+)"|` +
		`"[\w.-]+_[\w-]+\(([\w-]+)\)"|"KillPodSandbox" for "([\w-]+)"`)
	podByPath   = regexp.MustCompile(`\bpods?=\[?"?([\w-]+)/([\w.-]+)|"pod":\{"name":"([\w.-]+)","namespace":"([\w-]+)"|"([\w.-]+)_([\w-]+)\([\w-]+\)"`)
	podByName   = regexp.MustCompile(`\bpod "([^"]+)" \(UID:`)
	volumeName  = regexp.MustCompile(`for volume "([^"]+)"`)
	innerVolume = regexp.MustCompile(`OuterVolumeSpecName: "([^"]+)"`)
	longBackoff = regexp.MustCompile(`durationBeforeRetry \d+m\d`)
	noNodeFits  = regexp.MustCompile(`\d+/\d+ nodes are available: .*|No nodes are available that match.*`)
	admission   = regexp.MustCompile(`(?:Allocate|Update plugin resources) failed due to .*?(?:which is unexpected|$)`)
)

// anyOf matches several times faster than a pattern does.
type anyOf []string

func (phrases anyOf) in(text string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

var (
	tearingDown  = anyOf{"UnmountVolume.TearDown failed", "error cleaning subPath mounts", `rphaned pod "`, "nmounter.TearDownAt", "NodeUnpublishVolume"}
	brokenMount  = anyOf{"ransport endpoint is not connected", "tale NFS file handle", "tale file handle"}
	mountFailure = anyOf{"MountVolume.SetUp failed", "MountVolume.MountDevice failed", "MountVolume.WaitForAttach failed", "MountVolume.NewMounter",
		"Unable to attach or mount volumes", "Unable to mount volumes"}
	killFailure = anyOf{`failed to "KillContainer"`, `failed to "KillPodSandbox"`, `"Kill container failed"`, `"Container termination failed with gracePeriod"`}
	mounted     = anyOf{"MountVolume.SetUp succeeded"}
	unmounted   = anyOf{"UnmountVolume.TearDown succeeded", "Volume detached for volume"}
	podIsGone   = anyOf{"SyncLoop REMOVE", "SyncLoop (REMOVE", "fully terminated and removed", "Cleaned up orphaned pod volumes"}
)

func podIn(message string) ref {
	pod := ref{kind: "Pod", uid: types.UID(group(podUID, message))}
	if m := podByPath.FindStringSubmatch(message); m != nil {
		pod.namespace = cmp.Or(m[1], m[4], m[6])
		pod.name = cmp.Or(m[2], m[3], m[5])
	} else if name := group(podByName, message); name != string(pod.uid) {
		pod.name = name
	}
	return pod
}

// learnPodName does without patterns, since most lines of kubelet's log come here.
func (f *file) learnPodName(message string) {
	value := func(key string) string {
		_, rest, _ := strings.Cut(message, key)
		value, _, _ := strings.Cut(rest, `"`)
		return value
	}
	uid := types.UID(value(` podUID="`))
	if _, known := f.podNames[uid]; uid == "" || known || usable(uid) == "" {
		return
	}
	if namespace, name, ok := strings.Cut(strings.Clone(value(` pod="`)), "/"); ok {
		f.podNames[types.UID(strings.Clone(string(uid)))] = types.NamespacedName{Namespace: namespace, Name: name}
	}
}

// readKubelet makes of a line the event that kubelet sends with it, or would.
func (f *file) readKubelet(r record) bool {
	n := note{message: r.message, node: r.host, count: 1, time: r.time, at: r.at}
	n.topic = cmp.Or(group(innerVolume, r.message), group(volumeName, r.message), "-")
	switch broken := brokenMount.in(r.message); {
	case mounted.in(r.message), unmounted.in(r.message):
		f.forget(podIn(r.message), n.topic, unmounted.in(r.message))
		return true
	case podIsGone.in(r.message):
		n.reason, n.topic = removed, "-"
	case mountFailure.in(r.message):
		n.reason = "FailedMount"
	case broken && tearingDown.in(r.message):
		n.reason = evidence.TeardownFailed
	// Kubelet also meets a dead mount when it measures or sets up a volume, so this shows no deletion.
	case broken && strings.Contains(r.message, "/kubelet/pods/"):
		n.reason = evidence.MountFailing
	// Kubelet often needs a second try.
	case tearingDown.in(r.message) && longBackoff.MatchString(r.message):
		n.reason = evidence.TeardownFailed
	case killFailure.in(r.message):
		n.reason = "FailedKillPod"
	case strings.Contains(r.message, " failed due to ") && admission.MatchString(r.message):
		n.reason = admissionError
		n.message = admission.FindString(r.message)
	case tearingDown.in(r.message):
		return true
	case noNodeFits.MatchString(r.message):
		n.message = noNodeFits.FindString(r.message)
		n.node = ""
		n.reason = "FailedScheduling"
	default:
		return false
	}
	n.about = podIn(r.message)
	if n.about == (ref{kind: "Pod"}) {
		if f.subject.kind != "Pod" {
			f.subject = ref{kind: "Pod", unnamed: f.next()}
		}
		n.about = f.subject
	}
	if r.program == "" && !r.known {
		n.node = ""
	}
	f.addNote(n)
	return true
}

// removed is the reason of a note that kubelet is done with a pod.
const removed = "Removed"

// forget takes back the failure that a success has followed.
func (f *file) forget(pod ref, volume string, tornDown bool) {
	for _, about := range []ref{pod, {kind: "Pod", uid: pod.uid}, {kind: "Pod", uid: pod.uid, name: pod.name}} {
		delete(f.notes, noteKey{about, "FailedMount", volume})
		delete(f.notes, noteKey{about, "FailedMount", "-"})
		delete(f.notes, noteKey{about, evidence.MountFailing, volume})
		delete(f.notes, noteKey{about, evidence.MountFailing, "-"})
		if tornDown {
			delete(f.notes, noteKey{about, evidence.TeardownFailed, volume})
		}
	}
}
