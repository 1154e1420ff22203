package explore

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/wedge/wedge/harness/internal/fault" // for its verbs
)

const smallSpace = `apiVersion: wedge/v1alpha1
kind: SearchSpace
metadata: {name: small}
spec:
  summary: Maps are made and changed.
  lab: {kind: {kwok: {}}}
  healthy: size(pods) > 0
  invariants: [deletions-finish, controllers-do-not-crash, restart-changes-nothing]
  start: [map]
  length: 6
  operations:
    - name: make
      creates: [map]
      with: {colour: [red, blue], extra: [{}, {size: large}], note: [null, hello]}
      steps:
        - apply:
            objects:
              - {apiVersion: v1, kind: ConfigMap, metadata: {name: $(with.map)}, data: {colour: $(with.colour), note: $(with.note), $(with.extra): merged}}
    - name: paint
      needs: [map]
      with: {colour: [red, blue]}
      steps: [patch: {object: configmap/$(with.map), merge: {data: {colour: $(with.colour), was: $(with.map-colour)}}}]
    - {name: remove, removes: map, steps: [delete: {object: configmap/$(with.map)}]}
    - {name: idle, steps: [pause: 1s]}
`

func parseSmallSpace(t *testing.T) *Space {
	t.Helper()
	space, err := Parse([]byte(smallSpace), "small.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return space
}

func textOf(t *testing.T, space *Space, p plan) []byte {
	t.Helper()
	d, err := space.draft(p, form{name: "trial"})
	if err != nil {
		t.Fatal(err)
	}
	if err := d.doc.CheckObjects(); err != nil {
		t.Fatal(err)
	}
	return d.text
}

func TestEveryBuiltInSpaceGivesValidTrialsThatUseAllOfIt(t *testing.T) {
	for _, name := range Spaces() {
		space, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		unused := pointersTo(space.Spec.Operations)
		unused = append(unused, pointersTo(space.Spec.Faults)...)
		for number := 1; number <= 30*aloneEvery; number++ {
			p := space.trial(7, number)
			unused = slices.DeleteFunc(unused, func(o *Operation) bool { return p.does([]string{string(o.Name)}) })
			if p.needsLab() && number%aloneEvery != 0 {
				t.Errorf("%s: %s disturbs the control plane", name, p.name)
			}
			if number%(3*aloneEvery) == 0 || number < 5 {
				textOf(t, space, p)
				textOf(t, space, space.followUp(7, p.upTo(len(p.moves)/2)))
			}
		}
		for _, o := range unused {
			t.Errorf("%s: no trial has %s", name, o.Name)
		}
	}
}

func TestTheSeedFixesThePlan(t *testing.T) {
	first := parseSmallSpace(t)
	second := parseSmallSpace(t)
	second.trial(1, 9) // what was drawn before does not matter
	if !bytes.Equal(textOf(t, first, first.trial(1, 3)), textOf(t, second, second.trial(1, 3))) {
		t.Error("one seed gave two plans")
	}
	if bytes.Equal(textOf(t, first, first.trial(1, 3)), textOf(t, first, first.trial(2, 3))) {
		t.Error("two seeds gave one plan")
	}
}

func TestAnOperationMeetsOnlyThingsThatAreThereAndChangesThem(t *testing.T) {
	space := parseSmallSpace(t)
	for number := range 200 {
		colours := map[string]string{}
		for _, m := range space.trial(3, number+1).moves {
			if m.operation.Name == "idle" {
				continue
			}
			name := m.values["map"].Value
			if (colours[name] == "") != (m.operation.Name == "make") {
				t.Fatalf("trial %d: %s met %s, which was %q", number+1, m.operation.Name, name, colours[name])
			}
			if m.operation.Name == "remove" {
				delete(colours, name)
				continue
			}
			if colours[name] == m.values["colour"].Value {
				t.Fatalf("trial %d: %s was %s already", number+1, name, colours[name])
			}
			colours[name] = m.values["colour"].Value
		}
	}
}

func TestChoicesAddAndRemoveKeys(t *testing.T) {
	space := parseSmallSpace(t)
	var all string
	for number := range 20 {
		all += string(textOf(t, space, space.trial(1, number+1).upTo(1)))
	}
	for _, data := range []string{"{colour: red}", "{colour: blue, note: hello, size: large}"} {
		if !strings.Contains(all, "data: "+data) {
			t.Errorf("no trial has %s:\n%s", data, all)
		}
	}
}

func TestAMistakeInASpaceNamesItsLineAndItsFix(t *testing.T) {
	for _, test := range []struct{ old, wrong, want string }{
		{"kind: SearchSpace", "kind: Scenario", "small.yaml:2: a search space has the kind SearchSpace"},
		{"length: 6", "lenght: 6", `small.yaml:10: unknown key "lenght"; did you mean "length"`},
		{"deletions-finish", "deletions-finnish", `small.yaml:8: unknown built-in invariant "deletions-finnish"; did you mean "deletions-finish"`},
		{"needs: [map]", "needs: [mapp]", `small.yaml:20: no operation creates it: unknown sort of thing "mapp"`},
		{"$(with.map-colour)", "$(with.map-color)", `small.yaml:22: unknown placeholder of paint "map-color"; did you mean "map-colour"`},
		{"pause: 1s", "puase: 1s", `small.yaml:24: unknown verb "puase"`},
		{"name: idle", "name: paint", `small.yaml:24: two operations are named "paint"`},
		{"note: [null, hello]", "note: [null, [a]]", "note: the API needs text"},
		{"note: [null, hello]", "note: []", `small.yaml:14: "note" has nothing to choose from`},
		{"colour: $(with.colour), note", "colour: x$(with.extra), note", "small.yaml:18: $(with.extra) is a list or a mapping"},
		{"{kind: {kwok: {}}}", "{slurm: {workers: 1}}", "need a kind lab"},
		{"  length: 6\n", "  settings: [{name: a, with: {shade: [dark]}}]\n", "small.yaml:10: settings can only narrow a choice; add this value to shade"},
		{"  length: 6\n", "  settings: [{name: a, with: {shade: []}}]\n", `small.yaml:10: "shade" has nothing to choose from`},
		{"  length: 6\n", "  faults: [{name: f, steps: [pause: 1s]}]\n", "small.yaml:10: a fault lands at a transition"},
	} {
		_, err := Parse([]byte(strings.Replace(smallSpace, test.old, test.wrong, 1)), "small.yaml")
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %s", test.wrong, err, test.want)
		}
	}
}

func TestASpaceWhoseKindIsMisspeltIsToldItsOwn(t *testing.T) {
	file := filepath.Join(t.TempDir(), "space.yaml")
	if err := os.WriteFile(file, []byte(strings.Replace(smallSpace, SpaceKind, "SerchSpace", 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := Load(file)
	if !IsSpace(file) || err == nil || !strings.Contains(err.Error(), SpaceKind) {
		t.Errorf("taken for a space: %t; %v", IsSpace(file), err)
	}
}
