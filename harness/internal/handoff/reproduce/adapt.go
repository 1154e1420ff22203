package reproduce

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/scenario"
)

const firstWorker scenario.Worker = "worker-1"

// adaptable names, by cause, the built-in scenarios that can take the incident's own values.
// Whole fields are replaced, so the built-in's wording does not matter.
var adaptable = map[string]string{
	"xid":              "gpu-xid",
	"kill-task-failed": "slurm-kill-task-failed",
	"gres-mismatch":    "slurm-gpu-missing",
}

var gresCounts = regexp.MustCompile(`\((\d+) < (\d+)\)`)

// adapt tells whether the evidence had values for the scenario's cause.
func (d *drafter) adapt(spec *scenario.Spec) bool {
	switch d.finding.Cause {
	case "xid":
		xid, err := strconv.Atoi(d.finding.Details["xid"])
		if err == nil {
			d.adaptXID(spec, xid)
			return true
		}
	case "kill-task-failed":
		mount := d.finding.Details["mount"]
		if plainMount.MatchString(mount) {
			d.adaptHungMount(spec, "/mnt"+mount)
			d.change(fmt.Sprintf("the hung mount %s is a FUSE mount, at /mnt%[1]s", mount))
			return true
		}
		d.guess("the job was blocked on a hung mount: the evidence does not say why it could not be killed")
	case "gres-mismatch":
		counts := gresCounts.FindStringSubmatch(d.finding.Summary)
		if counts == nil {
			return false
		}
		found, _ := strconv.Atoi(counts[1])
		configured, _ := strconv.Atoi(counts[2])
		if found < configured && configured <= fakegpu.MaxCount {
			d.adaptLostGPUs(spec, found, configured)
			d.keep(fmt.Sprintf("%d GPUs configured, of which %d are found", configured, found))
			return true
		}
	}
	return false
}

// expect has the scenario expect the incident's finding alone, with this test of it.
func (d *drafter) expect(spec *scenario.Spec, where string) {
	spec.Findings = []scenario.Finding{{ID: scenario.FindingID(d.finding.ID), Cause: d.finding.Cause, Where: &scenario.FindingTest{Expr: scenario.CEL(where)}}}
}

func (d *drafter) adaptXID(spec *scenario.Spec, xid int) {
	spec.Params["xid"] = scenario.NumberParam(xid)
	spec.Summary = fmt.Sprintf("A GPU raises XID %d, and its node can no longer run an 8-GPU job.", xid)
	d.expect(spec, "finding.details.xid == string(params.xid)")
	d.keep(fmt.Sprintf("XID %d", xid))
}

func (d *drafter) adaptHungMount(spec *scenario.Spec, path string) {
	spec.Given = []scenario.Step{
		execOn(firstWorker, fmt.Sprintf("mkdir -p %s && setsid -f wedge-agent bucketfs /shared/data %[1]s >/dev/null 2>&1", path)),
		waitUntil(`nodes[0].mounts.exists(m, m.state == "alive")`),
		execOn(scenario.Controller, fmt.Sprintf("sbatch -J train -w worker-1 -o /dev/null --wrap 'exec wedge-agent train --checkpoints %s'", path)),
		execOn(firstWorker, "until [ -e /shared/data/rank-0.ckpt ]; do sleep 0.2; done"),
	}
	d.expect(spec, fmt.Sprintf("finding.details.?mount == optional.of(%q)", path))
	spec.Then = nil // they look for the built-in's own path
}

func (d *drafter) adaptLostGPUs(spec *scenario.Spec, found, configured int) {
	eachLost := func(command string) string {
		return fmt.Sprintf("for n in $(seq %d %d); do %s; done", found, configured-1, command)
	}
	spec.Lab.Slurm.GPUs = configured
	spec.When = []scenario.Step{
		asCause(execOn(firstWorker, eachLost("rm /dev/gpu/nvidia$n"))),
		execOn(firstWorker, "restart-slurmd"),
		asCause(waitUntil("slurmNodes[0].outOfService")),
		execOn(scenario.Controller, fmt.Sprintf("sbatch -J train --gres gpu:%d -o /dev/null --wrap true", configured)),
	}
	d.expect(spec, fmt.Sprintf(`finding.summary.contains("(%d < %d)")`, found, configured))
	for i := range spec.Remedies {
		if remedy := &spec.Remedies[i]; remedy.Use == "" {
			remedy.Steps = []scenario.Step{
				execOn(firstWorker, eachLost("mknod /dev/gpu/nvidia$n c 1 3")+" && restart-slurmd"),
				waitUntil(`!("INVALID_REG" in slurmNodes[0].state)`),
				execOn(scenario.Controller, "scontrol update NodeName=worker-1 State=RESUME"),
			}
		}
	}
}
