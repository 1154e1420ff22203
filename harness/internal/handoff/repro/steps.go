package repro

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	kyaml "sigs.k8s.io/yaml"

	"github.com/wedge/wedge/harness/internal/agent/nodeops"
	"github.com/wedge/wedge/harness/internal/fault"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func toJSON[T nodeops.Action | nodeops.Fault](request T) string {
	text, _ := json.Marshal(request) // plain data
	return string(text)
}

func (w *writer) steps(list []scenario.Step) {
	for _, step := range list {
		w.line("say", map[bool]string{true: "the cause: "}[step.Cause]+step.Text)
		if step.Repeat != nil {
			fmt.Fprintf(&w.script, "  for _ in {1..%d}; do\n  :\n", step.Repeat.Times)
			w.steps(step.Repeat.Steps)
			w.script.WriteString("  done\n")
		} else if !w.objectStep(step) && !w.waitingStep(step) && !w.faultStep(step) && !w.nodeStep(step) {
			w.warnings = append(w.warnings, fmt.Sprintf("repro.sh cannot take the step `%s`, and stops there; `wedge replay` can", step.Text))
			w.line("give_up", "only `wedge replay` can take this step")
		}
	}
}

func (w *writer) apply(objects []scenario.Raw) {
	var documents []string
	for _, object := range objects {
		text, err := kyaml.JSONToYAML(object.JSON)
		w.fail(err)
		documents = append(documents, string(text))
	}
	text := strings.Join(documents, "---\n")
	if w.manifests[text] == "" {
		w.manifests[text] = fmt.Sprintf("repro/manifests/%d.yaml", len(w.manifests)+1)
		w.file(w.manifests[text], text)
	}
	w.line("apply", w.manifests[text])
}

func (w *writer) objectStep(s scenario.Step) bool {
	patch := func(object, merge string) { w.line("k", "patch", object, "--type", "merge", "--patch", merge) }
	switch {
	case s.Apply != nil:
		w.apply(s.Apply.Objects)
	case s.Patch != nil:
		patch(string(s.Patch.Object), string(s.Patch.Merge.JSON))
	case s.Delete != nil:
		words := []string{"k", "delete", string(s.Delete.Object), "--wait=false"}
		if s.Delete.Pods != "" {
			words = []string{"k", "delete", "pods", "--selector", string(s.Delete.Pods), "--wait=false"}
		}
		if s.Delete.Force {
			words = append(words, "--force", "--grace-period=0")
		}
		w.line(words...)
	case s.Suspend+s.Resume != "":
		_, name := (s.Suspend + s.Resume).Split()
		w.line("set_active", name, strconv.FormatBool(s.Resume != ""))
	case s.StopQueue != nil:
		patch("localqueue/"+string(s.StopQueue.Name), fmt.Sprintf(`{"spec": {"stopPolicy": %q}}`, map[bool]string{true: "HoldAndDrain", false: "Hold"}[s.StopQueue.Drain]))
	case s.StartQueue != "":
		patch("localqueue/"+string(s.StartQueue), `{"spec": {"stopPolicy": "None"}}`)
	case s.Preempt != nil:
		w.apply(s.Preempt.Objects)
		w.line("await", "60s", "0s", `events.exists(e, e.reason == "Preempted")`)
	case s.ConfigureKueue != nil:
		name := fmt.Sprintf("repro/install-%d.yaml", len(w.installations)+1)
		w.installations[name] = fault.KueueSettings(s.ConfigureKueue)
		w.line("configure_kueue", name)
	default:
		return false
	}
	return true
}

func (w *writer) waitingStep(s scenario.Step) bool {
	switch e := s.Exec; {
	case s.Wait != nil:
		w.line("await", s.Wait.Within.Or(scenario.DefaultWait).String(), time.Duration(s.Wait.For).String(), s.Wait.Until.Source)
	case s.Stays != nil:
		w.line("await", "0s", time.Duration(s.Stays.For).String(), s.Stays.That.Source)
	case s.Remember != nil:
		for _, name := range slices.Sorted(maps.Keys(s.Remember)) {
			w.line("judge", "remember", name, s.Remember[name].Source)
		}
	case e != nil && e.Node != "":
		w.line("expect", strconv.Itoa(e.ExitCode), string(e.Output), "shell_on", fmt.Sprint(e.Within.Or(scenario.DefaultWait).Seconds()), fault.ShellText(e), string(e.Node))
	case e != nil:
		w.line("exec_in_pods", string(e.Pods), e.Container, strconv.Itoa(e.ExitCode), string(e.Output), fault.ShellText(e))
	default:
		return false
	}
	return true
}

func (w *writer) inPods(target scenario.Pods, words func(nodeops.Pod) []string) {
	if target.Node != "" {
		w.line(append(words(nodeops.Pod{}), string(target.Node))...)
	} else {
		w.line(append([]string{"in_pods", string(target.Pods), target.Container}, words(nodeops.Pod{UID: "@UID@", ContainerID: "@CONTAINER@"})...)...)
	}
}

func (w *writer) faultStep(s scenario.Step) bool {
	switch target, fault := fault.PodFault(s); {
	case fault != nil:
		w.inPods(target, func(p nodeops.Pod) []string { return []string{"hold", s.Verb, toJSON(fault(p))} })
	case s.CrashFuse != nil:
		w.inPods(*s.CrashFuse, func(p nodeops.Pod) []string { return []string{"act", toJSON(nodeops.Action{CrashFuse: &p})} })
	case s.Release != "":
		w.line("release", string(s.Release))
	default:
		return false
	}
	return true
}

func (w *writer) onNodes(target scenario.Nodes, words ...string) {
	how := "node"
	value := string(target.Node)
	if target.Labels != "" {
		how = "labels"
		value = string(target.Labels)
	} else if target.Hosting != "" {
		how = "hosting"
		value = string(target.Hosting)
	}
	w.line(append([]string{"on_nodes", how, value, map[bool]string{true: "optional", false: "needed"}[target.Optional]}, words...)...)
}

func (w *writer) nodeStep(s scenario.Step) bool {
	switch target, action := fault.NodeAction(s); {
	case action != nil:
		w.onNodes(target, "act", toJSON(*action))
	case s.StopKubelet != nil:
		w.onNodes(*s.StopKubelet, "hold", s.Verb, toJSON(nodeops.Fault{StopKubelet: true}))
	case s.PartitionNode != nil:
		w.onNodes(*s.PartitionNode, "hold", s.Verb, toJSON(nodeops.Fault{Partition: true}))
	case s.KillNode != nil:
		w.onNodes(*s.KillNode, "kill_node")
	case s.StartNode != nil:
		w.onNodes(*s.StartNode, "start_node")
	case s.EvictPods != nil:
		w.onNodes(*s.EvictPods, "evict_pods")
	case s.MarkNode != nil:
		for _, key := range s.MarkNode.Remove {
			w.onNodes(s.MarkNode.Nodes, "unmark_node", key)
		}
		if len(s.MarkNode.Set) > 0 {
			w.onNodes(s.MarkNode.Nodes, append([]string{"label_node"}, pairs(s.MarkNode.Set)...)...)
		}
		if s.MarkNode.Taint != "" {
			w.onNodes(s.MarkNode.Nodes, "taint_node", s.MarkNode.Taint)
		}
	default:
		return false
	}
	return true
}
