package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/fixtures"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/util/suggest"
)

// An Invariant must hold in every arm. A breach fails the arm, unless it is the symptom.
// Give one of always, atRest and unchanged. A plain value is the name of a built-in one.
type Invariant struct {
	Name Name `json:"name"`
	// The rule, in one sentence.
	Summary string `json:"summary,omitempty"`
	// CEL that gives a list. The invariant is judged for each item, which its other expressions read as `it`.
	Each *Expression `json:"each,omitempty"`
	// Names for its own expressions.
	Let Lets `json:"let,omitempty"`
	// CEL, by name: the cases in which a breach is legitimate.
	Except map[string]Test `json:"except,omitempty"`
	// CEL, judged on every observation.
	Always *Test `json:"always,omitempty"`
	// CEL, judged at each `rest`, and once the steps and faults have ended and nothing changes.
	AtRest *Test `json:"atRest,omitempty"`
	// CEL of any type, which must have the same value before and after the steps of `across`.
	Unchanged *Expression `json:"unchanged,omitempty"`
	// Steps that are taken last of all, at rest.
	Across []Step `json:"across,omitempty"`
	// With always, how long a breach must last to count; any does, unless set. Otherwise, how long nothing must change first; 10s unless set.
	For Duration `json:"for,omitempty"`
	// With atRest, how much longer a breach may last in that quiet, for a controller's timers. With unchanged, the quiet after the steps; 5s unless set.
	Grace Duration `json:"grace,omitempty"`

	// AcrossAsWritten is for a scenario that takes those steps by themselves.
	AcrossAsWritten *yaml.Node `json:"-"`
}

func (Invariant) ShortKey() string { return "name" }

// Rule is whichever expression was given.
func (i Invariant) Rule() *condition.Expr {
	if i.Unchanged != nil {
		return i.Unchanged.Expr
	}
	return cmp.Or(i.Always, i.AtRest).Expr
}

// Expressions lists all but its lets.
func (i Invariant) Expressions() []*condition.Expr {
	all := []*condition.Expr{i.Rule()}
	if i.Each != nil {
		all = append(all, i.Each.Expr)
	}
	for _, name := range i.Exceptions() {
		all = append(all, i.Except[name].Expr)
	}
	return all
}

// QuietTime is how long nothing must change before an atRest is judged, or the steps of `across` are taken.
func (i Invariant) QuietTime() time.Duration { return i.For.Or(10 * time.Second) }

// Patience is how long nothing must have changed for a breach at rest to count.
func (i Invariant) Patience() time.Duration {
	if i.Unchanged != nil {
		return i.Grace.Or(5 * time.Second)
	}
	return i.QuietTime() + i.Grace.Scaled()
}

// declare gives the invariant's expressions `it`, and its lets.
func (*Invariant) declare(d *decoder, node *yaml.Node) {
	if _, source := yamlfile.Entry(node, "each"); source != nil {
		var list Expression
		if !d.readScalar(&list, source) {
			return
		}
		env, err := d.state.WithSubject(list.Expr)
		if err != nil {
			d.fail(source, err)
			return
		}
		d.state = env
	}
	_, lets := yamlfile.Entry(node, "let")
	d.declareLets(lets)
}

func (i *Invariant) check(d *decoder, node *yaml.Node) {
	if reflect.DeepEqual(*i, Invariant{Name: i.Name}) {
		i.becomeBuiltIn(d, node)
		return
	}
	given := d.exactlyOne(node, "an invariant", "always", "atRest", "unchanged")
	if (given == "unchanged") != (len(i.Across) > 0) {
		d.fail(node, errors.New("`unchanged` and `across` go together: a value, and the steps that must not change it"))
	}
	_, i.AcrossAsWritten = yamlfile.Entry(node, "across")
	if given == "always" && i.Grace > 0 {
		d.failAt(node, "grace", errors.New("with `always`, `for` says how long a breach may last; remove `grace`"))
	}
}

func (i *Invariant) becomeBuiltIn(d *decoder, node *yaml.Node) {
	var names []string
	for _, builtIn := range BuiltInInvariants() {
		names = append(names, string(builtIn.Name))
	}
	index := slices.Index(names, string(i.Name))
	switch {
	case index < 0:
		d.fail(node, fmt.Errorf("%w; one of your own needs `always`, `atRest` or `unchanged`", suggest.Unknown("built-in invariant", string(i.Name), names)))
	case d.batch:
		d.fail(node, errors.New("the built-in invariants need a kind lab; write one with `always` or `atRest`"))
	default:
		*i = BuiltInInvariants()[index]
		for _, expr := range i.Expressions() {
			d.kinds = append(d.kinds, expr.AllKinds()...)
		}
	}
}

// BuiltInInvariants are those of fixtures/invariants. Nobody may change them.
func BuiltInInvariants() []Invariant {
	builtIn.once.Do(func() {
		names, _ := fs.Glob(fixtures.Files, "invariants/*.yaml") // a valid pattern
		for _, name := range names {
			invariants, err := readInvariants(builtinPrefix + name)
			if err != nil {
				panic(err)
			}
			builtIn.all = append(builtIn.all, invariants...)
		}
	})
	return builtIn.all
}

var builtIn struct {
	once sync.Once
	all  []Invariant
}

func readInvariants(reference string) ([]Invariant, error) {
	d := &decoder{file: reference, files: newFiles(".")}
	_, documents, err := d.files.read(reference)
	if err != nil {
		return nil, err
	}
	if err := d.declare(documents[0]); err != nil {
		return nil, err
	}
	var file struct {
		Spec struct {
			Let        Lets        `json:"let,omitempty"`
			Invariants []Invariant `json:"invariants"`
		} `json:"spec"`
	}
	d.decode(documents[0], reflect.ValueOf(&file).Elem())
	return file.Spec.Invariants, errors.Join(d.problems...)
}

func (s *Spec) checkInvariants(d *decoder, node *yaml.Node) {
	var names []string
	for _, invariant := range s.Invariants {
		if slices.Contains(names, string(invariant.Name)) {
			d.failAt(node, "invariants", fmt.Errorf("two invariants are named %q; give one another name", invariant.Name))
		}
		names = append(names, string(invariant.Name))
	}
	for _, arm := range s.arms() {
		if name := string(arm.Symptom.Invariant); name != "" && !slices.Contains(names, name) {
			d.failAt(node, "symptom", suggest.Unknown("invariant", name, names))
		}
		if arm.Symptom.None() && (arm.Kind == RemedyArm || arm.Kind == PreventionArm) {
			d.fail(node, fmt.Errorf("%q has nothing to cure or prevent; add a `symptom` to the spec", arm.Name))
		}
	}
}
