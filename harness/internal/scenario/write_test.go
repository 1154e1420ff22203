package scenario

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// asWritten compares two Editables' values, and not their layout.
var asWritten = cmp.Options{
	cmpopts.IgnoreFields(Step{}, "Origin", "Text", "Values", "Verb"),
	cmpopts.IgnoreFields(Spec{}, "Env", "Kinds"),
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.Transformer("source", func(e condition.Expr) string { return e.Source }),
	cmp.Transformer("values", func(r Raw) (values []string) {
		if r.Tree == nil {
			return nil
		}
		for node := range yamlfile.All(r.Tree) {
			values = append(values, fmt.Sprint(node.ShortTag(), len(node.Content), isTyped(node), node.Value))
		}
		return values
	}),
}

func marshal(t *testing.T, e *Editable) string {
	t.Helper()
	text, err := e.Marshal()
	must(t, err)
	return string(text)
}

// checkReadsBack does not ask for a valid scenario, so that it takes any value.
func checkReadsBack(t *testing.T, e *Editable) {
	t.Helper()
	text := marshal(t, e)
	documents, err := yamlfile.Parse([]byte(text), "written")
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	var again Scenario
	e.reader().read(documents[0], reflect.ValueOf(&again).Elem())
	if diff := cmp.Diff(e.Scenario, again, asWritten); diff != "" {
		t.Fatalf("%s\n%s", diff, text)
	}
}

func TestEveryScenarioIsWrittenBackAsItsAuthorHadIt(t *testing.T) {
	for _, name := range shipped(t) {
		t.Run(name, func(t *testing.T) {
			doc, err := Load(name)
			must(t, err)
			checkReadsBack(t, doc.Edit())
			text := marshal(t, doc.Edit())
			again, err := Parse([]byte(text), doc.File)
			must(t, err)
			if diff := cmp.Diff(doc.Arms, again.Arms, meaning); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(text, marshal(t, again.Edit())); diff != "" {
				t.Errorf("a second writing differs: %s", diff)
			}
			lastLine := 0
			for node := range yamlfile.All(doc.root) {
				lastLine = max(lastLine, node.Line+strings.Count(node.Value, "\n"))
				if !strings.Contains(text, node.LineComment) {
					t.Errorf("the comment %q is lost", node.LineComment)
				}
			}
			// The releases are written in, and a merge key is not restored.
			if lines := strings.Count(text, "\n"); lines > lastLine+lastLine/10+4 {
				t.Errorf("%d lines became %d:\n%s", lastLine, lines, text)
			}
		})
	}
}

func TestTheTypedValueAloneGivesTheSameFaultArm(t *testing.T) {
	for _, name := range shipped(t) {
		t.Run(name, func(t *testing.T) {
			doc, err := Load(name)
			must(t, err)
			fresh := &Editable{Scenario: doc.Edit().Scenario}
			for step := range All[*Step](&fresh.Scenario) {
				step.Origin = nil
			}
			checkReadsBack(t, fresh)
			again, err := fresh.Check(doc.File)
			must(t, err)
			if diff := cmp.Diff(doc.Arms[1], again.Arms[1], meaning); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// Text that YAML would take for something else, or that a block style would change.
var awkwardText = []string{
	"plain", "8", "1.50", "0x1F", "true", "no", "null", "~", "<<", "a: b", "a #b", "- a", "[a, b]", "{", "*a", "!a", "'", `"`, "é", "\u0085", "\x1b", "2026-01-02",
	" ", "\t", "\n", "\n\n", "a\n  b\n", "---", "$(params.n)", "$(arm.id)", "$$(arm.id)", "$(nodes.worker-1)", "$(images.tools)", "$(with.x|)",
}

// A generator makes values of any type of the format, and steps of any verb.
type generator struct{ *rand.Rand }

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) text() (text string) {
	for range 1 + g.IntN(3) {
		text += pick(g, awkwardText)
	}
	return text
}

func (g generator) fill(into reflect.Value, depth int) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch {
	case isLeaf(into.Type()):
		g.fillLeaf(into)
	case into.Kind() == reflect.Slice:
		length := g.IntN(max(1, 4-depth/3))
		into.Set(reflect.MakeSlice(into.Type(), length, length))
		for i := range length {
			g.fill(into.Index(i), depth+1)
		}
	case into.Kind() == reflect.Map:
		into.Set(reflect.MakeMap(into.Type()))
		for range g.IntN(3) {
			item := reflect.New(into.Type().Elem()).Elem()
			g.fill(item, depth+1)
			into.SetMapIndex(mapKey(into, g.text()), item)
		}
	default:
		if step, isStep := reflect.TypeAssert[*Step](into.Addr()); isStep {
			step.Args = newArgs(pick(g, Verbs()).Verb().Name)
		}
		for _, entry := range entriesOf(into) {
			if !entry.optional || g.IntN(2) == 0 {
				g.fill(entry.value, depth+1)
			}
		}
	}
}

// fillLeaf reads a value, which is the one way to make any type's.
func (g generator) fillLeaf(into reflect.Value) {
	node := yamlfile.Text(g.text())
	switch {
	case into.Type() == reflect.TypeFor[Raw]():
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{yamlfile.Text(g.text()), node}}
	case into.Kind() != reflect.String && into.Kind() != reflect.Struct:
		spellings := []string{"true", "1", "7", "1000", "500ms", "90s", "2m", "1h", "1h10s", "30%", "64Mi"}
		for _, i := range g.Perm(len(spellings)) {
			if into.IsZero() {
				reader{}.read(yamlfile.Text(spellings[i]), into)
			}
		}
		return
	}
	reader{}.read(node, into)
}

func TestAnyScenarioReadsBackUnchanged(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			e := &Editable{}
			generator{rand.New(rand.NewPCG(seed, 0))}.fill(reflect.ValueOf(&e.Scenario).Elem(), 0)
			checkReadsBack(t, e)
		})
	}
}

func TestAnyEditReadsBackUnchanged(t *testing.T) {
	for _, name := range Catalogue() {
		doc, err := Load(name)
		must(t, err)
		for seed := range uint64(8) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				g := generator{rand.New(rand.NewPCG(seed, 1))}
				e := doc.Edit()
				walk("", reflect.ValueOf(&e.Spec).Elem(), func(key string, value reflect.Value) bool {
					switch {
					case g.IntN(25) > 0 || key == "":
					case value.Kind() == reflect.Slice && value.Len() > 1:
						g.Shuffle(value.Len(), reflect.Swapper(value.Interface()))
						value.Set(value.Slice(1, value.Len()))
					default:
						value.SetZero()
						g.fill(value, 6)
					}
					return true
				})
				checkReadsBack(t, e)
			})
		}
	}
}

func TestAPlaceholderFollowsItsStepUntilTheValueIsChanged(t *testing.T) {
	const loops = `  when:
    - repeat: {times: 3, steps: [wait: "true"]}
    - repeat: {times: $(params.cycles), steps: [wait: "true"]} # the one that arms vary
`
	doc := mustLoad(t, strings.Replace(strings.Replace(sample, "  when:\n", loops, 1), "{slow: true}", "{cycles: 5}", 1), sampleJob)
	e := doc.Edit()
	e.Spec.When = e.Spec.When[1:]
	e.Spec.When[1].Args.(*Repeat).Times = 2
	edited, err := e.Check("s.yaml")
	must(t, err)
	var got []Count
	for _, arm := range edited.Arms[1:3] {
		got = append(got, arm.When[0].Args.(*Repeat).Times, arm.When[1].Args.(*Repeat).Times)
	}
	if want := []Count{3, 2, 5, 2}; !slices.Equal(got, want) || !strings.Contains(marshal(t, e), "# the one that arms vary") {
		t.Errorf("the fault arm and the variant repeat %v times, want %v:\n%s", got, want, marshal(t, e))
	}
}

func TestAFreshScenarioIsLaidOutAsAPersonWould(t *testing.T) {
	ready := Test{Expr: CEL("size(all) > 0")}
	e := &Editable{Scenario: Scenario{APIVersion: APIVersion, Kind: "Scenario", Metadata: Metadata{Name: "fresh"}, Spec: Spec{
		Summary: "A summary.",
		Lab:     Lab{Kind: &KindLab{Workers: 1}},
		Let:     Lets{"all": {CEL("ready + working")}, "ready": {CEL("pods.filter(p, p.ready)")}, "working": {CEL("ready")}},
		When:    []Step{{Args: &Apply{File: "builtin:workloads/fuse-training-job.yaml"}}, {Cause: true, Args: &Wait{Until: ready}}},
		Symptom: Symptom{When: ready, For: Duration(120e9)},
		Healthy: Wait{Until: ready},
	}}}
	const want = `apiVersion: wedge/v1alpha1
kind: Scenario
metadata: {name: fresh}
spec:
  summary: A summary.
  lab: {kind: {workers: 1}}
  let:
    ready: pods.filter(p, p.ready)
    working: ready
    all: ready + working
  when:
    - apply: builtin:workloads/fuse-training-job.yaml
    - {cause: true, wait: size(all) > 0}
  symptom: {when: size(all) > 0, for: 2m}
  healthy: size(all) > 0
`
	if diff := cmp.Diff(want, marshal(t, e)); diff != "" {
		t.Error(diff)
	}
	_, err := e.Check("fresh.yaml")
	must(t, err)
}
