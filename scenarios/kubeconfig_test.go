//go:build live

package scenarios_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/wedge/wedge/reports"
)

func finding(id, cause string, confidence reports.Confidence) OmegaMatcher {
	return And(HaveField("ID", id), HaveField("Cause", cause), HaveField("Confidence", confidence))
}

// installRoles applies the shipped roles, by way of a file in dir.
func (l labStatus) installRoles(dir string) {
	GinkgoHelper()
	write(filepath.Join(dir, "rbac.yaml"), wedge(0, "diagnose", "--print-rbac"))
	docker("cp", filepath.Join(dir, "rbac.yaml"), l.Name+"-control-plane:/rbac.yaml")
	l.kubectl("apply", "-f", "/rbac.yaml")
}

// account writes into dir the kubeconfig of a new service account, with some of the shipped roles in its namespace and some in all.
func (l labStatus) account(dir, namespace, name string, inNamespace []string, everywhere ...string) string {
	GinkgoHelper()
	l.kubectl("create", "serviceaccount", name, "-n", namespace)
	for _, role := range inNamespace {
		l.kubectl("create", "rolebinding", name+role, "-n", namespace, "--clusterrole", role, "--serviceaccount", namespace+":"+name)
	}
	for _, role := range everywhere {
		l.kubectl("create", "clusterrolebinding", namespace+name+role, "--clusterrole", role, "--serviceaccount", namespace+":"+name)
	}
	config := must(clientcmd.LoadFromFile(l.Kubeconfig))
	context := config.Contexts[config.CurrentContext]
	context.Namespace = namespace
	config.AuthInfos[context.AuthInfo] = &clientcmdapi.AuthInfo{Token: l.kubectl("create", "token", name, "-n", namespace)}
	path := filepath.Join(dir, name)
	Expect(clientcmd.WriteToFile(*config, path)).To(Succeed())
	return path
}

// kubeconfigSpecs use a lab that has two stuck pods, on two nodes, as somebody's own cluster.
func kubeconfigSpecs(lab *labStatus) {
	var operator shell
	var namespace, agentImage string
	stuck := func(confidence reports.Confidence) OmegaMatcher {
		one := finding("pod-stuck-terminating", "dead-fuse-mount", confidence)
		return HaveField("Findings", ContainElements(one, one))
	}
	account := func(name string, inNamespace []string, everywhere ...string) string {
		return lab.account(operator.dir, namespace, name, inNamespace, everywhere...)
	}
	on := func(kubeconfig string, status int, args ...string) string {
		GinkgoHelper()
		return operator.wedge(status, append(args, "--kubeconfig", kubeconfig, "--threshold", "overdue=10s", "-o", "json")...)
	}
	deadMounts := func() (count int) {
		for node := range strings.FieldsSeq(lab.kubectl("get", "nodes", "-l", "node-pool="+namespace, "-o", "jsonpath={.items[*].metadata.name}")) {
			count += len(strings.Fields(docker("exec", node, "sh", "-c",
				`for m in $(awk '$3 ~ /^fuse\./ && $2 ~ /empty-dir/ {print $2}' /proc/mounts | sort -u); do stat -f $m >/dev/null 2>&1 || echo $m; done`)))
		}
		return count
	}

	BeforeAll(func() {
		dir := folder("kept")
		agentImage = run(0, dir, fuse, "--set", "cycles=1", "--arm", "fault", "--keep").Scenarios[0].Images["tools"]
		namespace = regexp.MustCompile(`"began":\{"id":"([\w-]+)"`).FindStringSubmatch(historyIn(dir)())[1]
		operator = shell{dir: GinkgoT().TempDir()}
		operator.env = []string{"DOCKER_HOST=unix://" + filepath.Join(operator.dir, "no-engine.sock")}
		operator.wedge(3, "lab", "status")
		lab.installRoles(operator.dir)
	})

	It("diagnoses with the shipped role, and names what less access hides", func() {
		Expect(decoded[reports.Diagnosis](on(account("reader", nil, "wedge-diagnose"), 1, "diagnose"))).
			To(And(stuck(reports.Likely), HaveField("Warnings", BeEmpty())))
		Expect(decoded[reports.Diagnosis](on(account("tenant", []string{"wedge-diagnose"}), 1, "diagnose"))).
			To(And(stuck(reports.Likely), HaveField("Warnings", ContainElement(ContainSubstring("could not see nodes")))))
		on(account("nobody", nil), 3, "diagnose")
	})

	It("finds the same in what kubectl prints", func() {
		later := time.Now().Add(10 * time.Minute).Format(time.RFC3339) // files have the default thresholds
		for _, command := range []string{"get pods -o yaml", "get pods,jobs,workloads -o json", "cluster-info dump"} {
			write(filepath.Join(operator.dir, "pasted"), lab.kubectl(append(strings.Fields(command), "-n", namespace)...))
			Expect(decoded[reports.Diagnosis](operator.wedge(1, "diagnose", "pasted", "--at", later, "-o", "json"))).To(stuck(reports.Likely), command)
		}
	})

	It("confirms the cause through the node agent, and remediates only when told, one node at a time", func() {
		type remediation struct{ Steps []remedyStep }
		steps := func(first, second string) OmegaMatcher {
			withRemedies := func(r remediation) []remedyStep {
				return slices.DeleteFunc(r.Steps, func(step remedyStep) bool { return step.Status == "no-remedy" })
			}
			return WithTransform(withRemedies, HaveExactElements(HaveField("Status", first), HaveField("Status", second)))
		}
		admin := account("admin", []string{"wedge-node-agent"}, "wedge-diagnose", "wedge-remediate")
		withAgent := func(status int, args ...string) string {
			GinkgoHelper()
			return on(admin, status, append(args, "--node-agent", "--node-agent-image", agentImage)...)
		}
		Expect(decoded[reports.Diagnosis](withAgent(1, "diagnose"))).To(And(stuck(reports.Confirmed), HaveField("Warnings", BeEmpty())))
		Expect(decoded[remediation](withAgent(1, "remediate", "--record", "record"))).To(steps("planned", "withheld"))
		Expect(deadMounts()).To(Equal(2))
		Expect(filepath.Join(operator.dir, "record")).NotTo(BeAnExistingFile())

		Expect(decoded[remediation](withAgent(1, "remediate", "--record", "record", "--apply"))).To(steps("done", "withheld"))
		Expect(deadMounts()).To(Equal(1))
		Expect(contentOf(operator.dir, "record")).To(And(ContainSubstring(`"action":`), ContainSubstring(`"status":"done"`)))
		Eventually(lab.kubectl, reactionTime, "1s").WithArguments("get", "pods", "-A", "-o", "name").ShouldNot(ContainSubstring("wedge-node-agent"))
	})
}
