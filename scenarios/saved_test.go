//go:build live

package scenarios_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

// smallLabUp returns a lab of one worker, and what Wedge said as it started it.
func smallLabUp() (lab labStatus, said string) {
	GinkgoHelper()
	session := start("lab", "up", "--workers", "1", "--images", images)
	Eventually(session, commandTime).Should(gexec.Exit(0))
	return labs()[0], string(session.Err.Contents())
}

var _ = Describe("a saved lab", Ordered, func() {
	savedLabs := func() string { return filepath.Join(os.Getenv("WEDGE_HOME"), "saved") }
	var first labStatus

	BeforeAll(func() {
		Expect(os.RemoveAll(savedLabs())).To(Succeed())
		DeferCleanup(os.RemoveAll, savedLabs())
		DeferCleanup(func() { wedge(0, "lab", "down") })
		first, _ = smallLabUp()
		first.kubectl("create", "configmap", "left-behind")
		docker("exec", first.Name+"-worker", "touch", "/var/lib/kubelet/left-behind.yaml", "/etc/kubernetes/left-behind")
		wedge(0, "lab", "down")
		expectNothingLeftOf(first.Name)
	})

	It("comes back with nothing of its last use, and runs a scenario", func() {
		lab, said := smallLabUp()
		Expect(said).To(And(ContainSubstring("restoring the cluster "+first.Name), Not(ContainSubstring("creating the cluster"))))
		Expect(lab.kubectl("get", "configmaps")).To(And(ContainSubstring("kube-root-ca.crt"), Not(ContainSubstring("left-behind"))))
		Expect(docker("exec", lab.Name+"-worker", "ls", "/var/lib/kubelet", "/etc/kubernetes")).NotTo(ContainSubstring("left-behind"))
		restarts := lab.kubectl("get", "pods", "--all-namespaces", "--selector", "tier!=control-plane", "--output", "jsonpath={..restartCount}")
		Expect(strings.Fields(restarts)).To(HaveEach("0"))
		run(0, folder("restored"), inRepo("examples/starter"), "--arm", "fault")
		Expect(labs()).To(ConsistOf(HaveField("Name", first.Name)))
		wedge(0, "lab", "down")
	})

	It("gives way to a new lab if it is damaged", nightlyOnce, func() {
		write(filepath.Join(savedLabs(), first.Name, first.Name+"-control-plane.tar.gz"), "damaged")
		lab, said := smallLabUp()
		Expect(said).To(ContainSubstring("the saved lab did not come up"))
		Expect(lab.Name).NotTo(Equal(first.Name))
		expectNothingLeftOf(first.Name)
	})
})
