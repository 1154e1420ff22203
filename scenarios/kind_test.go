//go:build live

package scenarios_test

import (
	"context"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/wedge/wedge/harness"
	"github.com/wedge/wedge/reports"
)

const (
	fuse      = "fuse-stuck-terminating"
	labStarts = "(creating|restoring) the cluster"
)

func failedCheck(what string) OmegaMatcher {
	return HaveField("Checks", ContainElement(And(HaveField("Passed", false), HaveField("What", ContainSubstring(what)))))
}

func historyIn(dir string) func() string {
	return func() string {
		text, _ := os.ReadFile(filepath.Join(dir, "history.jsonl"))
		return string(text)
	}
}

var _ = Describe("on a warm kind lab", Ordered, ContinueOnFailure, func() {
	lab := warmLab()

	It("reproduces the FUSE incident, and keeps the logs that the cluster lost", func() {
		dir := folder(fuse)
		arms := armsOf(run(0, dir, fuse).Scenarios[0])
		Expect(arms["control"]).To(And(HaveField("Symptom", false), HaveField("Findings", BeEmpty())))
		Expect(arms["fault"]).To(And(HaveField("Symptom", true), HaveField("Findings", ContainElements(
			And(HaveField("ID", "pod-stuck-terminating"), HaveField("Cause", "dead-fuse-mount")), HaveField("ID", "pod-logs-unavailable")))))
		Expect(arms["unmount-dead-fuse"].Outcome).To(Equal("cleared"))
		Expect(arms["force-delete"].Outcome).To(Equal("ineffective"))
		Expect(arms["lazy-unmount"].Symptom).To(BeFalse())
		expectTheSameFindingsOffline(dir)

		logs := must(filepath.Glob(filepath.Join(dir, fuse, "fault/logs/train-*/main-*.log")))
		Expect(logs).To(HaveLen(2*(1+3)), "two pods, in each of four attempts")
		for _, log := range logs {
			Expect(contentOf(log)).To(ContainSubstring("uses 8 GPUs"))
		}
	})

	It("fails without the detector", func() {
		result := run(1, folder("without-detector"), fuse, "--set", "cycles=1", "--arm", "fault", "--without", "pod-stuck-terminating")
		Expect(result.Scenarios[0].Arms[0]).To(And(HaveField("Symptom", true), failedCheck("finding pod-stuck-terminating")))
	})

	It("fails without the remedy, since the pods do not go by themselves", nightlyOnce, func() {
		result := run(1, folder("without-remedy"), fuse, "--set", "cycles=1", "--arm", "unmount-dead-fuse", "--without", "unmount-dead-fuse")
		Expect(result.Scenarios[0].Arms[0]).To(And(HaveField("SecondsToRecover", BeNil()), failedCheck("the outcome is cleared")))
	})

	It("carries out the verbs that the catalogue does not use", nightlyOnce, func() {
		Expect(run(0, folder("verbs"), "testdata/verbs.yaml").Verdict).To(Equal(reports.Pass))
	})

	It("tells a wrong expectation from a fault that cannot be injected", nightlyOnce, func() {
		arms := armsOf(run(1, folder("wrong"), "testdata/wrong.yaml").Scenarios[0])
		Expect(arms["control"]).To(failedCheck("the symptom stays away"))
		Expect(arms["fault"]).To(failedCheck("no false alarm"))
		Expect(arms["no-symptom"]).To(failedCheck("the symptom appears"))
		Expect(arms["no-target"]).To(And(HaveField("Verdict", reports.Inconclusive), HaveField("Problems", ContainElement(ContainSubstring("no running pod")))))
	})

	// XID 13 never shows in the node's status, and so stands for one that has not shown yet.
	It("restarts the device plugin after an XID of the run before, and only then", func(ctx context.Context) {
		pluginDuring := func(steps ...string) string {
			session := must(harness.Start(ctx, harness.LabOptions{Images: images, Progress: GinkgoWriter}))
			defer func() { Expect(session.Close(ctx)).To(Succeed()) }()
			for _, step := range steps {
				Expect(session.Do(ctx, step)).To(Succeed())
			}
			return lab.kubectl("get", "pods", "--namespace", "kube-system", "--selector", "name=nvidia-device-plugin",
				"--field-selector", "spec.nodeName="+session.Nodes()[0], "--output", "name")
		}
		stale := pluginDuring("raiseXID: {node: worker-1, xid: 13}")
		fresh := pluginDuring()
		Expect(fresh).To(And(HavePrefix("pod/"), Not(Equal(stale))))
		Expect(pluginDuring()).To(Equal(fresh))
	})

	unkillable := func() string { return blockedIn(lab.Name + "-worker") }
	hang := func(dir string) *gexec.Session {
		session := shell{}.startUntil(hanging, dir, "unkillable-mount", "--arm", "lazy-unmount")
		Expect(unkillable()).NotTo(Equal("0"))
		return session
	}

	It("releases a hang on Ctrl-C, and writes what it has", func() {
		dir := folder("interrupted")
		Eventually(hang(dir).Interrupt(), reactionTime).Should(gexec.Exit(130))
		Expect(resultIn(dir).Verdict).To(Equal(reports.Inconclusive))
		Expect(unkillable()).To(Equal("0"))
	})

	It("releases a hang when it is killed, and the next run cleans up", func() {
		hang(folder("killed")).Kill().Wait(reactionTime)
		Eventually(unkillable, reactionTime).Should(Equal("0"))
		run(0, folder("after-kill"), "unkillable-mount", "--arm", "abort-fuse")
	})

	Context("between arms", func() { cleanUpSpecs(lab) })
	Context("through its kubeconfig alone", func() { kubeconfigSpecs(lab) })
})

var _ = It("removes a lab whose start is interrupted", func() {
	dir := folder("interrupted-start")
	session := start("run", fuse, "--workers", "2", "--images", images, "--out", dir)
	Eventually(session.Err, commandTime).Should(gbytes.Say(labStarts))
	lab := string(regexp.MustCompile(`cluster (wedge-\w+)`).FindSubmatch(session.Err.Contents())[1])
	Eventually(docker, reactionTime, "200ms").WithArguments("ps", "--quiet", "--filter", "name="+lab+"-control-plane").ShouldNot(BeEmpty())
	Eventually(session.Interrupt(), reactionTime).Should(gexec.Exit(130))
	Expect(resultIn(dir).Verdict).To(Equal(reports.Inconclusive))
	expectNothingLeftOf(lab)
})
