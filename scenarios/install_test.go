//go:build live

package scenarios_test

import (
	"debug/elf"
	"debug/macho"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const module = "github.com/wedge/wedge"

var _ = Describe("an installed wedge", nightlyOnce, func() {
	// expectToWork gives the program an empty folder and an empty cache.
	expectToWork := func(program, version string, env ...string) shell {
		GinkgoHelper()
		user := shell{dir: GinkgoT().TempDir(), env: append(env, "WEDGE_HOME="+GinkgoT().TempDir())}
		DeferCleanup(func() { user.run(0, program, "lab", "down") })
		Expect(user.run(0, program, "version")).To(ContainSubstring(version))
		Expect(user.run(0, program, "completion", "bash")).To(ContainSubstring("__complete"))
		Expect(user.run(0, program, "__complete", "run", "fuse")).To(ContainSubstring(fuse))
		user.run(0, program, "run", fuse, "--images", images, "--set", "cycles=1", "--arm", "control,fault", "--out", "run")
		Expect(armsOf(resultIn(filepath.Join(user.dir, "run")).Scenarios[0])["fault"].Symptom).To(BeTrue())
		return user
	}

	It("runs from `go install`, through a local git URL", func() {
		bin, commit := GinkgoT().TempDir(), strings.TrimSpace(shell{}.run(0, "git", "rev-parse", "HEAD"))
		shell{dir: bin, env: []string{"GOBIN=" + bin, "CGO_ENABLED=0", "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://" + inRepo(".") + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module}}.
			run(0, "go", "install", module+"/harness/cmd/wedge@"+commit)
		expectToWork(filepath.Join(bin, "wedge"), "wedge v")
	})

	It("runs from an archive of `make dist` with no compiler, which also builds for arm64 on Linux and macOS", func() {
		const release = "v0.0.1-test"
		shell{dir: inRepo(".")}.run(0, "make", "dist", "VERSION="+release)
		shell{dir: inRepo("dist")}.run(0, "sha256sum", "--check", "checksums.txt")
		dir := GinkgoT().TempDir()
		unpacked := func(platform string) string {
			name := "wedge_" + release + "_" + platform
			shell{dir: dir}.run(0, "tar", "--extract", "--file", inRepo("dist/"+name+".tar.gz"))
			return filepath.Join(dir, name, "wedge")
		}
		forARM := unpacked("linux_arm64")
		carried := must(filepath.Glob(filepath.Join(filepath.Dir(forARM), "prebuilt/*/*/*")))
		for _, name := range []string{"wedge-agent", "wedge-node-agent", "wedge-unpack", "libnvidia-ml.so.1"} {
			Expect(carried).To(ContainElement(HaveSuffix("/" + name)))
		}
		for _, program := range append(carried, forARM) {
			Expect(must(elf.Open(program)).Machine).To(Equal(elf.EM_AARCH64), program)
		}
		Expect(must(macho.Open(unpacked("darwin_arm64"))).Cpu).To(Equal(macho.CpuArm64))

		// Building images is the one part of a run that needs Go, so the engine gets them first.
		run(0, folder("before-archive"), fuse, "--set", "cycles=1", "--arm", "fault")
		// A user who follows the manual has a link on PATH. The docker client is all else that is there.
		bin := GinkgoT().TempDir()
		program := filepath.Join(bin, "wedge")
		Expect(os.Symlink(unpacked("linux_"+runtime.GOARCH), program)).To(Succeed())
		Expect(os.Symlink(must(exec.LookPath("docker")), filepath.Join(bin, "docker"))).To(Succeed())
		user := expectToWork(program, release, "PATH="+bin, "CC=")
		Expect(user.run(0, program, "doctor")).To(ContainSubstring("none is needed"))
		user.run(0, program, "bundle", "run", "--out", "bundle.tar.gz")
	})
})
