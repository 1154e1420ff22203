package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
)

func linkTo(name string) string { return fmt.Sprintf("[%s](#%[1]s)", name) }

func eachAsCode(texts []string) []string {
	var marked []string
	for _, text := range texts {
		marked = append(marked, code(text))
	}
	return marked
}

// topicOf is a scenario's first tag.
func topicOf(entry catalogue.Entry) string {
	if len(entry.Tags) == 0 {
		return ""
	}
	return entry.Tags[0]
}

func (p *page) symptomIndex(entries []catalogue.Entry) {
	p.WriteString("\n## By symptom\n\n")
	p.table("topic", "symptom", "you may see", "scenario")
	byTopic := slices.Clone(entries)
	slices.SortStableFunc(byTopic, func(a, b catalogue.Entry) int { return strings.Compare(topicOf(a), topicOf(b)) })
	for _, entry := range byTopic {
		p.row(topicOf(entry), entry.Summary, strings.Join(eachAsCode(entry.Messages), "<br>"), linkTo(entry.Name))
	}
}

func (p *page) componentIndex(entries []catalogue.Entry) {
	p.WriteString("\n## By component\n\nA scenario is listed under each component that it uses, whether or not that one is at fault.\n\n")
	p.table("component", "scenarios")
	for _, component := range catalogue.Components(entries) {
		var links []string
		for _, entry := range entries {
			if slices.Contains(entry.Components, component) {
				links = append(links, linkTo(entry.Name))
			}
		}
		p.row(code(component), strings.Join(links, ", "))
	}
}
