//go:build live

package scenarios_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/wedge/wedge/reports"
)

// printedRecipe is what a maintainer copies from ISSUE.md.
type printedRecipe struct {
	// setup creates a cluster and installs Kueue from their registries, which the suite cannot reach.
	setup    string
	commands string
	output   string
}

var fencedBlock = regexp.MustCompile("(?ms)^```(sh|text)\n(.*?)^```$")

func recipeOf(run string) (recipe printedRecipe) {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	wedge(0, "bundle", run, "--out", filepath.Join(dir, "bundle.tar.gz"))
	shell{dir: dir}.run(0, "tar", "--extract", "--strip-components=1", "--file", "bundle.tar.gz")
	_, section, _ := strings.Cut(contentOf(dir, "ISSUE.md"), "\n## How to reproduce it\n")
	section, _, _ = strings.Cut(section, "\n## ")
	Expect(section).To(ContainSubstring("These commands need only kind, kubectl and public images."))
	for i, block := range fencedBlock.FindAllStringSubmatch(section, -1) {
		switch {
		case i == 0:
			recipe.setup = block[2]
		case block[1] == "sh":
			recipe.commands += block[2]
		default:
			recipe.output = block[2]
		}
	}
	Expect(strings.ToLower(recipe.setup + recipe.commands)).NotTo(ContainSubstring("wedge"))
	return recipe
}

// A plainCluster is kind with Kueue, and with no part of Wedge in it.
type plainCluster struct {
	name string
	// shell has its kubectl.
	shell shell
}

func startPlainCluster(ran reports.Scenario) plainCluster {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	name := "wedge-bench-" + strconv.Itoa(os.Getuid())
	shell{}.run(0, "go", "build", "-o", dir, "sigs.k8s.io/kind")
	for _, component := range []string{"kueue", "jobset"} {
		rendered := contentOf(os.Getenv("WEDGE_HOME"), "cache", "manifests-"+component+"-"+ran.Versions[component], "manifests.yaml")
		write(filepath.Join(dir, component+".yaml"), rendered)
	}
	script := inRepo("hack/bench-plain-lab.sh")
	shell{}.run(0, script, "down", dir)
	DeferCleanup(func() { shell{}.run(0, script, "down", dir) })
	shell{}.run(0, script, "up", dir, ran.Images["node"], ran.Images["kueue"], ran.Images["jobset"])
	loadDebian(filepath.Join(dir, "kind"), name, ran.Images["tools"])

	kubectl := "#!/bin/sh\nexec docker exec --interactive " + name + `-control-plane kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"` + "\n"
	Expect(os.WriteFile(filepath.Join(dir, "kubectl"), []byte(kubectl), 0o700)).To(Succeed())
	return plainCluster{name: name, shell: shell{dir: dir, env: []string{"PATH=" + dir + ":" + os.Getenv("PATH")}}}
}

// loadDebian stands in for the public image: it is the lab's Debian, with Wedge's files taken out.
func loadDebian(kind, cluster, tools string) {
	GinkgoHelper()
	image := "wedge.invalid/plain-debian:" + cluster
	container := cluster + "-debian"
	docker("run", "--name", container, "--network", "none", tools,
		"rm", "/usr/local/bin/wedge-agent", "/usr/local/bin/nvidia-smi", "/usr/lib/libnvidia-ml.so.1")
	DeferCleanup(func() { docker("rm", container) })
	docker("commit", container, image)
	DeferCleanup(func() { docker("rmi", image) })
	shell{}.run(0, kind, "load", "docker-image", "--name", cluster, image)
	for _, node := range []string{"-worker", "-worker2"} {
		docker("exec", cluster+node, "ctr", "--namespace", "k8s.io", "images", "tag", image, "docker.io/library/debian:trixie-slim")
	}
}

// follow runs the commands, which differ from those printed only in the cluster's name.
func (c plainCluster) follow(commands string) string {
	GinkgoHelper()
	write(filepath.Join(c.shell.dir, "recipe.sh"), strings.ReplaceAll(commands, "kind-worker", c.name+"-worker"))
	return strings.ReplaceAll(c.shell.run(0, "timeout", "10m", "bash", "-e", "recipe.sh"), c.name+"-worker", "kind-worker")
}

var mayDiffer = regexp.MustCompile(`\d{4}-\d\d-\d\dT\S+|kind-worker\d*|-[a-z0-9]{5}\b`)

// rowsOf gives the final tables' rows, without what ISSUE.md says may differ.
func rowsOf(output string) (rows []string) {
	for line := range strings.Lines(output[max(0, strings.LastIndex(output, "\nNAME ")):]) {
		if row := strings.Join(strings.Fields(mayDiffer.ReplaceAllString(line, "*")), " "); row != "" {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

var _ = Describe("the recipe in ISSUE.md", nightlyOnce, func() {
	DescribeTable("prints what it says on a cluster with no part of Wedge in it",
		func(name, symptom string, args ...string) {
			dir := folder("recipe/" + name)
			ran := run(0, dir, append(args, "--arm", "fault")...).Scenarios[0]
			recipe := recipeOf(dir)
			Expect(recipe.setup).To(ContainSubstring("kindest/node:" + ran.Versions["kubernetes"]))
			Expect(recipe.setup).To(ContainSubstring("/kueue/releases/download/" + ran.Versions["kueue"]))
			promised := rowsOf(recipe.output)
			Expect(promised).To(ContainElement(MatchRegexp(symptom)))
			Expect(rowsOf(startPlainCluster(ran).follow(recipe.commands))).To(Equal(promised))
		},
		Entry("a pod that keeps Kueue's finalizer", "serving-finalizer", `^serve-\d Succeeded .*kueue.x-k8s.io/managed$`, "testdata/recipes/serving-finalizer.yaml"),
		Entry("a Job that is pinned to a full node", "tas-terminating", `^next\* Pending <none>`, "testdata/recipes/tas-terminating.yaml"),
		Entry("a dead FUSE mount", "fuse", `^train-0\* Failed \* <none> \* <none>$`, fuse, "--set", "cycles=1"),
	)
})
