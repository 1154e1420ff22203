//go:build live

package scenarios_test

import (
	"debug/elf"
	"debug/macho"
	"path/filepath"
	"runtime"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

const module = "github.com/wedge/wedge"

var _ = Describe("an installed wedge", nightlyOnce, func() {
	// expectToWork gives the program an empty folder and an empty cache.
	expectToWork := func(program, version string) {
		GinkgoHelper()
		user := shell{dir: GinkgoT().TempDir(), env: []string{"WEDGE_HOME=" + GinkgoT().TempDir()}}
		DeferCleanup(func() { user.run(0, program, "lab", "down") })
		Expect(user.run(0, program, "version")).To(ContainSubstring(version))
		Expect(user.run(0, program, "completion", "bash")).To(ContainSubstring("__complete"))
		Expect(user.run(0, program, "__complete", "run", "fuse")).To(ContainSubstring(fuse))
		user.run(0, program, "run", fuse, "--images", images, "--set", "cycles=1", "--arm", "control,fault", "--out", "run")
		Expect(armsOf(resultIn(filepath.Join(user.dir, "run")).Scenarios[0])["fault"].Symptom).To(BeTrue())
	}

	It("runs from `go install`, through a local git URL", func() {
		bin, commit := GinkgoT().TempDir(), strings.TrimSpace(shell{}.run(0, "git", "rev-parse", "HEAD"))
		shell{dir: bin, env: []string{"GOBIN=" + bin, "CGO_ENABLED=0", "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url.file://" + inRepo(".") + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module}}.
			run(0, "go", "install", module+"/harness/cmd/wedge@"+commit)
		expectToWork(filepath.Join(bin, "wedge"), "wedge v")
	})

	It("runs from an archive of `make dist`, which also builds for arm64 on Linux and macOS", func() {
		const release = "v0.0.1-test"
		shell{dir: inRepo(".")}.run(0, "make", "dist", "VERSION="+release)
		shell{dir: inRepo("dist")}.run(0, "sha256sum", "--check", "checksums.txt")
		dir := GinkgoT().TempDir()
		unpacked := func(platform string) string {
			name := "wedge_" + release + "_" + platform
			shell{dir: dir}.run(0, "tar", "--extract", "--file", inRepo("dist/"+name+".tar.gz"))
			return filepath.Join(dir, name, "wedge")
		}
		Expect(must(elf.Open(unpacked("linux_arm64"))).Machine).To(Equal(elf.EM_AARCH64))
		Expect(must(macho.Open(unpacked("darwin_arm64"))).Cpu).To(Equal(macho.CpuArm64))
		expectToWork(unpacked("linux_"+runtime.GOARCH), release)
	})
})
