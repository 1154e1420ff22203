package recipe

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/lab"
	"github.com/wedge/wedge/harness/internal/util/command"
	"github.com/wedge/wedge/harness/internal/verdict/history"
)

const kubectl = "kubectl -n " + Namespace

func quote(word string) string { return command.Quote([]string{word}) }

// hereDocument ends with a word that the text lacks.
func hereDocument(program, text string) string {
	end := "EOF"
	for strings.Contains(text, end) {
		end += "_"
	}
	return fmt.Sprintf("%s <<'%s'\n%s\n%s", program, end, strings.TrimRight(text, "\n"), end)
}

// kubectlIn takes a call's namespace, which is empty for a cluster-wide object.
func kubectlIn(namespace string) string { return "kubectl -n " + quote(cmp.Or(namespace, Namespace)) }

// apply starts another command where the namespace changes, and after a CRD, which must be established before it is used.
func (w *writer) apply(calls []*history.Call) Step {
	var step Step
	var names, commands, documents []string
	for i, call := range calls {
		names = append(names, "the "+call.Kind+" "+call.Name)
		text := w.manifest(call.Body)
		w.manifests += text
		step.Missing = step.Missing || usesWedge(text)
		documents = append(documents, text)
		isCRD := call.Kind == "CustomResourceDefinition"
		if isCRD || i+1 == len(calls) || kubectlIn(calls[i+1].Namespace) != kubectlIn(call.Namespace) {
			commands = append(commands, hereDocument(kubectlIn(call.Namespace)+" apply -f -", strings.Join(documents, "---\n")))
			documents = nil
		}
		if isCRD {
			commands = append(commands, "kubectl wait crd "+quote(call.Name)+" --for condition=Established")
		}
	}
	step.Sentence = "Apply " + listOf(names) + "."
	step.Script = strings.Join(commands, "\n")
	if step.Missing {
		step.Sentence += " A program in it exists only in the attached archive."
	}
	return step
}

// A reference names an object in the reader's cluster, where generated names differ.
type reference struct {
	phrase string
	// lookup, if set, is a line that sets the variable in word.
	lookup string
	// kubectl has the object's namespace.
	kubectl string
	// word is KIND/NAME to a shell.
	word string
}

// assign gives the lines that set a variable to one of the object's fields.
func (r reference) assign(variable, jsonPath string) string {
	return r.lookup + fmt.Sprintf("%s=$(%s get %s -o jsonpath=%s)\n", variable, r.kubectl, r.word, quote(jsonPath))
}

func referTo(kind, name string, state *State) reference {
	for _, workload := range state.Workloads {
		owner := evidence.Owner(workload)
		prefix := strings.ToLower(owner.Kind) + "-" + owner.Name + "-"
		if kind == "Workload" && workload.Name == name && strings.HasPrefix(name, prefix) {
			return reference{
				phrase:  fmt.Sprintf("the Workload of the %s %s", owner.Kind, owner.Name),
				lookup:  fmt.Sprintf("workload=$(%s get workloads -o name | grep %s)\n", kubectl, quote("/"+prefix+"[0-9a-f]*$")),
				kubectl: kubectl,
				word:    `"$workload"`,
			}
		}
	}
	for _, pod := range state.Pods {
		if kind == "Pod" && pod.Name == name && pod.GenerateName != "" && evidence.Owner(pod).Kind != "StatefulSet" {
			return referToPod(pod, state)
		}
	}
	if kind == "Node" {
		return reference{phrase: "the node " + name, kubectl: "kubectl", word: quote("node/" + name)}
	}
	return reference{phrase: "the " + kind + " " + name, kubectl: kubectl, word: quote(strings.ToLower(kind) + "/" + name)}
}

// referToPod finds it by the labels that its author gave it, and by its place among the pods that have those.
func referToPod(pod *corev1.Pod, state *State) reference {
	selector := selectorOf(pod)
	place := 0
	for _, other := range state.Pods {
		if selectorOf(other) == selector && other.Name <= pod.Name && isLive(other) == isLive(pod) {
			place++
		}
	}
	pick := `$3 == "Running"`
	phrase := "the running pod with " + selector
	if !isLive(pod) {
		pick = `$3 != "Running"`
		phrase = "the pod with " + selector + " that is not running"
	}
	if place > 1 {
		phrase += fmt.Sprintf(" (number %d of them)", place)
	}
	return reference{
		phrase:  phrase,
		lookup:  fmt.Sprintf("pod=$(%s get pods -l %s --no-headers | awk '%s {print $1}' | sed -n %dp)\n", kubectl, quote(selector), pick, place),
		kubectl: kubectl,
		word:    `"pod/$pod"`,
	}
}

func isLive(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil
}

func selectorOf(pod *corev1.Pod) string {
	keys := []string{batchv1.JobNameLabel, batchv1.JobCompletionIndexAnnotation}
	if pod.Labels[batchv1.JobNameLabel] == "" {
		keys = slices.DeleteFunc(sortedKeys(pod.Labels), func(key string) bool {
			return strings.Contains(key, "k8s.io/") || strings.HasSuffix(key, "-hash") || strings.HasSuffix(key, "-generation")
		})
	}
	var terms []string
	for _, key := range keys {
		if value, isSet := pod.Labels[key]; isSet {
			terms = append(terms, key+"="+value)
		}
	}
	return strings.Join(terms, ",")
}

func (w *writer) call(call *history.Call, step takenStep) Step {
	state := step.before
	if state.Object(call.Kind, call.Name) == nil {
		state = step.after // the step waited for it
	}
	object := referTo(call.Kind, call.Name, state)
	if kubectlIn(call.Namespace) != kubectl {
		object = referTo(call.Kind, call.Name, &State{})
		object.kubectl = kubectlIn(call.Namespace)
		if call.Kind == "Pod" {
			object = referToForeignPod(call.Name)
		}
		object.phrase += " in the namespace " + call.Namespace
	}
	switch {
	case call.Method == history.Patch:
		var patch bytes.Buffer
		_ = json.Compact(&patch, call.Body) // it was read as JSON
		script := fmt.Sprintf("%s patch %s --type merge -p %s", object.kubectl, object.word, quote(patch.String()))
		if call.Subresource != "" {
			script += " --subresource " + quote(call.Subresource)
		}
		return Step{Sentence: describePatch(call.Kind, patch.String(), object.phrase), Script: object.lookup + script}
	case call.Method == history.Delete:
		script := fmt.Sprintf("%s delete %s --wait=false", object.kubectl, object.word)
		if call.Force {
			script += " --force --grace-period=0"
		}
		if call.Propagation != "" {
			script += " --cascade=" + quote(strings.ToLower(call.Propagation))
		}
		return Step{Sentence: "Delete " + object.phrase + ".", Script: object.lookup + script}
	case call.Method == history.Evict && call.Kind == "Node":
		node := quote(call.Name)
		script := fmt.Sprintf("kubectl drain %s --ignore-daemonsets --delete-emptydir-data --force\nkubectl uncordon %s", node, node)
		return Step{Sentence: "Evict the pods from " + call.Name + ".", Script: script}
	}
	return Step{Sentence: fmt.Sprintf("Have the API server %s %s.", call.Method, object.phrase), Missing: true}
}

func describePatch(kind, patch, object string) string {
	switch {
	case kind == "Pod" && strings.Contains(patch, lab.ExitAnnotation):
		return "Have the program of " + object + " exit, with the code that the annotation gives."
	case kind == "Workload" && patch == `{"spec":{"active":false}}`:
		return "Deactivate " + object + ", so that Kueue evicts it."
	case kind == "Workload" && patch == `{"spec":{"active":true}}`:
		return "Activate " + object + " again."
	case kind == "Node" && strings.Contains(patch, `"taints":null`):
		return "Remove the taint from " + object + "."
	case kind == "Node" && strings.Contains(patch, `"taints":`):
		return "Taint " + object + "."
	}
	return "Patch " + object + "."
}

func (w *writer) command(ran *history.Command, state *State) Step {
	script := w.withPublicPrograms(ran.Run)
	step := Step{Missing: usesWedge(script)}
	switch {
	case ran.Pod != "":
		pod := referTo("Pod", ran.Pod, state)
		step.Sentence = "Run a command in " + pod.phrase + "."
		step.Script = pod.lookup + execInPod(pod, ran.Container, script)
	case w.arm.Lab.Kind != nil:
		step.Sentence = "Run a command on the node " + ran.Node + "."
		step.Script = execOnNode(quote(ran.Node), script)
	default:
		step.Sentence = "On " + ran.Node + ", as root:"
		step.Script = w.prepareMount(ran.Run, strings.TrimSpace(script))
	}
	if ran.ExitCode != 0 {
		step.Sentence += fmt.Sprintf(" It ends with status %d.", ran.ExitCode)
		step.Script += " || true"
	}
	if step.Missing {
		step.Sentence += " It uses a program that exists only in the attached archive."
	}
	return step
}

func execInPod(pod reference, container, script string) string {
	return fmt.Sprintf("%s exec %s -c %s -- sh -c %s", kubectl, pod.word, quote(container), quote(script))
}

// execOnNode takes the node as a shell word.
func execOnNode(node, script string) string {
	return fmt.Sprintf("docker exec %s sh -c %s", node, quote(script))
}
