package main

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

const notice = "<!-- Written by `make generate`, from the code. -->\n\n"

type page struct{ bytes.Buffer }

func (p *page) table(headings ...string) {
	p.row(headings...)
	p.row(slices.Repeat([]string{"---"}, len(headings))...)
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(p, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	p.WriteString("|\n")
}

func code(text string) string { return "`" + text + "`" }

// A walk gives each struct a section, in the order in which they are first named.
type walk struct {
	page
	docs    comments
	pending []reflect.Type
	seen    map[reflect.Type]bool
	// suffix keeps apart the sections of types that share a name.
	suffix string
}

func (w *walk) typeName(t reflect.Type) string {
	if p, ok := plains[t]; ok {
		return p.name
	}
	if values := choicesOf(t); t == reflect.TypeFor[scenario.FindingID]() || t == reflect.TypeFor[scenario.RemedyID]() {
		return "an id from [the catalogue](catalogue.md)"
	} else if values != nil {
		return strings.Join(values, ", ")
	}
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return "duration"
	case t == reflect.TypeFor[time.Time]():
		return "timestamp"
	case t.Kind() == reflect.Pointer:
		return w.typeName(t.Elem())
	case t.Kind() == reflect.Slice:
		return "list of " + w.typeName(t.Elem())
	case fixedKeysOf(t) != nil:
		return w.typeName(t.Elem()) + " for any of " + code(strings.Join(fixedKeysOf(t), "`, `"))
	case t.Kind() == reflect.Map:
		return "map of " + w.typeName(t.Elem())
	case t.Kind() != reflect.Struct:
		return "text"
	}
	if !w.seen[t] {
		w.seen[t] = true
		w.pending = append(w.pending, t)
	}
	return fmt.Sprintf("[%s](#%s)", t.Name(), strings.ToLower(strings.ReplaceAll(t.Name()+w.suffix, " ", "-")))
}

func (w *walk) sections(root reflect.Type, suffix string, rows func(reflect.Type)) {
	w.seen, w.pending, w.suffix = map[reflect.Type]bool{root: true}, []reflect.Type{root}, suffix
	for len(w.pending) > 0 {
		t := w.pending[0]
		w.pending = w.pending[1:]
		fmt.Fprintf(w, "\n### %s%s\n\n", t.Name(), suffix)
		if doc := w.docs.of(t, ""); doc != "" {
			fmt.Fprintf(w, "%s\n\n", doc)
		}
		w.table("name", "type", "meaning")
		rows(t)
	}
}

func (w *walk) keys(t reflect.Type) {
	for _, key := range scenario.Keys(t) {
		owner := t
		name := code(key.Name)
		for _, i := range key.Index[:len(key.Index)-1] {
			owner = owner.Field(i).Type
		}
		if key.Required {
			name += " (required)"
		}
		w.row(name, w.typeName(key.Type), w.docs.of(owner, key.StructField.Name))
	}
	if t == reflect.TypeFor[scenario.Step]() {
		w.verbs()
	}
}

func (w *walk) verbs() {
	w.WriteString("\nA held fault lasts until `for`, `release` or the arm's end. An exclusive verb gives its arm the whole lab.\n\n")
	w.table("verb", "arguments", "labs", "meaning")
	for _, args := range scenario.Verbs() {
		verb := args.Verb()
		t := reflect.TypeOf(args).Elem()
		labs := "kind"
		if verb.AnyLab {
			labs = "any"
		}
		meaning := w.docs.of(t, "")
		if verb.Held {
			meaning += " Held."
		}
		if verb.Exclusive {
			meaning += " Exclusive."
		}
		w.row(code(verb.Name), w.typeName(t), labs, meaning)
	}
}

func (w *walk) fields(t reflect.Type) {
	for field := range t.Fields() {
		if field.IsExported() {
			w.row(code(field.Tag.Get("cel")), w.typeName(field.Type), w.docs.of(t, field.Name))
		}
	}
}

func referencePage(docs comments) []byte {
	w := &walk{docs: docs}
	w.WriteString(notice + `# Scenario reference

[Writing a scenario](writing-a-scenario.md) explains how the parts fit. The verbs are under [Step](#step), and what CEL can read under [Conditions](#conditions).

## Keys
`)
	w.sections(reflect.TypeFor[scenario.Scenario](), "", w.keys)
	w.WriteString("\n## Conditions\n\nBesides the names below, an expression has `params.NAME`, `remembered.NAME` and the scenario's `let` names, " +
		"and `labVersion`, the release of Kubernetes, Slurm or HTCondor, to compare with `.olderThan(\"8.8.9\")`. It has CEL's string, list, set and optional extensions. On a pod, Job, JobSet, Workload or node, `.object()` gives the whole API object, untyped.\n")
	w.sections(reflect.TypeFor[condition.State](), " in CEL", w.fields)
	w.sections(reflect.TypeFor[condition.Finding](), " in CEL", w.fields)
	w.sections(reflect.TypeFor[condition.Lab](), " in CEL", w.fields)
	w.sections(reflect.TypeFor[condition.Controller](), " in CEL", w.fields)
	return w.Bytes()
}
