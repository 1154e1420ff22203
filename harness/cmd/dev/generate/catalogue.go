package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario"
)

func cataloguePage() ([]byte, error) {
	p := &page{}
	p.WriteString(notice + "# Catalogue\n\nThe built-in [scenarios](#scenarios), [findings](#findings) and [remedies](#remedies).\n\n## Scenarios\n")
	for _, name := range scenario.Catalogue() {
		doc, err := scenario.Load(name)
		if err != nil {
			return nil, err
		}
		p.scenario(doc)
	}
	p.findings()
	p.WriteString("\n## Remedies\n\nEach is planned from evidence gathered just before it acts, does nothing where nothing is left to do, and checks its effect.\n\n")
	p.table("id", "risk", "acts on", "what it does")
	for _, r := range remedy.All() {
		actsOn := "its `target`"
		if r.Finding != "" {
			actsOn = code(strings.TrimSuffix(r.Finding+" / "+r.Cause, " / "))
		}
		p.row(code(r.ID), r.Risk, actsOn, r.Summary)
	}
	return p.Bytes(), nil
}

func (p *page) scenario(doc *scenario.Document) {
	fmt.Fprintf(p, "\n### %s\n\n%s\n\n%s\n", doc.Metadata.Name, doc.Spec.Summary, doc.Spec.Story)
	p.table("arm", "kind", "must show", "note")
	for _, arm := range doc.Arms {
		shows := []string{"no symptom"}
		if arm.Broken() {
			shows[0] = "the symptom"
		}
		findings := arm.Findings
		if arm.Remedy != nil {
			shows = []string{string(arm.Remedy.Outcome)}
			findings = arm.Remedy.Findings
		}
		for _, f := range findings {
			shows = append(shows, code(strings.TrimSuffix(string(f.ID)+" / "+f.Cause, " / ")))
		}
		if arm.Summary == doc.Spec.Summary {
			arm.Summary = ""
		}
		p.row(code(arm.Name), string(arm.Kind), strings.Join(shows, ", "), arm.Summary)
	}
	fmt.Fprintf(p, "\nStand-ins:\n\n- %s\n", strings.Join(doc.StandIns(), "\n- "))
}

func (p *page) findings() {
	defaults := detect.DefaultThresholds().ByName()
	var thresholds []string
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		thresholds = append(thresholds, code(name)+" "+defaults[name])
	}
	fmt.Fprintf(p, "\n## Findings\n\nA cause is `confirmed` when the evidence settles it, `likely` when it is the best explanation, "+
		"and `unknown` when none stands out. The default thresholds are %s.\n", strings.Join(thresholds, ", "))
	for _, d := range detect.All() {
		fmt.Fprintf(p, "\n### %s\n\n%s\n\n", d.ID, d.Summary)
		p.table("cause", "meaning")
		for _, cause := range d.Causes {
			p.row(code(cause.Name), cause.Meaning)
		}
	}
}
