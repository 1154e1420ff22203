//go:build live

package scenarios_test

import (
	"cmp"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/wedge/wedge/reports"
)

const (
	drain = "slurm-kill-task-failed"
	// hanging is in a history once a process is blocked on a FUSE mount.
	hanging = `"wchan":"request_wait_answer"`
)

// inventory lists all that the engine has, and the host's mounts, which a container's would be among.
func inventory() []string {
	GinkgoHelper()
	return []string{docker("ps", "--all", "--quiet"), docker("network", "ls", "--quiet"), docker("volume", "ls", "--quiet"),
		shell{}.run(0, "findmnt", "--raw", "--output", "TARGET")}
}

// blockedIn counts a container's tasks that wait for a FUSE daemon.
func blockedIn(container string) string {
	return docker("exec", container, "sh", "-c", "ps -eLo wchan:32 | grep -c request_wait_answer || true")
}

func batchLabOf(dir string) string {
	return regexp.MustCompile(`"began":\{"id":"(wedge-\w+)"`).FindStringSubmatch(historyIn(dir)())[1]
}

// startUntil returns a run whose history has got as far as this text.
func (s shell) startUntil(text, dir string, args ...string) *gexec.Session {
	GinkgoHelper()
	session := s.start(inRepo("bin/wedge"), append([]string{"run", "--images", images, "--out", dir}, args...)...)
	Eventually(func() string {
		if session.ExitCode() != -1 {
			StopTrying("the run has ended").Now()
		}
		return historyIn(dir)()
	}, commandTime, "50ms").Should(ContainSubstring(text))
	return session
}

func expectInconclusiveBecause(cause string, session *gexec.Session, dir string) {
	GinkgoHelper()
	Eventually(session, reactionTime).Should(gexec.Exit(3))
	Expect(string(session.Out.Contents())).To(ContainSubstring(cause))
	Expect(decoded[reports.Result](contentOf(dir, "result.json")).Scenarios[0].Arms).
		To(HaveEach(And(HaveField("Verdict", reports.Inconclusive), HaveField("Problems", ContainElement(ContainSubstring(cause))))))
}

// relayEngine gives a socket that leads to the engine until cut is called. To its client, the engine has then died.
func relayEngine() (host string, cut func()) {
	target := strings.TrimPrefix(cmp.Or(os.Getenv("DOCKER_HOST"), docker("context", "inspect", "--format", "{{.Endpoints.docker.Host}}")), "unix://")
	listener := must(net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(GinkgoT().TempDir(), "engine")}))
	dead := make(chan struct{})
	pass := func(to, from *net.UnixConn) {
		_, _ = io.Copy(to, from)
		_ = to.CloseWrite()
	}
	go func() {
		for {
			client, err := listener.AcceptUnix()
			if err != nil {
				return
			}
			engine, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: target})
			if err != nil {
				_ = client.Close()
				continue
			}
			go pass(client, engine)
			go pass(engine, client)
			go func() { <-dead; _, _ = client.Close(), engine.Close() }()
		}
	}()
	cut = sync.OnceFunc(func() { _ = listener.Close(); close(dead) })
	DeferCleanup(cut)
	return "unix://" + listener.Addr().String(), cut
}

var _ = Describe("on a host where things go wrong", func() {
	BeforeEach(func() {
		// Named as Wedge names its own, and not its own.
		docker("volume", "create", "--label", "wedge.lab=wedge-nobody", "wedge-nobody")
		before := inventory()
		DeferCleanup(func() {
			wedge(0, "lab", "down")
			Expect(inventory()).To(Equal(before))
			docker("volume", "rm", "wedge-nobody")
		})
	})

	It("removes a lab whose run was killed while the engine was creating its nodes", func() {
		dir, volumes := folder("killed-start"), len(strings.Fields(docker("volume", "ls", "--quiet")))
		session := start("run", fuse, "--workers", "2", "--images", images, "--out", dir)
		Eventually(session.Err, commandTime).Should(gbytes.Say(labStarts))
		lab := labs()[0].Name
		// A node's own volume comes first, and the engine lists the node only once that is filled.
		Eventually(func() int { return len(strings.Fields(docker("volume", "ls", "--quiet"))) }, reactionTime).Should(BeNumerically(">", volumes+1))
		session.Kill().Wait(reactionTime)
		wedge(0, "lab", "down")
		Consistently(docker, "5s", "500ms").WithArguments("ps", "--all", "--quiet", "--filter", "name="+lab).Should(BeEmpty())
		Expect(wedge(3, "report", dir)).To(ContainSubstring("did not run to its end"))
	})

	It("frees a blocked process when it is killed in a remedy, and the next run cleans up", func() {
		dir := folder("killed-remedy")
		session := shell{}.startUntil(`"refusal":`, dir, drain, "--arm", "resume-clean-node")
		lab := batchLabOf(dir)
		Expect(blockedIn(lab + "-worker-1")).NotTo(Equal("0"))
		session.Kill().Wait(reactionTime)
		Eventually(blockedIn, reactionTime).WithArguments(lab + "-worker-1").Should(Equal("0"))
		Expect(wedge(3, "report", dir)).To(ContainSubstring("finding slurm-node-drained"))
		run(0, folder("after-killed-remedy"), "slurm-gpu-missing", "--arm", "fault")
		expectNothingLeftOf(lab)
	})

	It("is inconclusive when the engine dies, and says so", func() {
		dir := folder("dead-engine")
		host, cut := relayEngine()
		session := shell{env: []string{"DOCKER_HOST=" + host}}.startUntil(hanging, dir, drain, "--arm", "fault")
		cut()
		expectInconclusiveBecause("the Docker engine stopped answering", session, dir)
		Eventually(blockedIn, reactionTime).WithArguments(batchLabOf(dir) + "-worker-1").Should(Equal("0"))
	})

	It("is inconclusive when the disk fills, and keeps its results", func() {
		dir := folder("full-disk")
		// The small disk is in a mount namespace of its own, so the results are copied out of it.
		const script = `mkdir small && mount -t tmpfs -o size=100m tmpfs small || exit
			"$@" --out small/run & run=$!
			until grep -qs request_wait_answer small/run/history.jsonl; do kill -0 $run || exit; sleep 0.1; done
			cat /dev/zero >small/filler
			wait $run; status=$?
			cp -r small/run/. . && exit $status`
		session := shell{dir: dir}.start("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
			inRepo("bin/wedge"), "run", drain, "--arm", "fault", "--images", images)
		Eventually(session, commandTime).Should(gexec.Exit())
		expectInconclusiveBecause("the disk of small/run is full", session, dir)
		Expect(os.Remove(filepath.Join(dir, "result.json"))).To(Succeed())
		Expect(wedge(3, "report", dir)).To(ContainSubstring("is full"), "the history is whole")
	})

	It("lets two runs hang and abort mounts at once, each in a lab of its own", nightlyOnce, func() {
		first, second := folder("first-of-two"), folder("second-of-two")
		flags := []string{"unkillable-mount", "--workers", "1", "--arm"}
		other := start(append([]string{"run", "--images", images, "--out", second}, append(flags, "abort-fuse")...)...)
		session := shell{}.startUntil(`"began":`, first, append(flags, "fault,lazy-unmount")...)
		refused := start("run", fuse, "--out", first).Wait(reactionTime)
		Expect(refused).To(gexec.Exit(2))
		Expect(refused.Err).To(gbytes.Say("another run is writing in"))
		Expect(labs()).To(And(HaveLen(2), HaveEach(HaveField("State", "in use"))))
		wedge(3, "lab", "down")
		Eventually(other, commandTime).Should(gexec.Exit(0))
		Eventually(session, commandTime).Should(gexec.Exit(0))
	})
})
