package reproduce

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/scenario"
)

const firstWorker scenario.Worker = "worker-1"

// fromCatalogue takes the built-in scenario that expects the finding, with the incident's versions.
// Where the incident's own values go in, whole fields are replaced, so the built-in's wording does not matter.
func (d *drafter) fromCatalogue() (*scenario.Editable, error) {
	match, err := d.bestBuiltin()
	if match == nil {
		return nil, err
	}
	s := match.Edit()
	if scheduler, batch := s.Spec.Lab.Batch(); batch != nil {
		d.adaptBatch(scheduler, &s.Spec)
		return s, nil
	}
	d.chooseReleases(s.Spec.Lab.Kind.Versions)
	xid, err := strconv.Atoi(d.finding.Details["xid"])
	if _, settable := s.Spec.Params["xid"]; d.finding.Cause == "xid" && err == nil && settable {
		d.adaptXID(&s.Spec, xid)
	} else {
		d.change("the workload is the built-in scenario's, not yours")
	}
	return s, nil
}

// builtins are read once, since every finding is looked for in them.
var builtins = sync.OnceValues(func() (docs []*scenario.Document, err error) {
	for _, name := range scenario.Catalogue() {
		doc, err := scenario.Load(name)
		if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return docs, nil
})

func (d *drafter) bestBuiltin() (match *scenario.Document, err error) {
	isOurs := func(f scenario.Finding) bool { return string(f.ID) == d.finding.ID && f.Cause == d.finding.Cause }
	isAboutIt := false
	docs, err := builtins()
	for _, doc := range docs {
		for _, arm := range doc.Arms {
			index := slices.IndexFunc(arm.Findings, isOurs)
			// A scenario that is about the finding is better than one in which it also comes.
			leads := index == 0 && arm.Name == string(scenario.FaultArm)
			if arm.Kind == scenario.FaultArm && index >= 0 && (match == nil || leads && !isAboutIt) {
				match = doc
				isAboutIt = leads
				d.Kept = []string{fmt.Sprintf("the mechanism, as the arm %s of the built-in %s shows it", arm.Name, doc.Metadata.Name)}
			}
		}
	}
	return match, err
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

var gresCounts = regexp.MustCompile(`\((\d+) < (\d+)\)`)

func (d *drafter) adaptBatch(scheduler string, spec *scenario.Spec) {
	if stated := d.Versions[scheduler]; stated != "" {
		d.change(fmt.Sprintf("%s %s to Debian 13's; name an `image` of your own to run that release", scheduler, stated))
	} else {
		d.guess(scheduler + " as Debian 13 has it: the evidence does not give its version")
	}
	d.change(strings.TrimPrefix(d.finding.Subject, "node/") + " is worker-1")
	d.change("the scheduler's time-outs are seconds; give your own settings as `configFile`")
	mount := d.finding.Details["mount"]
	counts := gresCounts.FindStringSubmatch(d.finding.Summary)
	switch {
	case d.finding.Cause == "kill-task-failed" && plainMount.MatchString(mount):
		d.adaptHungMount(spec, "/mnt"+mount)
		d.change(fmt.Sprintf("the hung mount %s is a FUSE mount, at /mnt%[1]s", mount))
	case d.finding.Cause == "kill-task-failed":
		d.guess("the job was blocked on a hung mount: the evidence does not say why it could not be killed")
	case d.finding.Cause == "gres-mismatch" && counts != nil:
		found, _ := strconv.Atoi(counts[1])
		configured, _ := strconv.Atoi(counts[2])
		if found < configured && configured <= fakegpu.MaxCount {
			d.adaptLostGPUs(spec, found, configured)
			d.keep(fmt.Sprintf("%d GPUs configured, of which %d are found", configured, found))
		}
	}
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
