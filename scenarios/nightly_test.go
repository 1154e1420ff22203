//go:build live

package scenarios_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/wedge/wedge/reports"
)

// nightlyOnce marks what only the first shard of a night runs.
var nightlyOnce = Label("nightly", "once")

// A listed is a scenario as `wedge list` describes it.
type listed struct {
	Name       string
	WithoutBug map[string]string
	Race       *struct{ Shown, Runs float64 }
}

func catalogue() []listed {
	GinkgoHelper()
	return decoded[[]listed](wedge(0, "list", "-o", "json"))
}

// thisShard leaves out the races, since one run of a race may be inconclusive.
func thisShard() (args []string) {
	for _, s := range catalogue() {
		if s.Race == nil {
			args = append(args, s.Name)
		}
	}
	if shard := os.Getenv("WEDGE_SHARD"); shard != "" {
		args = append(args, "--shard", shard)
	}
	return args
}

var _ = Describe("the catalogue", Label("nightly"), Ordered, ContinueOnFailure, func() {
	var dir string

	It("passes", func() {
		dir = reported("catalogue")
		run(0, dir, thisShard()...)
	})

	It("gives the same findings from the evidence that it saved", func() { expectTheSameFindingsOffline(dir) })

	It("fails, scenario by scenario, without the detectors that the fault arm relies on", func() {
		without := []string{"--arm", "fault"}
		for _, s := range resultIn(dir).Scenarios {
			fault := armsOf(s)["fault"]
			if fault.SecondsToDetect == nil {
				continue // it expects no finding
			}
			without = append(without, s.Name)
			for _, f := range fault.Findings {
				without = append(without, "--without", f.ID)
			}
		}
		Expect(without).To(ContainElement("--without"), "no scenario of this shard expects a finding; use fewer shards")
		for _, s := range run(1, folder("catalogue-without"), without...).Scenarios {
			Expect(s.Arms[0]).To(And(HaveField("Verdict", reports.Fail), HaveField("Symptom", true), failedCheck("finding ")), s.Name)
		}
	})
})

// The catalogue's own run has the releases with each bug, so this is the other side of every `affects`.
var _ = It("shows no symptom on a release without the bug", nightlyOnce, func() {
	namesByLab := map[string][]string{}
	for _, s := range catalogue() {
		if s.WithoutBug != nil {
			flags := asMatrix(s.WithoutBug)
			namesByLab[flags] = append(namesByLab[flags], s.Name)
		}
	}
	Expect(namesByLab).NotTo(BeEmpty())
	for i, flags := range slices.Sorted(maps.Keys(namesByLab)) {
		args := slices.Concat(namesByLab[flags], strings.Fields(flags), []string{"--arm", "fault"})
		for _, s := range run(0, reported(fmt.Sprint("without-bug-", i+1)), args...).Scenarios {
			Expect(s.Arms[0].Symptom).To(BeFalse(), s.Name)
		}
	}
})

// asMatrix gives releases as --matrix, and not --set, so that the night's report keeps the two sides of a scenario apart.
func asMatrix(releases map[string]string) string {
	var flags []string
	for _, component := range slices.Sorted(maps.Keys(releases)) {
		flags = append(flags, "--matrix "+component+"="+releases[component])
	}
	return strings.Join(flags, " ")
}

var _ = It("shows each race, in enough repeats for its declared rate", nightlyOnce, func() {
	const chanceOfMissingAll = 0.001
	for _, s := range catalogue() {
		if s.Race == nil {
			continue
		}
		repeats := math.Ceil(math.Log(chanceOfMissingAll) / math.Log(1-s.Race.Shown/s.Race.Runs))
		dir := folder("race-" + s.Name)
		session := start("run", s.Name, "--images", images, "--out", dir, "--repeat", strconv.Itoa(max(2, int(repeats))))
		Expect(session.Wait(commandTime).ExitCode()).To(BeElementOf(0, 3), "%s: a miss is inconclusive, and nothing may fail", s.Name)
		Expect(resultIn(dir).Rates).To(ConsistOf(HaveField("Reproduced", BeNumerically(">", 0))), s.Name)
	}
})

var _ = Describe("the version matrix", nightlyOnce, Ordered, ContinueOnFailure, func() {
	const quota = "kueue-failed-index-quota"
	var dir string

	It("shows Kueue's quota leak in v0.19.0, and not in v0.19.1", func() {
		dir = reported("matrix")
		columns := run(0, dir, quota, "--matrix", "kueue=v0.19.0,v0.19.1").Scenarios
		Expect(columns).To(HaveExactElements(HaveField("Versions", HaveKeyWithValue("kueue", "v0.19.0")), HaveField("Versions", HaveKeyWithValue("kueue", "v0.19.1"))))
		Expect(armsOf(columns[0])["fault"]).To(And(HaveField("Symptom", true), HaveField("Findings", ConsistOf(HaveField("ID", "quota-leak")))))
		Expect(armsOf(columns[1])["fault"]).To(And(HaveField("Symptom", false), HaveField("Findings", BeEmpty())))
	})

	It("fails a local image that claims the fix and lacks it", func() {
		const own = "example.invalid/my-kueue:dev"
		docker("tag", resultIn(dir).Scenarios[0].Images["kueue"], own)
		DeferCleanup(docker, "rmi", own)
		column := run(1, folder("own-kueue"), quota, "--arm", "fault", "--matrix", "kueue=v0.19.1@"+own).Scenarios[0]
		Expect(column.Images).To(HaveKeyWithValue("kueue", own))
		Expect(column.Arms[0]).To(failedCheck("the symptom stays away"))
	})

	It("has a bundle whose script shows the leak with no Wedge", func() {
		Expect(unpackedBundleOf(dir).run(0, "./repro.sh")).To(ContainSubstring("REPRODUCED"))
	})
})
