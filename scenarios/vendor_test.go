//go:build live

package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// unpackedBundleOf is a vendor's shell in the run's bundle. Its go, cc, kind and wedge only fail.
func unpackedBundleOf(run string) shell {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	archive := filepath.Join(dir, "bundle.tar.gz")
	wedge(0, "bundle", run, "--out", archive)
	Expect(must(os.Stat(archive)).Size()).To(BeNumerically("<", 25_000_000), "GitHub's limit for an attachment")
	shell{dir: dir}.run(0, "tar", "--extract", "--strip-components=1", "--file", archive)
	missing := GinkgoT().TempDir()
	for _, tool := range []string{"go", "cc", "kind", "wedge", "mmdebstrap", "zstd"} {
		Expect(os.Symlink("/bin/false", filepath.Join(missing, tool))).To(Succeed())
	}
	before := docker("ps", "--all", "--quiet")
	DeferCleanup(func() { Expect(docker("ps", "--all", "--quiet")).To(Equal(before), "repro.sh removes its lab") })
	return shell{dir: dir, env: []string{"PATH=" + missing + ":" + os.Getenv("PATH")}}
}

func sample(name string) string { return inRepo("fixtures/evidence/" + name) }

var _ = Describe("from evidence to a vendor's report", nightlyOnce, Ordered, ContinueOnFailure, func() {
	var user shell
	warmLab()
	BeforeAll(func() { user = shell{dir: folder("vendor")} })

	reproduce := func(name, evidence string) string {
		GinkgoHelper()
		user.wedge(0, "reproduce", evidence, "--out", name+".yaml")
		user.wedge(0, "validate", name+".yaml")
		return filepath.Join(user.dir, name+".yaml")
	}

	It("reproduces a stuck pod, a missing volume and two Slurm drains", func() {
		for _, name := range []string{"stuck-pod.yaml", "secret-key-events.txt", "kill-task-failed.txt", "gres-drain-scontrol.txt"} {
			short, _, _ := strings.Cut(name, ".")
			result := run(0, folder("vendor/"+short), reproduce(short, sample(name)), "--arm", "control", "--arm", "fault")
			Expect(armsOf(result.Scenarios[0])["fault"].Symptom).To(BeTrue())
		}
	})

	It("does not reproduce the same pod with a lazy unmount, or without Bidirectional propagation", func() {
		for name, edit := range map[string][2]string{"lazy": {"fusermount -u ", "fusermount -uz "}, "private": {"      mountPropagation: Bidirectional\n", ""}} {
			edited := filepath.Join(user.dir, name+"-pod.yaml")
			Expect(contentOf(sample("stuck-pod.yaml"))).To(ContainSubstring(edit[0]))
			write(edited, strings.Replace(contentOf(sample("stuck-pod.yaml")), edit[0], edit[1], 1))
			Expect(run(1, folder("vendor/"+name), reproduce(name, edited), "--arm", "fault").Scenarios[0].Arms[0]).
				To(And(HaveField("Symptom", false), failedCheck("the symptom appears")))
		}
	})

	It("shrinks the stuck pod to what it needs", func() {
		needed, dropped, _ := strings.Cut(user.wedge(0, "shrink", "stuck-pod.yaml", "--images", images, "--out", "small.yaml"), "Not needed")
		Expect(needed).To(ContainSubstring("Bidirectional propagation in fuse: without it, the symptom does not appear"))
		Expect(dropped).To(And(ContainSubstring("subPaths"), ContainSubstring("GPUs"), ContainSubstring("second replica"), Not(ContainSubstring("untried"))))
	})

	It("replays that as an anonymized bundle, in another folder", func() {
		user.wedge(0, "run", "small.yaml", "--images", images, "--out", "small")
		vendor := shell{dir: GinkgoT().TempDir()}
		user.wedge(0, "bundle", "small", "--anonymize", "--out", filepath.Join(vendor.dir, "bug.tar.gz"))
		Expect(vendor.wedge(0, "replay", "bug.tar.gz", "--images", images)).To(ContainSubstring("\nREPRODUCED"))
	})

	It("replays a bundle that the first release wrote", func() {
		released := inRepo("harness/internal/handoff/bundle/testdata/released/bundle-v1.tar.gz")
		Expect(shell{dir: GinkgoT().TempDir()}.wedge(0, "replay", released, "--images", images)).To(ContainSubstring("\nREPRODUCED"))
	})

	It("has scripts that show the FUSE incident and the drain with no Wedge installed, and only with the cause", func() {
		dir := folder("vendor/fuse")
		run(0, dir, fuse, "--set", "cycles=1", "--arm", "fault")
		for _, run := range []string{dir, filepath.Join(user.dir, "kill-task-failed")} {
			vendor := unpackedBundleOf(run)
			Expect(vendor.run(0, "./repro.sh")).To(ContainSubstring("\nREPRODUCED"))
			Expect(vendor.run(1, "./repro.sh", "control")).To(ContainSubstring("NOT REPRODUCED"))
		}
	})
})
