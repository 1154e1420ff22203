//go:build live

package scenarios_test

import (
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/wedge/wedge/reports"
)

func failsSeeing(words string) OmegaMatcher {
	return And(HaveField("Verdict", reports.Fail),
		HaveField("Checks", ContainElement(And(HaveField("Passed", false), HaveField("Seen", ContainSubstring(words))))))
}

var _ = It("fails each false claim, in the arm that makes it and for its own reason", nightlyOnce, func() {
	reasons := map[string]map[string]string{
		"false-cause":      {"control": "it appeared after"},
		"false-prevention": {"five-seconds-later": "it appeared after", "no-change-at-all": "it appeared after"},
		"false-remedy":     {"do-nothing": "it recovers without the remedy"},
		"false-after":      {"do-nothing": "it recovers without the remedy"},
		"false-cleared":    {"resubmit": "the symptom has not ended"},
		"false-relapse":    {"resume": "ineffective: a relapse"},
	}
	result := run(1, folder("false-claims"), must(filepath.Glob("testdata/false-claims/false-*.yaml"))...)
	Expect(result.Scenarios).To(HaveLen(len(reasons)))
	for _, s := range result.Scenarios {
		for _, arm := range s.Arms {
			if reason, isFalse := reasons[s.Name][arm.Name]; isFalse {
				Expect(arm).To(failsSeeing(reason), s.Name)
			} else {
				Expect(arm.Verdict).To(Equal(reports.Pass), "%s / %s", s.Name, arm.Name)
			}
		}
	}
})

// cleanUpSpecs check that an arm on a warm lab starts from nothing.
func cleanUpSpecs(lab *labStatus) {
	It("restores a node that a step has changed", func() {
		dir := folder("node-state")
		run(0, dir, "testdata/node-state.yaml", "--arm", "fault")
		node := regexp.MustCompile(`"nodes":\["([\w-]+)"`).FindStringSubmatch(historyIn(dir)())[1]
		Expect(docker("exec", node, "sh", "-c", "nft list tables; cat /etc/motd /proc/mounts; ls /usr/local")).NotTo(MatchRegexp("left.over"))
		again := folder("node-state-again")
		run(0, again, "testdata/node-state.yaml", "--arm", "fault")
		Expect(historyIn(again)()).To(ContainSubstring(`"nodes":["` + node + `"]`))
	})

	It("removes objects whose finalizers are the incident", nightlyOnce, func() {
		run(0, folder("serving-finalizer"), "testdata/serving-finalizer.yaml", "--arm", "fault")
		Expect(lab.kubectl("get", "namespaces,clusterqueues,resourceflavors,workloads", "--all-namespaces", "--output", "name")).NotTo(MatchRegexp("team-|workload"))
	})

	It("ends an arm whose agent is killed, and undoes its fault", func() {
		dir := folder("killed-agent")
		node := lab.Name + "-worker"
		session := shell{}.startUntil(`"text":"pause`, dir, "testdata/killed-agent.yaml", "--arm", "fault")
		Expect(docker("exec", node, "nft", "list", "tables")).To(ContainSubstring("fault-"))
		docker("exec", node, "pkill", "-KILL", "--full", "^/opt/wedge/bin/wedge-agent hold")
		Eventually(session, reactionTime).Should(gexec.Exit(3))
		Expect(resultIn(dir).Scenarios[0].Arms[0].Problems).To(ContainElement(ContainSubstring("did not hold")))
		Expect(docker("exec", node, "nft", "list", "tables")).NotTo(ContainSubstring("fault-"))
	})
}
