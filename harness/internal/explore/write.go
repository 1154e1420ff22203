package explore

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/reports"
)

const (
	defaultRest = scenario.Duration(time.Second)
	// A fault whose transition has not come by then is skipped.
	triggerWithin = "15s"
)

// A form says what kind of scenario to make of a plan.
type form struct {
	name string
	// only, if set, is the one invariant to keep.
	only *scenario.Invariant
	// also is kept beside it, for its steps.
	also *scenario.Invariant
	// noLastSteps leaves out the invariants that take steps of their own.
	noLastSteps bool
	// finding is set for a scenario that is handed over. Its symptom is the breach, and its last move the cause.
	finding *finding
}

// A finding is what a saved scenario says beyond its steps.
type finding struct {
	story   string
	allowed []reports.Finding
	// replays is set if the breach comes only sometimes.
	replays *scenario.Race
}

func list(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

// mapping takes keys and their values in turn, and leaves out a key with no value.
func mapping(pairs ...pair) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, p := range pairs {
		if p.value != nil && (p.value.Kind != yaml.SequenceNode || len(p.value.Content) > 0) {
			node.Content = append(node.Content, yamlfile.Text(p.key), p.value)
		}
	}
	return node
}

type pair struct {
	key   string
	value *yaml.Node
}

func text(value string) *yaml.Node { return yamlfile.Text(value) }

func plain[T bool | scenario.Count](value T) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

// withKeys returns a copy of a mapping that has these keys first. Anything else is left for the scenario's reader to refuse.
func withKeys(node *yaml.Node, pairs ...pair) *yaml.Node {
	if node.Kind != yaml.MappingNode {
		return node
	}
	own := *node
	for _, p := range pairs {
		yamlfile.Remove(&own, p.key)
	}
	own.Content = append(mapping(pairs...).Content, own.Content...)
	return &own
}

// tree writes a plan as a scenario. Its parts keep their lines in the space's file.
func (s *Space) tree(p plan, f form) *yaml.Node {
	spec := []pair{{"summary", text(s.Spec.Summary)}}
	if f.finding != nil {
		rule := cmp.Or(f.only.Summary, "The invariant "+string(f.only.Name)+" holds.")
		spec = []pair{{"summary", text("This rule is broken: " + rule)}, {"story", text(f.finding.story)}}
	}
	spec = append(spec,
		pair{"standIns", s.Spec.StandIns.Node}, pair{"lab", s.lab(p)}, pair{"params", s.Spec.Params.Node}, pair{"let", s.Spec.Let.Node},
		pair{"invariants", s.invariants(f)}, pair{"given", s.given(p)}, pair{"when", s.when(p, f)}, pair{"healthy", s.healthy(f)})
	if f.finding != nil {
		spec = append(spec, f.claims()...)
	}
	return mapping(pair{"apiVersion", text(scenario.APIVersion)}, pair{"kind", text("Scenario")},
		pair{"metadata", mapping(pair{"name", text(f.name)})}, pair{"spec", mapping(spec...)})
}

// healthy asks nothing of a replay, which is only to show the breach. One that has lost all of its objects would wait in vain.
func (s *Space) healthy(f form) *yaml.Node {
	if f.only != nil && f.finding == nil {
		return text("true")
	}
	return s.Spec.Healthy.Node
}

func (s *Space) lab(p plan) *yaml.Node {
	_, kind := yamlfile.Entry(s.Spec.Lab.Node, "kind")
	if !p.alone || kind == nil {
		return s.Spec.Lab.Node
	}
	return mapping(pair{"kind", withKeys(kind, pair{"exclusive", plain(true)})})
}

func (s *Space) invariants(f form) *yaml.Node {
	if f.only == nil && !f.noLastSteps {
		return s.Spec.Invariants.Node
	}
	kept := list()
	for i, invariant := range s.invariantsRead {
		isWanted := f.only != nil && f.only.Name == invariant.Name || f.only == nil && invariant.Across == nil
		if isWanted || f.also != nil && f.also.Name == invariant.Name {
			kept.Content = append(kept.Content, s.Spec.Invariants.Content[i])
		}
	}
	return kept
}

func (s *Space) given(p plan) *yaml.Node {
	own := s.Spec.Given.Node
	if own != nil && own.Kind != yaml.SequenceNode {
		return own
	}
	steps := list()
	if p.settings != nil {
		for _, step := range p.settings.Steps {
			steps.Content = append(steps.Content, step.Node)
		}
	}
	if own != nil {
		steps.Content = append(steps.Content, p.shared.fill(own).Content...)
	}
	return steps
}

func (s *Space) when(p plan, f form) *yaml.Node {
	steps := list()
	for i, m := range p.moves {
		last := i == len(p.moves)-1
		// Only a rest waits for a breach that has begun to last, or to end.
		if last && f.only != nil && f.only.Always != nil {
			m.rests = true
		}
		steps.Content = append(steps.Content, s.stepsOf(m, f.finding != nil && last)...)
	}
	if f.finding == nil {
		// A scenario with no symptom needs a cause that is seen to take effect, and any step of a trial may be refused.
		steps.Content = append(steps.Content, mapping(pair{"cause", plain(true)}, pair{"wait", text("true")}))
	}
	return steps
}

func (s *Space) stepsOf(m move, isCause bool) (steps []*yaml.Node) {
	keys := []pair{{"optional", plain(true)}}
	if isCause {
		keys = append([]pair{{"cause", plain(true)}}, keys...)
	}
	if m.transition != "" {
		count := s.Spec.Transitions[m.transition].Node
		before := fmt.Sprintf("before%d", m.id)
		grows := *count
		grows.Value = fmt.Sprintf("(%s) > remembered.%s", strings.TrimSpace(count.Value), before)
		keys = append(keys, pair{"note", text(string(m.operation.Name) + " on " + m.transition)},
			pair{"trigger", mapping(pair{"until", &grows}, pair{"within", text(triggerWithin)})}, pair{"sequence", list(m.steps...)})
		return []*yaml.Node{mapping(pair{"remember", mapping(pair{before, count})}), mapping(keys...)}
	}
	for _, step := range m.steps {
		steps = append(steps, withKeys(step, keys...))
	}
	if m.rests {
		steps = append(steps, mapping(pair{"rest", text(time.Duration(cmp.Or(s.Spec.Rest, defaultRest)).String())}))
	}
	return steps
}

func (f form) claims() []pair {
	// The cluster has first to come to rest, or a breach that is always judged to begin.
	const leeway = 30 * time.Second
	within := leeway + time.Duration(f.only.For+f.only.Grace)
	symptom := []pair{{"invariant", text(string(f.only.Name))}, {"within", text(within.String())}}
	if f.only.Always == nil {
		// Any shorter, and a control that is run alone would end before the breach could count.
		symptom = append(symptom, pair{"absentFor", text((f.only.Patience() + 5*time.Second).String())})
	}
	if race := f.finding.replays; race != nil {
		symptom = append(symptom, pair{"race", mapping(pair{"shown", plain(race.Shown)}, pair{"runs", plain(race.Runs)})})
	}
	allow := list()
	for _, seen := range f.finding.allowed {
		allow.Content = append(allow.Content, mapping(pair{"id", text(seen.ID)}, pair{"reason", text("the search saw it when it replayed these steps")}))
	}
	claims := []pair{{"symptom", mapping(symptom...)}, {"allow", allow}}
	if len(allow.Content) > 0 {
		claims = append(claims, pair{"control", mapping(pair{"allow", allow})})
	}
	return claims
}

// A draft is a plan as a scenario that can run.
type draft struct {
	plan
	doc  *scenario.Document
	text []byte
	// moveAt has, by its place, the index of the move to which a step belongs.
	moveAt map[string]int
}

func (s *Space) draft(p plan, f form) (d draft, err error) {
	d = draft{plan: p, moveAt: map[string]int{}}
	root := yamlfile.Clone(s.tree(p, f))
	for node := range yamlfile.All(root) {
		node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	}
	d.text, err = yamlfile.Encode(root)
	if err != nil {
		return d, err
	}
	d.doc, err = scenario.Parse(d.text, s.file)
	if err == nil && len(s.values) > 0 {
		err = d.doc.Set(s.values)
	}
	if err != nil {
		return d, fmt.Errorf("%s, which has %s, is no valid scenario; its lines are those of that scenario: %w", f.name, strings.Join(p.operations(), ", "), err)
	}
	steps := d.doc.Spec.When
	for i, m := range p.moves {
		count := len(s.stepsOf(m, false))
		for _, step := range steps[:count] {
			d.moveAt[step.At.String()] = i
		}
		steps = steps[count:]
	}
	return d, nil
}

// Base is a scenario with all that the trials have in common.
func (s *Space) Base() (*scenario.Document, error) {
	d, err := s.draft(plan{}, form{name: string(s.Metadata.Name)})
	return d.doc, err
}
