package cli

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
	"github.com/wedge/wedge/reports"
)

func listedNames(t *testing.T, flags ...string) (names []string, status int) {
	t.Helper()
	var out, errs bytes.Buffer
	status = Main(t.Context(), append([]string{"list", "-o", "json"}, flags...), &out, &errs)
	var entries []catalogue.Entry
	if err := json.Unmarshal(out.Bytes(), &entries); err != nil {
		t.Fatalf("%v\n%s", err, &errs)
	}
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names, status
}

func TestListFiltersByComponentAndTag(t *testing.T) {
	names, _ := listedNames(t, "--component", "Slurm", "--tag", "gpu")
	if !slices.Contains(names, "slurm-gpu-missing") || slices.Contains(names, "slurm-stale-drain") || slices.Contains(names, "gpu-xid") {
		t.Errorf("got %q", names)
	}
	names, status := listedNames(t, "--component", "slurm,htcondor")
	if len(names) > 0 || status != exitFail {
		t.Errorf("no scenario has both, and it gave %q with status %d", names, status)
	}
}

func TestListFindsAPastedMessage(t *testing.T) {
	for message, want := range map[string]string{
		`MountVolume.SetUp failed for volume "creds" : secret "hf-token" not found`:               "missing-volume",
		`0/3 nodes are available: persistentvolumeclaim "my-data" not found.`:                     "missing-volume",
		"[8123.4] NVRM: Xid (PCI:0000:3b:00): 48, pid=9, An uncorrectable double bit error (DBE)": "gpu-xid",
	} {
		if names, _ := listedNames(t, "--search", message); !slices.Contains(names, want) || slices.Contains(names, "queue-backlog") {
			t.Errorf("%q finds %q, want %s", message, names, want)
		}
	}
}

func TestAFindingNamesItsScenario(t *testing.T) {
	const sample = "../../../fixtures/evidence/gres-drain-scontrol.txt"
	for _, line := range []string{"diagnose " + sample, "explain slurm-node-drained/gres-mismatch", "explain slurm-node-drained"} {
		if _, stdout, _ := wedge(t.Context(), line); !strings.Contains(stdout, "reproduce: wedge run slurm-gpu-missing --arm fault") {
			t.Errorf("wedge %s:\n%s", line, stdout)
		}
	}
	_, stdout, _ := wedge(t.Context(), "diagnose -o json "+sample)
	var diagnosis reports.Diagnosis
	if err := json.Unmarshal([]byte(stdout), &diagnosis); err != nil || diagnosis.Findings[0].Scenario != "slurm-gpu-missing" {
		t.Errorf("%v\n%s", err, stdout)
	}
}
