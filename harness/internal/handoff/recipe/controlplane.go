package recipe

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const (
	controlPlane = "kind-control-plane"
	awaitAPI     = "until kubectl get --raw /readyz >/dev/null; do sleep 1; done"
	// A Deployment can be available before its webhook answers. A dry run calls Kueue's, and makes nothing.
	awaitWebhooks = "until kubectl create job probe --image none --dry-run=server >/dev/null; do sleep 1; done"
	// It leaves the pod's sandbox alive, as a crash does.
	killContainers = `crictl stop --timeout 0 $(crictl ps --quiet --label io.kubernetes.pod.uid="$0")`
)

var generatedEnding = regexp.MustCompile(`(?:-[b-df-hj-np-tv-xz24-9]{6,10})?-[b-df-hj-np-tv-xz24-9]{5}$`)

// referToForeignPod finds a pod of another namespace by the start of its name, since the history does not have its labels.
func referToForeignPod(name string) reference {
	owner := generatedEnding.ReplaceAllString(name, "")
	inNamespace := `kubectl -n "$namespace"`
	lookup := fmt.Sprintf("namespace=$(kubectl get pods -A | grep -m1 %s | cut -d' ' -f1)\n", quote(" "+owner))
	lookup += fmt.Sprintf("pod=$(%s get pods -o name | grep -m1 %s)\n", inNamespace, quote("/"+owner))
	return reference{phrase: "the pod of " + owner, lookup: lookup, kubectl: inNamespace, word: `"$pod"`}
}

// endsByItself is true of a fault whose end the recipe waits for. A pause as well could outlast what the next step must meet.
func endsByItself(recorded *history.Fault) bool {
	return recorded.Verb == "killController" || recorded.Verb == "restartController"
}

func (w *writer) controllerFault(recorded *history.Fault, podName string) Step {
	pod := referToForeignPod(podName)
	deployment := generatedEnding.ReplaceAllString(podName, "")
	if !w.kueueElects || !strings.HasPrefix(deployment, "kueue-") {
		w.noteChange("The recorded run had no leader election, so a new controller began its work sooner than it does here.")
	}
	step := Step{Sentence: describeFault(recorded, pod.phrase)}
	switch {
	case recorded.Verb == "freezeController" && recorded.Ended:
		step.Script = onNodeOf(pod, "kill -CONT "+podProcesses)
	case recorded.Verb == "freezeController":
		step.Script = onNodeOf(pod, "kill -STOP "+podProcesses)
	case recorded.Ended:
		step.Sentence = "Wait until " + deployment + " is back."
		step.Script = fmt.Sprintf("%s wait deployment %s --for condition=Available --timeout 5m\n%s", pod.kubectl, quote(deployment), awaitWebhooks)
	case recorded.Verb == "killController":
		step.Script = onNodeOf(pod, killContainers)
	case recorded.Verb == "restartController":
		step.Script = pod.lookup + pod.kubectl + " delete " + pod.word
	}
	return step
}

// faultedControllers names the pods and services outside the arm that its faults reached.
func (w *writer) faultedControllers() (targets string) {
	for _, e := range w.recording.Entries {
		if e.Fault != nil && e.Fault.Node == controlPlane {
			targets += e.Fault.Target + "\n"
		}
	}
	return targets
}

// needs tells whether the steps use Kueue or JobSet.
func (w *writer) needs(project string) bool {
	return strings.Contains(w.manifests, project+".x-k8s.io") || strings.Contains(w.faultedControllers(), "/"+project+"-")
}

func electsLeader(patch []byte) bool {
	var config struct {
		LeaderElection struct {
			LeaderElect bool `json:"leaderElect"`
		} `json:"leaderElection"`
	}
	return json.Unmarshal(patch, &config) == nil && config.LeaderElection.LeaderElect
}

func (w *writer) configureKueue(settings *fault.ConfigureKueue) Step {
	const (
		inKueues   = "kubectl -n kueue-system"
		deployment = "deployment kueue-controller-manager"
	)
	w.manifests += "config.kueue.x-k8s.io\n"
	var lines []string
	if settings.Config != nil {
		w.kueueElects = electsLeader(settings.Config.JSON)
		lines = append(lines,
			inKueues+` get configmap kueue-manager-config -o jsonpath='{.data.controller_manager_config\.yaml}' |`,
			"  kubectl patch --local -f - --type merge -o yaml -p "+quote(string(settings.Config.JSON))+" |",
			"  "+inKueues+" create configmap kueue-manager-config --from-file controller_manager_config.yaml=/dev/stdin --dry-run=client -o yaml |",
			"  kubectl replace -f -")
	}
	var gates []string
	for name, enabled := range settings.FeatureGates {
		gates = append(gates, fmt.Sprintf("%s=%t", name, enabled))
	}
	slices.Sort(gates)
	if gates == nil {
		lines = append(lines, inKueues+" rollout restart "+deployment)
	} else {
		patch := fmt.Sprintf(`[{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":%q}]`, "--feature-gates="+strings.Join(gates, ","))
		lines = append(lines, inKueues+" patch "+deployment+" --type json -p "+quote(patch))
	}
	lines = append(lines, inKueues+" rollout status "+deployment, awaitWebhooks)
	return Step{Sentence: "Restart Kueue with these settings.", Script: strings.Join(lines, "\n")}
}
