package cli

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/collect/kube/kubetest"
)

func TestRemediateIsSilentOnlyWhenAllIsWell(t *testing.T) {
	server := kubetest.New(t)
	server.Put(kubetest.Node("a"))
	expect := func(wantStatus int, wantText string, args ...string) {
		t.Helper()
		var output strings.Builder
		common := []string{"remediate", "--kubeconfig", server.Kubeconfig(), "--apply", "--record", filepath.Join(t.TempDir(), "record")}
		status := Main(t.Context(), append(common, args...), &output, &output)
		if status != wantStatus || !strings.Contains(output.String(), wantText) || wantText == "" && output.Len() > 0 {
			t.Errorf("%q: status %d, and:\n%s", args, status, &output)
		}
	}
	expect(exitPass, "")

	rejected := kubetest.Pod("team", "rejected", "a")
	rejected.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfnvidia.com/gpu"}
	server.Put(rejected)
	server.Put(kubetest.StuckPod("team", "stuck", "a"))
	expect(exitFail, "pod/team/rejected is left as it is: Wedge has no remedy for gpu-admission-failed")
	expect(exitFail, "--node-agent reads it", "--remedy", "abort-fuse", "--subject", "pod/team/stuck")
	expect(exitFail, "withheld: it needs --max-risk high", "--remedy", "force-delete")

	expect(exitUsage, "force-delete", "--remedy", "force-delet")
	expect(exitUsage, "is for Slurm", "--remedy", "reboot-node")
	expect(exitUsage, "needs a --subject", "--remedy", "restart-pods")
	expect(exitUsage, "--subject needs --remedy", "--subject", "pod/team/stuck")
	expect(exitUsage, "write pod/NAMESPACE/NAME", "--remedy", "force-delete", "--subject", "stuck")
	expect(exitUsage, "--timeout above 0", "--timeout", "0s")
	if changes := server.Changes(); len(changes) > 0 {
		t.Errorf("it changed %q", changes)
	}
	expect(exitPass, "  done\n", "--remedy", "force-delete", "--max-risk", "high")
}
