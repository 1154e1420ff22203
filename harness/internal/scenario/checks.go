package scenario

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// MaxWorkers is the most nodes that one lab has.
const MaxWorkers = 16

// exactlyOne returns the one of keys that the mapping gives a value.
func (d *decoder) exactlyOne(node *yaml.Node, what string, keys ...string) string {
	given := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		_, value := yamlfile.Entry(node, key)
		return value == nil || yamlfile.IsNull(value) || value.Kind == yaml.ScalarNode && value.Value == ""
	})
	switch len(given) {
	case 1:
		return given[0]
	case 0:
		d.fail(node, fmt.Errorf("%s needs a value for one of: %s", what, strings.Join(keys, ", ")))
	default:
		d.failAt(node, given[1], fmt.Errorf("%s takes only one of %s; split it, or remove one", what, strings.Join(given, " and ")))
	}
	return ""
}

// Verbs lists the keys of Step that are verbs.
func Verbs() []Key {
	return slices.DeleteFunc(Keys(reflect.TypeFor[Step]()), func(k Key) bool { return k.Tag.Get("step") == "option" })
}

func (s *Step) check(d *decoder, node *yaml.Node) {
	var verbs []string
	for _, verb := range Verbs() {
		verbs = append(verbs, verb.Name)
	}
	s.Verb = d.exactlyOne(node, "a step", verbs...)
	if s.Verb == "" {
		return
	}
	_, value := yamlfile.Entry(node, s.Verb)
	s.At = Place{File: d.file, Line: node.Line}
	s.Text = s.Verb + " " + oneLine(value)
	if d.batch && !slices.Contains(batchVerbs, s.Verb) {
		d.failAt(node, s.Verb, fmt.Errorf("%s needs a kind lab; this one takes: %s", s.Verb, strings.Join(batchVerbs, ", ")))
	}
	if s.Freeze != nil && s.Freeze.Node != "" {
		d.fail(value, errors.New("freeze takes pods; for a whole node, use stopKubelet or partitionNode"))
	}
	switch {
	case s.Note != "":
		s.Text = s.Note
	case s.Repeat != nil:
		s.Text = fmt.Sprintf("repeat %d times", s.Repeat.Times)
	}
	for _, workload := range []Object{s.Suspend, s.Resume} {
		if kind, _ := workload.Split(); workload != "" && kind != "job" && kind != "jobset" {
			d.fail(value, suggest.Unknown("kind of workload", kind, []string{"job", "jobset"}))
		}
	}
	for name := range s.Remember {
		if err := checkIdentifier(name); err != nil {
			d.failAt(value, name, err)
		}
	}
}

func oneLine(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		if kind, name := valueAt(node, "kind"), valueAt(node, "metadata", "name"); kind != "" && name != "" {
			return strings.ToLower(kind) + "/" + name
		}
		for key, value := range yamlfile.Pairs(node) {
			if key.Value == "data" || key.Value == "stringData" { // reports are passed around
				value = yamlfile.Text("...")
			}
			parts = append(parts, key.Value+": "+oneLine(value))
		}
		return fmt.Sprintf("{%.160s}", strings.Join(parts, ", "))
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, oneLine(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return strings.Join(strings.Fields(node.Value), " ")
	}
}

func (*Lab) check(d *decoder, node *yaml.Node) {
	d.exactlyOne(node, "a lab", "kind", "slurm", "condor")
}
func (*Delete) check(d *decoder, node *yaml.Node) { d.exactlyOne(node, "delete", "object", "pods") }
func (*Target) check(d *decoder, node *yaml.Node) { d.podsOrNode(node, "a target") }
func (*Pods) check(d *decoder, node *yaml.Node)   { d.podsOrNode(node, "this step") }

func (*Exec) check(d *decoder, node *yaml.Node) {
	d.podsOrNode(node, "exec")
	d.exactlyOne(node, "exec", "run", "script")
}

func (d *decoder) podsOrNode(node *yaml.Node, what string) {
	if d.exactlyOne(node, what, "pods", "node") == "pods" && d.batch {
		d.failAt(node, "pods", errors.New("this lab has no pods; name a node"))
	}
}

// batchVerbs are those that need no Kubernetes.
var batchVerbs = []string{"exec", "program", "wait", "stays", "remember", "repeat", "release", "holdMountBusy", "crashFuse", "hangFuse", "delayFuse", "failFuse"}

func (l *BatchLab) check(d *decoder, node *yaml.Node) {
	if l.Workers > MaxWorkers || l.GPUs > fakegpu.MaxCount {
		d.fail(node, fmt.Errorf("a lab has at most %d workers, with at most %d GPUs each", MaxWorkers, fakegpu.MaxCount))
	}
	if err := checkImage(l.Image); l.Image != "" && err != nil {
		d.failAt(node, "image", err)
	}
}

func (*Nodes) check(d *decoder, node *yaml.Node) {
	d.exactlyOne(node, "this step", "node", "labels", "hosting")
}

var release = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func checkRelease(name, value string) error {
	if !release.MatchString(value) {
		return fmt.Errorf("%q is not a release of %s; write it in full, like v1.2.3", value, name)
	}
	return nil
}

// An image's name becomes an argument of the engine, where it must not pass for a flag.
var imageName = regexp.MustCompile(`^[a-zA-Z0-9][\w./:@-]*$`)

func checkImage(name string) error {
	if !imageName.MatchString(name) {
		return fmt.Errorf("%q is not an image's name; write it like team/trainer:v1", name)
	}
	return nil
}

func (l *KindLab) check(d *decoder, node *yaml.Node) {
	if l.Workers > MaxWorkers {
		d.failAt(node, "workers", fmt.Errorf("a lab has at most %d workers", MaxWorkers))
	}
	if l.GPUs.PerNode > fakegpu.MaxCount {
		d.failAt(node, "gpus", fmt.Errorf("a node has at most %d GPUs", fakegpu.MaxCount))
	}
	_, labels := yamlfile.Entry(node, "labels")
	for worker, set := range l.Labels {
		if !slices.Contains(d.workerNames(), worker) {
			d.failAt(labels, worker, suggest.Unknown("worker", worker, d.workerNames()))
		}
		for key, value := range set {
			if problems := append(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)...); len(problems) > 0 {
				d.failAt(labels, worker, fmt.Errorf("the label %s=%s: %s", key, value, problems[0]))
			}
		}
	}
	for _, image := range l.Images {
		if err := checkImage(image); err != nil {
			d.failAt(node, "images", err)
		}
	}
	_, versions := yamlfile.Entry(node, "versions")
	if err := checkImage(l.Versions.KueueImage); l.Versions.KueueImage != "" && err != nil {
		d.failAt(versions, "kueueImage", err)
	}
	for name, value := range l.Versions.ByName() {
		if err := checkRelease(name, *value); *value != "" && err != nil {
			d.failAt(versions, name, err)
		}
	}
}

func (d *decoder) checkMatch(node *yaml.Node, id FindingID, cause, subject string) {
	if causes := detect.Causes(string(id)); cause != "" && !slices.Contains(causes, cause) && !slices.Contains(d.ownDetectors, string(id)) {
		d.failAt(node, "cause", suggest.Unknown("cause of "+string(id), cause, causes))
	}
	if _, err := path.Match(subject, ""); err != nil {
		d.failAt(node, "subject", fmt.Errorf("%q is not a pattern such as pod/*/train-*", subject))
	}
}

func (f *Finding) check(d *decoder, node *yaml.Node) { d.checkMatch(node, f.ID, f.Cause, f.Subject) }
func (a *Allowed) check(d *decoder, node *yaml.Node) { d.checkMatch(node, a.ID, a.Cause, a.Subject) }

func (d *decoder) checkOverrides(node *yaml.Node, overrides Params) {
	_, params := yamlfile.Entry(node, "params")
	for _, name := range overrides.names() {
		if _, err := d.params.override(name, overrides[name].Text); err != nil {
			d.failAt(params, name, err)
		}
	}
}

func (c *Control) check(d *decoder, node *yaml.Node) { d.checkOverrides(node, c.Params) }
func (v *Variant) check(d *decoder, node *yaml.Node) { d.checkOverrides(node, v.Params) }

func (p *Prevention) check(d *decoder, node *yaml.Node) {
	d.checkOverrides(node, p.Params)
	if len(p.Params)+len(p.Setup) == 0 {
		d.fail(node, errors.New("this prevention changes nothing; give it params or setup"))
	}
}

func (r *Remedy) check(d *decoder, node *yaml.Node) {
	d.checkOverrides(node, r.Params)
	own := d.exactlyOne(node, "a remedy", "use", "steps") == "steps"
	switch {
	case own && (r.Name == "" || r.Risk == "" || len(r.Steps) == 0):
		d.fail(node, errors.New("a remedy of your own needs a name, a risk (low, medium or high) and at least one step"))
	case own && (r.Target != nil || r.Outcome == Refused):
		d.fail(node, errors.New("only a built-in remedy takes a target, or can refuse; name one in `use`"))
	case !own && r.Risk != "":
		d.failAt(node, "risk", errors.New("a built-in remedy states its own risk; remove this key"))
	case r.Outcome == Ineffective && r.Because == nil:
		d.failAt(node, "outcome", errors.New("an ineffective remedy needs `because`: a condition that shows what is still wrong"))
	}
	if builtIn, ok := remedy.Named(string(r.Use)); ok && builtIn.Slurm != d.batch {
		d.failAt(node, "use", fmt.Errorf("%s is for another kind of lab; docs/catalogue.md lists the remedies", r.Use))
	}
	if r.Name == "" {
		r.Name = Name(r.Use)
	}
}

func (s *Spec) check(d *decoder, node *yaml.Node) {
	if !anyStep(slices.Concat(s.Given, s.When), func(s Step) bool { return s.Cause }) && len(s.Control.Params) == 0 {
		d.failAt(node, "when", errors.New("the control arm would be the same as the fault arm; mark a step with `cause: true`, or give control harmless params"))
	}
	names := map[string]bool{}
	for _, arm := range s.arms() {
		section := map[Kind]string{FaultArm: "variants", RemedyArm: "remedies", PreventionArm: "preventions"}[arm.Kind]
		switch {
		case names[arm.Name]:
			d.failAt(node, section, fmt.Errorf("two arms are named %q; give one another name", arm.Name))
		case arm.Remedy != nil && s.Recovered == nil:
			d.failAt(node, section, fmt.Errorf("the outcome of %q cannot be judged; add `recovered` to the spec", arm.Name))
		case arm.Remedy != nil && arm.Remedy.Outcome == Harmful && s.Harm == nil:
			d.failAt(node, section, fmt.Errorf("%q is declared harmful; add `harm` to the spec, to say what shows it", arm.Name))
		}
		names[arm.Name] = true
	}
}
