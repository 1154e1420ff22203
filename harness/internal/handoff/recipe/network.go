package recipe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

var (
	ipAddress    = regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}(?:/\d{1,2}\b)?`)
	podsInTarget = regexp.MustCompile(`pod/[\w.-]+`)
)

// firewallFault gives the recorded rules, with each address looked up, since the reader's cluster has others.
func (w *writer) firewallFault(fault *history.Fault, state *State) Step {
	target := podsInTarget.ReplaceAllStringFunc(fault.Target, func(pod string) string {
		return referTo("Pod", strings.TrimPrefix(pod, "pod/"), state).phrase
	})
	target = strings.ReplaceAll(ipAddress.ReplaceAllString(target, "ADDRESS"), " at ADDRESS", "")
	step := Step{Sentence: describeFault(fault, strings.NewReplacer("node/", "the node ", "service/", "the service ").Replace(target))}
	if fault.Ended && fault.Undo != "" && fault.Node != controlPlane {
		// The reader's pods may be on other nodes, and removing rules that are not there does no harm.
		step.Script = fmt.Sprintf("for node in %s; do %s; done", strings.Join(w.recording.Nodes, " "), execOnNode(`"$node"`, fault.Undo))
		return step
	}
	var addresses []string
	rules := ipAddress.ReplaceAllStringFunc(shellOf(fault), func(address string) string {
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
		return fmt.Sprintf("ADDRESS_%d_", 1+slices.Index(addresses, address))
	})
	if len(addresses) == 0 {
		if rules != "" {
			step.Script = execOnNode(quote(fault.Node), rules)
		}
		return step
	}
	lookups := nodeWithAddress(fault.Node, addresses, state)
	substitute := "sed"
	for i, address := range addresses {
		lookup := addressLookup(fmt.Sprintf("address%d", i+1), address, fault.Target, state)
		if lookup == "" {
			return step
		}
		lookups += lookup
		substitute += fmt.Sprintf(" -e 's|ADDRESS_%[1]d_|$address%[1]d|g'", i+1)
	}
	step.Script = lookups + hereDocument(`docker exec -i "$node" sh -c "`+substitute+` | sh -e"`, rules)
	return step
}

// nodeWithAddress sets $node. It follows a pod, since the reader's scheduler may choose otherwise.
func nodeWithAddress(node string, addresses []string, state *State) string {
	for _, address := range addresses {
		pod := podAt(address, state)
		if pod != nil && pod.Spec.NodeName == node {
			return referTo("Pod", pod.Name, state).assign("node", "{.spec.nodeName}")
		}
	}
	return "node=" + quote(node) + "\n"
}

func podAt(address string, state *State) *corev1.Pod {
	for _, pod := range state.Pods {
		if pod.Status.PodIP == address && isLive(pod) {
			return pod
		}
	}
	return nil
}

// addressLookup sets the variable to the address of whatever had this one. It returns "" if the history does not tell.
func addressLookup(variable, address, target string, state *State) string {
	service, isService := strings.CutPrefix(target, "service/")
	if isService {
		return fmt.Sprintf("%s=$(kubectl get services -A --field-selector %s -o jsonpath='{.items[0].spec.clusterIP}')\n", variable, quote("metadata.name="+service))
	}
	pod := podAt(address, state)
	if pod != nil {
		return referTo("Pod", pod.Name, state).assign(variable, "{.status.podIP}")
	}
	for _, node := range state.Nodes {
		if node.Spec.PodCIDR == address {
			return referTo("Node", node.Name, state).assign(variable, "{.spec.podCIDR}")
		}
		if slices.Contains(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address}) {
			return referTo("Node", node.Name, state).assign(variable, `{.status.addresses[?(@.type=="InternalIP")].address}`)
		}
	}
	return ""
}
