package main

import (
	"fmt"
	"strings"

	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
)

func cataloguePage(entries []catalogue.Entry, proofs catalogue.Proofs, samples map[causeKey]string) []byte {
	p := &page{}
	fmt.Fprintf(p, notice+"# Catalogue\n\nThe %d built-in [scenarios](#scenarios), and the [findings](#findings) and [remedies](#remedies). "+
		"Look one up [by symptom](#by-symptom) or [by component](#by-component), "+
		"or [give `wedge list` an error message](diagnose.md#finding-a-scenario).\n", len(entries))
	p.symptomIndex(entries)
	p.componentIndex(entries)
	p.WriteString("\n## Scenarios\n")
	for _, entry := range entries {
		p.scenario(entry)
	}
	p.findings(proofs, samples)
	p.WriteString("\n## Remedies\n\nEach is planned from evidence gathered just before it acts, does nothing where nothing is left to do, and checks its effect.\n\n")
	p.table("id", "risk", "acts on", "what it does")
	for _, r := range remedy.All() {
		actsOn := "its `target`"
		if r.Finding != "" {
			actsOn = code(strings.TrimSuffix(r.Finding+" / "+r.Cause, " / "))
		}
		p.row(code(r.ID), r.Risk, actsOn, r.Summary)
	}
	return p.Bytes()
}

func (p *page) fact(title string, values []string) {
	if len(values) > 0 {
		fmt.Fprintf(p, "- %s: %s\n", title, strings.Join(values, ", "))
	}
}

func (p *page) scenario(entry catalogue.Entry) {
	doc := entry.Document
	fmt.Fprintf(p, "\n### %s\n\n%s\n\n%s\n\n", entry.Name, entry.Summary, strings.TrimSpace(doc.Spec.Story))
	p.fact("Sources", entry.Sources)
	p.fact("Components", entry.Components)
	p.fact("Tags", entry.Tags)
	p.fact("Releases with the bug", eachAsCode(entry.Affected()))
	if entry.Race != nil {
		fmt.Fprintf(p, "- The symptom is %s.\n", entry.Race)
	}
	fmt.Fprintf(p, "\n<details><summary>%d arms, and the stand-ins</summary>\n\n", len(doc.Arms))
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
	fmt.Fprintf(p, "\nStand-ins:\n\n- %s\n\n</details>\n", strings.Join(doc.StandIns(), "\n- "))
}
