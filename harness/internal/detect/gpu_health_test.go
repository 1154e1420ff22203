package detect

import (
	"testing"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

func loggedXID(device string, xid int) evidence.GPUError {
	return evidence.GPUError{Remark: evidence.Remark{Node: "n1", Source: "kernel", Text: "NVRM: Xid"}, Device: device, XID: xid}
}

func readByNVML(gpus ...nodefacts.GPU) map[string]nodefacts.Facts {
	return onN1(nodefacts.Facts{GPUs: gpus})
}

func TestAnXIDHasOneGradeWhoeverReportsIt(t *testing.T) {
	for xid, want := range map[int]string{
		13:  "",
		43:  "",
		48:  "xid confirmed recover-gpu",
		63:  "xid likely ",
		79:  "fallen-off-bus confirmed recover-gpu",
		94:  "xid likely ",
		109: "xid confirmed recover-gpu",
		999: "xid confirmed recover-gpu",
	} {
		for source, ev := range map[string]evidence.Set{
			"a log": {GPUErrors: []evidence.GPUError{loggedXID("0000:3b:00", xid)}},
			"NVML":  {Facts: readByNVML(nodefacts.GPU{UUID: "GPU-a", XIDs: []int{xid}})},
		} {
			got := ""
			for _, f := range findingsOf(gpuUnhealthy, ev) {
				got += f.Cause + " " + string(f.Confidence) + " " + f.Remedy
			}
			if got != want {
				t.Errorf("XID %d from %s: got %q, want %q", xid, source, got, want)
			}
		}
	}
}

func TestALoggedXIDStaysUnlessNVMLReportsThatGPU(t *testing.T) {
	logged := []evidence.GPUError{loggedXID("GPU-a", 48)}
	healthy := nodefacts.GPU{UUID: "GPU-a"}
	broken := nodefacts.GPU{UUID: "GPU-a", Recovery: nodefacts.NeedsReset}
	otherBroken := nodefacts.GPU{Index: 1, UUID: "GPU-b", Lost: true}
	const fromTheLog = "xid confirmed gpu/n1/GPU-a"
	cases{
		"NVML failed":       {evidence.Set{GPUErrors: logged, Facts: readByNVML()}, []string{fromTheLog}},
		"NVML came late":    {evidence.Set{GPUErrors: logged, Facts: readByNVML(healthy)}, []string{fromTheLog}},
		"the same GPU":      {evidence.Set{GPUErrors: logged, Facts: readByNVML(broken)}, []string{"xid confirmed gpu/n1/0"}},
		"another GPU":       {evidence.Set{GPUErrors: logged, Facts: readByNVML(healthy, otherBroken)}, []string{"fallen-off-bus confirmed gpu/n1/1", fromTheLog}},
		"nobody saw an XID": {evidence.Set{Facts: readByNVML(broken)}, []string{"xid likely gpu/n1/0"}},
	}.run(t, gpuUnhealthy)
}

func TestWhatIsNewerThanTheFirstRelease(t *testing.T) {
	for name, test := range map[string]struct {
		finding Finding
		newer   bool
	}{
		"a released cause":   {Finding{ID: "gpu-unhealthy", Cause: "xid", Details: map[string]string{"xid": "48"}}, false},
		"no cause":           {Finding{ID: "jobset-interrupted", Cause: Unknown}, false},
		"a scenario's own":   {Finding{ID: "my-detector", Cause: "mine"}, false},
		"a new cause":        {Finding{ID: "gpu-unhealthy", Cause: "sxid"}, true},
		"a newly graded XID": {Finding{ID: "gpu-unhealthy", Cause: "xid", Details: map[string]string{"xid": "109"}}, true},
	} {
		if got := Newer(test.finding); got != test.newer {
			t.Errorf("%s: newer is %t", name, got)
		}
	}
}
