package reproduce

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
)

// fromCatalogue takes the built-in scenario that proves the finding, with the incident's versions.
func (d *drafter) fromCatalogue() (*scenario.Editable, error) {
	proof, found := d.proof()
	if !found {
		return nil, nil
	}
	builtin, err := scenario.Load(proof.Scenario)
	if err != nil {
		return nil, err
	}
	d.keep(fmt.Sprintf("the mechanism, as the arm %s of the built-in %s shows it", proof.Arm, proof.Scenario))
	s := builtin.Edit()
	if scheduler, batch := s.Spec.Lab.Batch(); batch != nil {
		d.noteBatchLab(scheduler)
	} else {
		d.affects = builtin.Spec.Affects
		d.chooseReleases(s.Spec.Lab.Kind.Versions)
		d.noteUnaffected(s.Spec.Lab.Kind, builtin.Spec.Lab.Kind)
	}
	if !d.adapt(&s.Spec) {
		d.guess("how it came about: the evidence gives the same finding as that arm, and does not show that it had the same cause")
	}
	d.omit("your workload, with its names, images, sizes and settings: the built-in scenario's stands in for it")
	d.omit("how long each thing took: the scenario has short time-outs of its own")
	return s, nil
}

func (d *drafter) proof() (catalogue.Proof, bool) {
	proofs := catalogue.BuiltinProofs()
	for _, proof := range proofs.Of(d.finding.ID, d.finding.Cause) {
		if proof.Scenario == adaptable[d.finding.Cause] {
			return proof, true
		}
	}
	return proofs.Best(d.finding)
}

func (d *drafter) noteBatchLab(scheduler string) {
	if stated := d.Versions[scheduler]; stated != "" {
		d.change(fmt.Sprintf("%s %s to Debian 13's; name an `image` of your own to run that release", scheduler, stated))
	} else {
		d.guess(scheduler + " as Debian 13 has it: the evidence does not give its version")
	}
	if node, isNode := strings.CutPrefix(d.finding.Subject, "node/"); isNode {
		d.change(node + " is worker-1")
	}
	d.change("the scheduler's time-outs are seconds; give your own settings as `configFile`")
}

// noteUnaffected warns where the evidence names a release without the built-in's bug.
func (d *drafter) noteUnaffected(drafted, builtin *scenario.KindLab) {
	for _, component := range slices.Sorted(maps.Keys(d.affects)) {
		if !d.affects[component].Has(drafted.Versions.Release(component)) {
			d.omit(fmt.Sprintf("the symptom: %s %s lacks this bug, so your incident may have another cause; --set %[1]s=%[3]s shows the known one",
				component, drafted.Versions.Release(component), builtin.Versions.Release(component)))
		}
	}
}
