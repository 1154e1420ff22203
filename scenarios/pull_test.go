//go:build live && linux

package scenarios_test

import (
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/wedge/wedge/reports"
)

// listenOnEnginesLoopback enters the private engine's network namespace, if that is the engine in use.
func listenOnEnginesLoopback() net.Listener {
	listeners := make(chan net.Listener, 1)
	go func() {
		defer GinkgoRecover()
		defer close(listeners)
		if strings.HasSuffix(os.Getenv("DOCKER_HOST"), privateSocket) {
			runtime.LockOSThread() // never unlocked, so the thread ends with us
			namespace := must(os.Open("/run/netns/wedge-engine"))
			defer namespace.Close()
			Expect(unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)).To(Succeed())
		}
		listeners <- must(net.Listen("tcp", "127.0.0.1:0"))
	}()
	return <-listeners
}

var _ = Describe("--images pull, from a registry on loopback", nightlyOnce, Ordered, ContinueOnFailure, func() {
	var address string
	var own reports.Scenario

	// publish leaves the image in the registry, and not under that name in the engine.
	publish := func(image, path string) {
		docker("tag", image, address+"/"+path)
		docker("push", "--quiet", address+"/"+path)
		docker("rmi", address+"/"+path)
	}
	pull := func(status int, dir string, args ...string) reports.Scenario {
		GinkgoHelper()
		wedge(status, append([]string{"run", "gpu-xid", "--arm", "fault", "--images", "pull", "--out", dir}, args...)...)
		return resultIn(dir).Scenarios[0]
	}

	BeforeAll(func() {
		own = run(0, folder("before-pull"), "gpu-xid", "--arm", "fault").Scenarios[0]
		listener := listenOnEnginesLoopback()
		server := &http.Server{Handler: registry.New(registry.Logger(log.New(io.Discard, "", 0)), registry.WithBlobHandler(registry.NewDiskBlobHandler(GinkgoT().TempDir())))}
		go func() { _ = server.Serve(listener) }()
		address = listener.Addr().String()
		DeferCleanup(func() {
			Expect(server.Close()).To(Succeed())
			for name := range strings.FieldsSeq(docker("images", "--format", "{{.Repository}}:{{.Tag}}")) {
				if strings.HasPrefix(name, address+"/") {
					docker("rmi", name)
				}
			}
		})
		GinkgoT().Setenv("WEDGE_REGISTRY", address)
		publish(own.Images["tools"], "library/debian:trixie-slim")
		publish(own.Images["node"], "kindest/node:"+own.Versions["kubernetes"])
		publish(own.Images["kueue"], "kueue/kueue:"+own.Versions["kueue"])
		publish(own.Images["jobset"], "jobset/jobset:"+own.Versions["jobset"])
		publish(own.Images["devicePlugin"], "nvidia/k8s-device-plugin:"+own.Versions["devicePlugin"])
	})

	It("runs a scenario on what it pulled", func() {
		pulled := pull(0, folder("pull")).Images
		for _, part := range []string{"node", "kueue", "jobset", "devicePlugin"} {
			Expect(pulled[part]).To(HavePrefix(address + "/"))
		}
		Expect(docker("run", "--rm", "--network", "none", "--entrypoint", "containerd", pulled["node"], "--version")).
			To(ContainSubstring(" v2."), "what is served has the containerd that users run")
	})

	It("does not build what the registry lacks", func() {
		Expect(pull(3, folder("pull-missing"), "--set", "kubernetes=v1.0.1").Problems).To(ContainElement(MatchRegexp("(?i)manifest.unknown")))
	})

	It("is inconclusive if the lab does not come up, and saves its logs", func() {
		publish(own.Images["jobset"], "kindest/node:v1.0.2") // no node image at all
		dir := folder("broken-lab")
		Expect(pull(3, dir, "--set", "kubernetes=v1.0.2").Verdict).To(Equal(reports.Inconclusive))
		Expect(must(filepath.Glob(filepath.Join(dir, "lab-logs/*/serial.log")))).NotTo(BeEmpty())
		Expect(labs()).To(BeEmpty())
	})
})
