//go:build live

package scenarios_test

import (
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/wedge/wedge/reports"
)

// falseClaim finds the setting that an example's own comment gives.
var falseClaim = regexp.MustCompile(`With --set (\S+) the claim is false`)

var _ = Describe("the verbs", nightlyOnce, Ordered, ContinueOnFailure, func() {
	lab := warmLab()

	for _, file := range mustGlob("testdata/verbs/*.yaml") {
		It("show their effect and their undoing in "+file, func() {
			run(0, folder("verbs-"+filepath.Base(file)), file, "--arm", "fault")
		})
	}

	It("start the API server again after the run that stopped it is killed", func() {
		answers := func() *gexec.Session {
			return shell{}.start("docker", "exec", lab.Name+"-control-plane", "kubectl", "--kubeconfig", "/etc/kubernetes/admin.conf", "get", "--raw", "/readyz").Wait(reactionTime)
		}
		session := shell{}.startUntil(`"verb":"stopAPIServer"`, folder("killed-outage"), "testdata/long-outage.yaml", "--arm", "fault")
		Expect(answers()).To(gexec.Exit(1))
		session.Kill().Wait(reactionTime)
		Eventually(answers, reactionTime, "1s").Should(gexec.Exit(0))
	})

	It("leave a kept arm and a run folder for eval to read", func() {
		const queues = `objects("ClusterQueue").map(q, q.status.admittedWorkloads).sum()`
		dir := folder("eval")
		run(0, dir, "../examples/chaos/within-quota.yaml", "--arm", "fault", "--keep")
		Expect(wedge(0, "eval", queues)).To(Equal("1\n"))
		Expect(wedge(0, "eval", queues, "--run", dir)).To(Equal("1\n"))
		Expect(wedge(0, "eval", queues, "--run", dir, "--at", "0s")).To(Equal("0\n"))
		Expect(wedge(1, "eval", `pods.all(p, p.job == "first")`)).To(ContainSubstring("second-"))
	})
})

var _ = Describe("the chaos examples", nightlyOnce, func() {
	for _, file := range mustGlob("../examples/chaos/*.yaml") {
		It("pass, and fail when their claim is made false: "+file, func() {
			name := "chaos-" + strings.TrimSuffix(filepath.Base(file), ".yaml")
			DeferCleanup(func() { wedge(0, "lab", "down") })
			run(0, reported(name), file, "--keep")
			setting := falseClaim.FindStringSubmatch(contentOf(file))
			Expect(setting).NotTo(BeEmpty(), "the example does not say how to make its claim false")
			arm := run(1, folder(name), file, "--arm", "fault", "--set", setting[1]).Scenarios[0].Arms[0]
			Expect(arm).To(And(HaveField("Verdict", reports.Fail), Not(failedCheck("no false alarm"))))
		})
	}
})

// mustGlob runs while the specs are listed, when no assertion can.
func mustGlob(pattern string) []string {
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		panic("no file matches " + pattern)
	}
	return files
}
