package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
)

const samplesFolder = "fixtures/evidence/"

type causeKey struct{ id, cause string }

// readSamples names the first sample file that must give each cause. The tests of ingest check that it does.
func readSamples() (map[causeKey]string, error) {
	table, err := os.ReadFile(samplesFolder + "expected.tsv")
	if err != nil {
		return nil, err
	}
	samples := map[causeKey]string{}
	for row := range strings.Lines(string(table)) {
		cells := strings.Split(strings.TrimSpace(row), "\t")
		if len(cells) < 3 {
			return nil, fmt.Errorf("expected.tsv: the row %q needs a file, an id and a cause", row)
		}
		key := causeKey{id: cells[1], cause: cells[2]}
		if samples[key] == "" {
			samples[key] = cells[0]
		}
	}
	return samples, nil
}

// proofsFile has one proof to a line, so that a new scenario makes a small diff.
func proofsFile(proofs catalogue.Proofs) ([]byte, error) {
	var lines []string
	for _, proof := range proofs {
		line, err := json.Marshal(proof)
		if err != nil {
			return nil, err
		}
		lines = append(lines, string(line))
	}
	return []byte("[\n" + strings.Join(lines, ",\n") + "\n]\n"), nil
}

func (p *page) findings(proofs catalogue.Proofs, samples map[causeKey]string) {
	defaults := detect.DefaultThresholds().ByName()
	var thresholds []string
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		thresholds = append(thresholds, code(name)+" "+defaults[name])
	}
	fmt.Fprintf(p, "\n## Findings\n\nA cause is `confirmed` when the evidence settles it, `likely` when it is the best explanation, "+
		"and `unknown` when none stands out. The default thresholds are %s.\n", strings.Join(thresholds, ", "))
	proved, all := countCauses(proofs)
	fmt.Fprintf(p, "\nOf the %d causes, %d are proved by an arm that fails without the finding. "+
		"The other %d are marked as seen only in sample files, most of which are model-written.\n", all, proved, all-proved)
	for _, d := range detect.All() {
		fmt.Fprintf(p, "\n### %s\n\n%s\n", d.ID, d.Summary)
		if len(d.Causes) == 0 {
			continue
		}
		p.WriteString("\n")
		p.table("cause", "meaning", "proved by")
		for _, cause := range d.Causes {
			p.row(code(cause.Name), cause.Meaning, provedBy(proofs.Of(d.ID, cause.Name), samples[causeKey{d.ID, cause.Name}]))
		}
	}
}

func countCauses(proofs catalogue.Proofs) (proved, all int) {
	for _, d := range detect.All() {
		for _, cause := range d.Causes {
			all++
			if len(proofs.Of(d.ID, cause.Name)) > 0 {
				proved++
			}
		}
	}
	return proved, all
}

func provedBy(proofs catalogue.Proofs, sample string) string {
	var arms []string
	for _, proof := range proofs {
		arms = append(arms, fmt.Sprintf("%s (%s)", linkTo(proof.Scenario), code(proof.Arm)))
	}
	switch {
	case len(arms) > 0:
		return strings.Join(arms, ", ")
	case sample != "":
		return fmt.Sprintf("*seen only in sample files*, such as [%s](../%s%[1]s)", sample, samplesFolder)
	}
	return "*nothing*"
}
