//go:build live

package scenarios_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("a pod as people paste it", nightlyOnce, Ordered, func() {
	warmLab()

	It("is reproduced with a line deleted and a volume's name redacted", func() {
		user := shell{dir: folder("trimmed")}
		notes := user.wedge(0, "reproduce", inRepo("harness/internal/handoff/reproduce/testdata/trimmed-pod.txt"), "--out", "trimmed.yaml")
		Expect(notes).To(ContainSubstring("main mounts the volume b at /out"))
		result := run(0, folder("trimmed/run"), filepath.Join(user.dir, "trimmed.yaml"), "--arm", "control", "--arm", "fault")
		Expect(armsOf(result.Scenarios[0])["fault"].Symptom).To(BeTrue())
	})
})
