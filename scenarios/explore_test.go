//go:build live

package scenarios_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/wedge/wedge/reports"
)

type violation struct {
	Invariant, Scenario string
	Replays             struct{ Tried, Reproduced int }
	Shrunk              bool
	Control             reports.Verdict
}

type exploration struct {
	Trials     int
	Violations []violation
}

func explorationIn(dir string) (found exploration) {
	if _, err := os.Stat(filepath.Join(dir, "exploration.json")); err == nil {
		found = decoded[exploration](contentOf(dir, "exploration.json"))
	}
	return found
}

var _ = Describe("a search", nightlyOnce, func() {
	It("finds a bug of Kueue v0.19.0, keeps it when it is killed, and hands over a scenario that v0.19.2 does not show", func() {
		const searchTime = "30m"
		dir := folder("explore")
		DeferCleanup(func() { wedge(0, "lab", "down") })
		session := start("explore", "testdata/small-space.yaml", "--seed", "1", "--budget", searchTime, "--set", "kueue=v0.19.0", "--images", images, "--out", dir)
		handedOver := HaveField("Violations", ContainElement(And(HaveField("Shrunk", true), HaveField("Control", reports.Pass))))
		Eventually(explorationIn, searchTime, "2s").WithArguments(dir).Should(handedOver)
		session.Kill().Wait(reactionTime)

		found := explorationIn(dir).Violations[0]
		Expect(found.Invariant).To(Equal("no-wake-up-is-lost"))
		Expect(wedge(1, "report", dir)).To(ContainSubstring(found.Scenario))
		file := filepath.Join(dir, found.Scenario)
		wedge(0, "validate", "--strict", file)
		run(0, folder("explore-old"), file)
		fixed := run(1, folder("explore-new"), file, "--arm", "fault", "--set", "kueue=v0.19.2")
		Expect(fixed.Scenarios[0].Arms[0]).To(failedCheck("the symptom appears"))
	})
})
