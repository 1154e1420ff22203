package recipe

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wedge/wedge/harness/internal/verdict/history"
)

// faultSentences take the fault's target. A verb that is not here is shown with its arguments.
var faultSentences = map[string]string{
	"holdMountBusy":     "Keep the FUSE mount in %s busy, as a process with an open file does.",
	"crashFuse":         "Kill the FUSE daemon in %s with SIGKILL.",
	"hangFuse":          "Have the FUSE daemon in %s read requests and never answer them, as with a hung network file system.",
	"delayFuse":         "Have the FUSE daemon in %s answer late.",
	"failFuse":          "Have the FUSE daemon in %s answer with an error.",
	"freeze":            "Stop the processes of %s with SIGSTOP.",
	"signal":            "Send a signal to processes in %s.",
	"raiseXID":          "Have NVIDIA's driver report an XID error for a GPU of %s.",
	"eccError":          "Cause an uncorrectable ECC error (XID 48) in a GPU of %s.",
	"dropGPU":           "Have a GPU of %s fall off the bus (XID 79).",
	"resetGPU":          "Reset a GPU of %s.",
	"requireGPUReset":   "Cause an uncontained memory error (XID 95) in a GPU of %s.",
	"transientXID":      "Have NVIDIA's driver report an XID error, which later clears, for a GPU of %s.",
	"slowGPU":           "Lower the clock of a GPU of %s.",
	"hangNVML":          "Keep the calls to NVML on %s from returning.",
	"failNVML":          "Have NVML on %s answer with an error.",
	"stopKubelet":       "Stop kubelet on %s.",
	"restartKubelet":    "Restart kubelet on %s.",
	"freezeContainerd":  "Stop containerd on %s with SIGSTOP.",
	"restartContainerd": "Restart containerd on %s.",
	"killNode":          "Switch off %s, with no warning.",
	"startNode":         "Switch on %s again.",
	"cpuPressure":       "Keep the CPUs of %s busy.",
	"memoryPressure":    "Use up part of the memory limit of %s.",
	"oomKill":           "Use up the memory limit of %s, until the kernel kills its container.",
	"fillDisk":          "Fill a volume of %s.",
	"partitionNode":     "Drop all the network traffic of %s.",
	"partition":         "Drop the %s.",
	"packetLoss":        "Drop some of the %s, at random.",
	"delayPackets":      "Delay the %s.",
	"limitRate":         "Limit the rate of the %s.",
	"resetConnections":  "Answer the TCP %s with resets.",
	"failDNS":           "Leave the DNS %s unanswered.",
	"killController":    "Kill %s with SIGKILL.",
	"restartController": "Delete %s, as an upgrade does.",
	"freezeController":  "Stop %s with SIGSTOP.",
	"blockWebhook":      "Refuse the API server's connections to the webhooks of %s.",
	"slowWebhook":       "Delay the API server's calls to the webhooks of %s.",
	"stopAPIServer":     "Stop the API server on %s.",
	"slowAPIServer":     "Delay the traffic of the API server on %s.",
	"restartEtcd":       "Kill etcd on %s with SIGKILL.",
	"fillEtcd":          "Restart etcd on %s with a quota below the size of its data, so that it takes no more writes.",
}

func describeFault(fault *history.Fault, target string) string {
	sentence := fmt.Sprintf(cmp.Or(faultSentences[fault.Verb], "Apply the fault "+fault.Verb+" to %s."), target)
	if fault.Ended {
		return "Undo this earlier step: " + sentence
	}
	return sentence
}

// arguments shows what a sentence cannot: the step's own values.
func arguments(step takenStep) string {
	values := strings.TrimSuffix(strings.TrimPrefix(step.declared.Values, "{"), "}")
	if values == "" {
		return ""
	}
	return "(" + values + ")"
}
