package images

import (
	"strings"
	"testing"

	"github.com/wedge/wedge"
)

func TestNodesGetTheFilesOfTheKindThatIsLinked(t *testing.T) {
	module, err := wedge.AgentSources.ReadFile("go.mod")
	must(t, err)
	if !strings.Contains(string(module), "sigs.k8s.io/kind "+kindRelease+"\n") {
		t.Errorf("go.mod does not require kind %s; check guard-host.sh against the new release, and change kindRelease", kindRelease)
	}
	ofKind, err := kindFiles(t.Context())
	must(t, err)
	for _, script := range []string{"/usr/local/bin/entrypoint", "/kind/bin/mount-product-files.sh", "/kind/bin/create-kubelet-cgroup-v2.sh", "/kind/bin/undo-mount-hacks.sh"} {
		if !strings.HasPrefix(ofKind[script].text, "#!") {
			t.Errorf("%s would not be executable", script)
		}
	}
	pause, err := pauseImage(ofKind)
	if err != nil || pause != "registry.k8s.io/pause:3.10" {
		t.Errorf("got %q, %v", pause, err)
	}
}

// guard-host.sh applies these in place of systemd-sysctl. Only the settings of the network are a container's own.
func TestKindsKernelSettingsAreAppliedAndLeaveTheHostAlone(t *testing.T) {
	ofKind, err := kindFiles(t.Context())
	must(t, err)
	settings := 0
	for path, f := range ofKind {
		if !strings.HasPrefix(path, "/etc/sysctl.d/") {
			continue
		}
		if !strings.Contains(fixture("images/node/guard-host.sh"), path) {
			t.Errorf("%s is not applied", path)
		}
		for line := range strings.Lines(f.text) {
			if strings.HasPrefix(line, "#") || strings.TrimSpace(line) == "" {
				continue
			}
			settings++
			if !strings.HasPrefix(line, "net.ipv4.conf.") {
				t.Errorf("%s would change the host: %s", path, line)
			}
		}
	}
	if settings == 0 {
		t.Error("no setting was found")
	}
}
