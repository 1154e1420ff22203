//go:build live

package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/wedge/wedge/reports"
)

var _ = Describe("a team's own components", nightlyOnce, func() {
	const operator = "../examples/helm-operator"

	It("has a chart's operator survive, also from a bundle", func() {
		dir := reported("helm-operator")
		Expect(armsOf(run(0, dir, operator).Scenarios[0])["fault"].SecondsToRecover).NotTo(BeNil())
		archive := filepath.Join(GinkgoT().TempDir(), "bundle.tar.gz")
		wedge(0, "bundle", dir, "--out", archive)
		replayed := folder("helm-operator-replay")
		wedge(1, "replay", archive, "--out", replayed) // the scenario has no symptom to reproduce
		Expect(resultIn(replayed).Verdict).To(Equal(reports.Pass))
	})

	It("fails an operator that does not replace a lost pod", func() {
		arm := run(1, folder("helm-operator-false"), operator, "--arm", "fault", "--set", "replaceLostPods=false").Scenarios[0].Arms[0]
		Expect(arm).To(failedCheck("the workload is healthy again"))
	})

	It("runs a checkout of JobSet, with its manifests", func() {
		release := strings.TrimSpace(shell{dir: inRepo(".")}.run(0, "go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/jobset"))
		checkout := filepath.Join(GinkgoT().TempDir(), "jobset")
		Expect(os.CopyFS(checkout, os.DirFS(release))).To(Succeed())
		for name, added := range map[string]string{
			"main.go":                           "\nfunc init() { println(\"patched code\") }\n",
			"config/default/kustomization.yaml": "\ncommonAnnotations: {patched: manifests}\n",
		} {
			write(filepath.Join(checkout, name), contentOf(checkout, name)+added)
		}
		ran := run(0, folder("jobset-checkout"), "testdata/patched-jobset.yaml", "--arm", "control", "--set", "jobset="+checkout).Scenarios[0]
		Expect(ran.Images["jobset"]).To(HavePrefix("wedge.invalid/jobset:checkout-"))
	})

	It("finds the release of Kueue that fixed its quota leak", func() {
		Expect(wedge(0, "bisect", "kueue-failed-index-quota", "--component", "kueue", "--bad", "v0.19.0", "--good", "v0.19.2", "--out", folder("bisect"))).
			To(ContainSubstring("First fixed: v0.19.1\nLast bad: v0.19.0\n"))
	})
})
