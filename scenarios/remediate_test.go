//go:build live

package scenarios_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/wedge/wedge/harness"
)

// The bystanders are a pod with no controller and an emptyDir, and a Deployment whose budget allows no eviction.
const bystanders = `
- apply:
    objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: notebook, labels: {app: notebook, role: bystander}}
        spec:
          nodeName: $(nodes.worker-1)
          terminationGracePeriodSeconds: 1
          containers: [{name: main, image: $(images.tools), command: [sleep, infinity], volumeMounts: [{name: work, mountPath: /work}]}]
          volumes: [{name: work, emptyDir: {}}]
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web, role: bystander}}
            spec:
              terminationGracePeriodSeconds: 1
              containers: [{name: main, image: $(images.tools), command: [sleep, infinity]}]
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: web}
        spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
- wait: size(pods.filter(p, p.ready)) == 2
`

// A killed trainer waits on a mount whose daemon does not answer.
const hungMount = `
- apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 8}}
- apply: {file: "builtin:workloads/node-mount.yaml", with: {name: storage, node: $(nodes.worker-1)}}
- wait: pods.exists(p, p.name == "storage" && p.ready)
- apply: {file: "builtin:workloads/checkpointing-job.yaml", with: {name: train, gpus: 6, mount: storage}}
- wait: pods.exists(p, p.job == "train" && p.working)
- hangFuse: {pods: app=storage}
- wait: 'nodes[0].mounts.exists(m, m.state == "hung")'
- delete: {object: job/train}
- wait: size(nodes[0].unkillable) > 0 && pods.exists(p, p.overdueFor > duration("6s"))
`

// Two trainers' mounts are dead, and a third pod has a problem that no remedy is for.
const deadTrainerMounts = `
- apply:
    objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: no-configmap}
        spec:
          terminationGracePeriodSeconds: 1
          containers: [{name: main, image: $(images.tools), command: [sleep, infinity], volumeMounts: [{name: s, mountPath: /s}]}]
          volumes: [{name: s, configMap: {name: absent}}]
- apply: {file: "builtin:queues/gpu.yaml", with: {gpus: 16, topology: $(arm.id)}}
- apply: {file: "builtin:workloads/fuse-training-job.yaml"}
- wait: size(pods.filter(p, p.job == "train" && p.working)) == 2
- holdMountBusy: {pods: app=train}
- suspend: job/train
- wait: size(pods.filter(p, p.overdueFor > duration("6s") && p.phase == "Failed")) == 2
`

// outageEvent is the one that the node controller would have left. Its arguments are a name, a namespace and a time.
const outageEvent = `
apply:
  objects:
    - apiVersion: v1
      kind: Event
      metadata: {name: %s}
      involvedObject: {apiVersion: v1, kind: Node, name: $(nodes.worker-1), namespace: %s}
      reason: NodeNotReady
      message: the node stopped reporting
      lastTimestamp: %q
`

// A stand-in for nvidia-smi, where GKE keeps the real one.
const (
	gkeSMI    = "/home/kubernetes/bin/nvidia/bin/nvidia-smi"
	smiScript = `#!/bin/sh
[ "$1" = -L ] || LD_LIBRARY_PATH=/opt/wedge/lib /opt/wedge/bin/wedge-agent do "{\"resetGPU\": $3}"
`
)

// evictAnything are the flags with which a drain may take the notebook.
var evictAnything = []string{"--force", "--delete-emptydir-data"}

// A remedyStep is part of the output of `wedge remediate -o json`.
type remedyStep struct {
	Subject, Status, Reason string
	State                   []string
	Plan                    struct {
		Remedy  string
		Actions []struct{ Evicts []string }
	}
}

func (s remedyStep) Evicts() (pods []string) {
	for _, action := range s.Plan.Actions {
		pods = append(pods, action.Evicts...)
	}
	return pods
}

func stepOf(remedy, status string) OmegaMatcher {
	return And(HaveField("Plan.Remedy", remedy), HaveField("Status", status))
}

// A usersCluster is a share of the lab that `wedge remediate` knows only by a kubeconfig with the shipped roles.
type usersCluster struct {
	*harness.Lab
	ctx        context.Context
	lab        *labStatus
	kubeconfig string
	node, dir  string
}

func (c usersCluster) do(steps string) {
	GinkgoHelper()
	Expect(c.Do(c.ctx, steps)).To(Succeed())
}

func (c usersCluster) kubectl(args ...string) string {
	GinkgoHelper()
	return c.lab.kubectl(append([]string{"--namespace", c.Namespace()}, args...)...)
}

func (c usersCluster) podOf(app string) string {
	GinkgoHelper()
	return c.kubectl("get", "pods", "--selector", "app="+app, "--output", "jsonpath={.items[0].metadata.name}")
}

// bystanders changes if one is deleted, replaced or restarted.
func (c usersCluster) bystanders() string {
	GinkgoHelper()
	return c.kubectl("get", "pods", "--selector", "role=bystander", "--output",
		"jsonpath={range .items[*]}{.metadata.uid} {.metadata.deletionTimestamp} {.status.containerStatuses[0].restartCount};{end}")
}

// cordon is empty for a node that is in service, and otherwise "true" and Wedge's mark.
func (c usersCluster) cordon() string {
	GinkgoHelper()
	return c.kubectl("get", "node", c.node, "--output", "jsonpath={.spec.unschedulable} {.metadata.annotations.wedge/cordon}")
}

// awaitBudget waits until the controller has counted the budget's one pod.
func (c usersCluster) awaitBudget(allowed int) {
	GinkgoHelper()
	Eventually(c.kubectl, reactionTime, "500ms").
		WithArguments("get", "pdb", "web", "--output", "jsonpath={.status.currentHealthy} {.status.disruptionsAllowed}").
		Should(Equal(fmt.Sprint("1 ", allowed)))
}

func (c usersCluster) allowEvictingWeb() {
	GinkgoHelper()
	c.kubectl("patch", "pdb", "web", "--type", "merge", "--patch", `{"spec": {"minAvailable": 0}}`)
	c.awaitBudget(1)
}

func (c usersCluster) withAgent(args ...string) []string {
	return append(args, "--node-agent", "--node-agent-image", c.ToolsImage())
}

func (c usersCluster) start(args ...[]string) *gexec.Session {
	GinkgoHelper()
	common := []string{"remediate", "--apply", "--kubeconfig", c.kubeconfig, "--namespace", c.Namespace(), "--nodes", strings.Join(c.Nodes(), ","),
		"--threshold", "overdue=5s", "--record", filepath.Join(c.dir, "record"), "--output", "json"}
	return start(append(common, slices.Concat(args...)...)...)
}

func stepsOf(session *gexec.Session, status int) []remedyStep {
	GinkgoHelper()
	output := string(session.Wait(commandTime).Out.Contents())
	Expect(session.ExitCode()).To(Equal(status), "%s\n%s", output, session.Err.Contents())
	return decoded[struct{ Steps []remedyStep }](output).Steps
}

func (c usersCluster) remediate(status int, args ...[]string) []remedyStep {
	GinkgoHelper()
	return stepsOf(c.start(args...), status)
}

var _ = Describe("wedge remediate --apply, beside bystanders", nightlyOnce, Ordered, ContinueOnFailure, func() {
	lab := warmLab()
	var kubeconfig string

	BeforeAll(func() {
		dir := GinkgoT().TempDir()
		lab.installRoles(dir)
		kubeconfig = lab.account(dir, "default", "remediator", []string{"wedge-node-agent"}, "wedge-diagnose", "wedge-remediate")
	})

	// withBystanders gives the lab back before the spec ends, since warmLab then expects it to be idle.
	withBystanders := func(ctx context.Context, workers int, spec func(c usersCluster)) {
		GinkgoHelper()
		share := must(harness.Start(ctx, harness.LabOptions{Workers: workers, Images: images, Progress: GinkgoWriter}))
		defer func() { Expect(share.Close(ctx)).To(Succeed()) }()
		c := usersCluster{Lab: share, ctx: ctx, lab: lab, kubeconfig: kubeconfig, node: share.Nodes()[0], dir: GinkgoT().TempDir()}
		c.do(bystanders)
		c.awaitBudget(0)
		spec(c)
		Expect(c.cordon()).To(BeEmpty())
	}

	It("unmounts dead FUSE mounts, and lists the finding that has no remedy", func(ctx context.Context) {
		withBystanders(ctx, 2, func(c usersCluster) {
			before := c.bystanders()
			c.do(deadTrainerMounts)
			Expect(c.remediate(1, c.withAgent("--max-nodes", "2", "--threshold", "pending=5s"))).To(ContainElements(
				stepOf("unmount-dead-fuse", "done"),
				stepOf("unmount-dead-fuse", "done"),
				And(HaveField("Subject", HaveSuffix("/no-configmap")), HaveField("Status", "no-remedy"))))
			c.do(`wait: 'nodes.all(n, !n.mounts.exists(m, m.state == "dead"))'`)
			Expect(c.bystanders()).To(Equal(before))
		})
	})

	It("aborts the FUSE connection on which a killed process waits", func(ctx context.Context) {
		withBystanders(ctx, 1, func(c usersCluster) {
			before := c.bystanders()
			c.do(hungMount)
			Expect(c.remediate(0, c.withAgent("--max-risk", "medium", "--remedy", "abort-fuse"))).To(ConsistOf(stepOf("abort-fuse", "done")))
			c.do(`wait: size(nodes[0].unkillable) == 0 && !pods.exists(p, p.job == "train")`)
			Expect(c.bystanders()).To(Equal(before))
		})
	})

	It("unmounts lazily and deletes by force only when aimed, and neither frees the process", func(ctx context.Context) {
		withBystanders(ctx, 1, func(c usersCluster) {
			before := c.bystanders()
			c.do(hungMount)
			pod := c.podOf("train")
			uid := c.kubectl("get", "pod", pod, "--output", "jsonpath={.metadata.uid}")
			trainer := []string{"--max-risk", "high", "--subject", "pod/" + c.Namespace() + "/" + pod}
			Expect(c.remediate(0, trainer, c.withAgent("--remedy", "lazy-unmount"))).To(ConsistOf(stepOf("lazy-unmount", "done")))
			Expect(c.remediate(0, trainer, []string{"--remedy", "force-delete"})).To(ConsistOf(stepOf("force-delete", "done")))
			c.do(`wait: '!nodes[0].mounts.exists(m, m.path.endsWith("/storage")) && !pods.exists(p, p.job == "train")'`)
			c.do(fmt.Sprintf(`wait: 'nodes[0].unkillable.exists(t, t.podUID == %q)'`, uid))
			Expect(c.bystanders()).To(Equal(before))
		})
	})

	It("refuses a GPU's reset until every precondition holds, and finishes one that failed", func(ctx context.Context) {
		withBystanders(ctx, 1, func(c usersCluster) {
			const xid = "[{raiseXID: {node: worker-1, gpu: 3, xid: 48}}, {wait: 'nodes[0].allocatableGPUs == 7'}]"
			before := c.bystanders()
			c.do(xid)

			By("restarting the device plugin, which only hides the fault")
			Expect(c.remediate(0, c.withAgent("--max-risk", "high", "--remedy", "restart-device-plugin", "--subject", "node/"+c.node))).
				To(ConsistOf(stepOf("restart-device-plugin", "done")))
			c.do("wait: nodes[0].allocatableGPUs == 8 && nodes[0].gpus[3].broken")
			c.do(xid)

			By("refusing, with every reason")
			recoverGPU := c.withAgent("--max-risk", "medium")
			evictions := HaveField("Evicts()", ConsistOf(c.Namespace()+"/notebook", c.Namespace()+"/"+c.podOf("web")))
			Expect(c.remediate(1, recoverGPU)).To(ContainElement(And(stepOf("recover-gpu", "refused"), evictions, HaveField("Reason", And(
				ContainSubstring("--force"),
				ContainSubstring("--delete-emptydir-data"),
				ContainSubstring("PodDisruptionBudget"),
				ContainSubstring("nvidia-smi"))))))
			Expect(c.cordon()).To(BeEmpty())
			Expect(c.bystanders()).To(Equal(before))

			By("failing after the drain")
			c.allowEvictingWeb()
			Expect(c.remediate(1, recoverGPU, evictAnything, []string{"--hook", "reset-gpu=false"})).To(ContainElement(And(
				stepOf("recover-gpu", "failed"), evictions,
				HaveField("State", ContainElements("done: drain "+c.node, "not begun: uncordon "+c.node, ContainSubstring("with Wedge's mark"))))))
			Expect(c.cordon()).To(And(HavePrefix("true"), ContainSubstring("recover-gpu")))

			By("finishing, with an nvidia-smi where GKE keeps it")
			defer docker("exec", c.node, "rm", "-r", "/home/kubernetes")
			docker("exec", c.node, "sh", "-c", `mkdir -p "${0%/*}" && printf %s "$1" >"$0" && chmod +x "$0"`, gkeSMI, smiScript)
			Expect(c.remediate(0, recoverGPU, []string{"--remedy", "recover-gpu"})).To(ConsistOf(stepOf("recover-gpu", "done")))
			c.do("wait: nodes[0].allocatableGPUs == 8 && !nodes[0].gpus[3].broken")
		})
	})

	It("keeps a node cordoned until the reboot that its hook only asked for", func(ctx context.Context) {
		withBystanders(ctx, 1, func(c usersCluster) {
			c.do("[{raiseXID: {node: worker-1, gpu: 3, xid: 79}}, {wait: 'nodes[0].allocatableGPUs == 7'}]")
			c.allowEvictingWeb()
			hook := fmt.Sprintf("reboot=cd %q && touch", c.dir)
			session := c.start(evictAnything, c.withAgent("--max-risk", "high", "--remedy", "recover-gpu", "--hook", hook))
			defer session.Terminate()
			Eventually(filepath.Join(c.dir, c.node), reactionTime).Should(BeAnExistingFile())

			c.do("[{killNode: {node: worker-1}}, {wait: '!nodes[0].ready'}]")
			Expect(c.cordon()).To(HavePrefix("true"))
			c.do("startNode: {node: worker-1}")
			Expect(stepsOf(session, 0)).To(ConsistOf(stepOf("recover-gpu", "done")))
			c.do("wait: nodes[0].allocatableGPUs == 8 && !nodes[0].gpus[3].broken")
		})
	})

	It("restarts the one pod that it is aimed at", func(ctx context.Context) {
		withBystanders(ctx, 1, func(c usersCluster) {
			restart := func(pod string) []string {
				return []string{"--remedy", "restart-pods", "--subject", "pod/" + c.Namespace() + "/" + pod}
			}
			before := c.bystanders()
			Expect(c.remediate(1, restart("notebook"))).To(ConsistOf(HaveField("Status", "refused")))
			c.kubectl("create", "deployment", "operator", "--image", c.ToolsImage(), "--", "wedge-agent", "train")
			c.do("wait: size(pods.filter(p, p.ready)) == 3")
			old := c.podOf("operator")
			Expect(c.remediate(0, restart(old))).To(ConsistOf(stepOf("restart-pods", "done")))
			c.do(fmt.Sprintf(`wait: 'pods.exists(p, p.name.startsWith("operator-") && p.name != %q && p.ready)'`, old))
			Expect(c.bystanders()).To(Equal(before))
		})
	})

	It("quarantines a host from its events, and after an interrupt lifts the cordon that is left", func(ctx context.Context) {
		withBystanders(ctx, 1, func(c usersCluster) {
			const hostLabel = "cloud.google.com/gce-topology-host"
			before := c.bystanders()
			c.kubectl("label", "node", c.node, hostLabel+"=host-a")
			for i := range 3 {
				at := time.Now().Add(-time.Duration(i+1) * 15 * time.Minute)
				c.do(fmt.Sprintf(outageEvent, fmt.Sprint("outage-", i), c.Namespace(), at.UTC().Format(time.RFC3339)))
			}
			quarantine := []string{"--max-risk", "high", "--remedy", "quarantine-host", "--hook", fmt.Sprintf("recreate=cd %q && touch", c.dir)}
			Expect(c.remediate(1, quarantine, evictAnything)).To(ConsistOf(And(
				stepOf("quarantine-host", "refused"), HaveField("Reason", ContainSubstring("PodDisruptionBudget")))))
			Expect(c.bystanders()).To(Equal(before))

			c.allowEvictingWeb()
			session := c.start(quarantine, evictAnything)
			defer session.Terminate()
			asked := filepath.Join(c.dir, c.node)
			Eventually(asked, reactionTime).Should(BeAnExistingFile())
			Expect(stepsOf(session.Interrupt(), 130)).To(ConsistOf(And(
				stepOf("quarantine-host", "failed"), HaveField("State", ContainElement(ContainSubstring("with Wedge's mark"))))))

			By("moving the node, as the provider would")
			c.kubectl("label", "--overwrite", "node", c.node, hostLabel+"=host-b")
			Expect(os.Remove(asked)).To(Succeed())
			Expect(c.remediate(0, quarantine, evictAnything)).To(ConsistOf(And(stepOf("quarantine-host", "done"), HaveField("Subject", "host/host-a"))))
			Expect(asked).NotTo(BeAnExistingFile())
			Expect(c.remediate(0, quarantine)).To(BeEmpty())
		})
	})
})
