package scenario

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/wedge/wedge/fakegpu"
	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/remedy"
	"github.com/wedge/wedge/harness/internal/scenario/versions"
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

func (*Lab) check(d *decoder, node *yaml.Node) {
	d.exactlyOne(node, "a lab", "kind", "slurm", "condor")
}
func (*Target) check(d *decoder, node *yaml.Node) { d.podsOrNode(node, "a target") }

func (l *BatchLab) check(d *decoder, node *yaml.Node) {
	if l.Workers > MaxWorkers || l.GPUs > fakegpu.MaxCount {
		d.fail(node, fmt.Errorf("a lab has at most %d workers, with at most %d GPUs each", MaxWorkers, fakegpu.MaxCount))
	}
	if err := checkImage(l.Image); l.Image != "" && err != nil {
		d.failAt(node, "image", err)
	}
}

var release = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func checkRelease(name, value string) error {
	if !release.MatchString(value) {
		return fmt.Errorf("%q is not a release of %s; write it in full, like v1.2.3", value, name)
	}
	image, isImage := versions.WorkloadImageNamed(name)
	if isImage && image.Module == "" && value != image.Release {
		return fmt.Errorf("%s comes from Debian 13, which has only %s; for another release, list an image of your own under lab.kind.images", image.Title, image.Release)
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
	if l.Workers == 0 && l.Kwok == nil {
		d.fail(node, errors.New(`the key "workers" is missing from this lab; add it`))
	}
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
	_, chosen := yamlfile.Entry(node, "versions")
	l.checkInstalled(d, chosen)
	for _, key := range l.Versions.FixedKeys() {
		if err := checkVersion(key, l.Versions[key]); err != nil {
			d.failAt(chosen, key, err)
		}
	}
}

func checkVersion(key, value string) error {
	switch {
	case value == "":
		return nil
	case versions.IsImageKey(key):
		return checkImage(value)
	}
	return checkRelease(key, value)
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
	s.checkInvariants(d, node)
	if s.Lab.Kind != nil {
		_, affects := yamlfile.Entry(node, "affects")
		s.Lab.Kind.checkInstalled(d, affects)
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
