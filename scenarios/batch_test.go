//go:build live

package scenarios_test

import (
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("on Slurm and HTCondor", func() {
	// runToTheEnd also checks that each arm's lab has gone, and so every process in it.
	runToTheEnd := func(status int, dir string, args ...string) map[string]string {
		GinkgoHelper()
		outcomes := map[string]string{}
		for _, arm := range run(status, dir, args...).Scenarios[0].Arms {
			outcomes[arm.Name] = arm.Outcome
		}
		began := regexp.MustCompile(`"began":\{"id":"(wedge-\w+)"`).FindAllStringSubmatch(historyIn(dir)(), -1)
		Expect(len(began)).To(BeNumerically(">=", len(outcomes)), "one for each arm, and for each untreated comparison")
		for _, lab := range began {
			expectNothingLeftOf(lab[1])
		}
		return outcomes
	}

	It("drains a node for a process that cannot be killed, and climbs the remedies", func() {
		dir := folder("slurm")
		Expect(runToTheEnd(0, dir, "slurm-kill-task-failed")).To(And(HaveKeyWithValue("resume-clean-node", "refused"),
			HaveKeyWithValue("release-mount", "cleared"), HaveKeyWithValue("reboot-node", "cleared")))
		Expect(must(filepath.Glob(filepath.Join(dir, "*/fault/logs/worker-1/unkillable-*.json")))).To(HaveLen(1))
	})

	It("catches a site's script that resumes the node blindly", nightlyOnce, func() {
		Expect(runToTheEnd(1, folder("blind-resume"), "../examples/slurm-site", "--arm", "our-script", "--set", "outcome=cleared")).
			To(HaveKeyWithValue("our-script", "harmful"))
	})

	It("shows HTCondor's preemption loop, and its prevention", func() {
		dir := folder("condor")
		Expect(runToTheEnd(0, dir, "condor-gpu-preemption")).To(HaveKey("static-slot"))
		Expect(string(must(os.ReadFile(filepath.Join(dir, "condor-gpu-preemption/fault/logs/worker-1/startd.log"))))).To(ContainSubstring("claiming protocol failed"))
	})
})
