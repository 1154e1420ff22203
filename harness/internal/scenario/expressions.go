package scenario

import (
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

// CEL expressions, which differ in what they may read and give.
type (
	// A Test reads the lab's state, and is true or false.
	Test struct {
		*condition.Expr
		At Place
	}
	// A ParamTest reads only parameters.
	ParamTest struct {
		Holds bool
		// Source is set only in an Editable.
		Source string
	}
	// A FindingTest also reads a finding.
	FindingTest struct{ *condition.Expr }
	// An Expression is of any type.
	Expression struct{ *condition.Expr }
	// Lets are compiled before all else, in the file's order.
	Lets map[string]Expression
)

func (v *Test) read(d *decoder, node *yaml.Node) (err error) {
	v.At = Place{File: d.file, Line: node.Line}
	v.Expr, err = d.state.CompileTest(node.Value)
	if err != nil {
		return err
	}
	return d.watchKindsOf(v.Expr)
}

func (v *Expression) read(d *decoder, node *yaml.Node) (err error) {
	v.Expr, err = d.state.Compile(node.Value)
	if err != nil {
		return err
	}
	return d.watchKindsOf(v.Expr)
}

func (v *FindingTest) read(d *decoder, node *yaml.Node) error {
	env, err := d.state.WithFinding()
	if err != nil {
		return err
	}
	v.Expr, err = env.CompileTest(node.Value)
	if err != nil {
		return err
	}
	return d.watchKindsOf(v.Expr)
}

func (d *decoder) watchKindsOf(expr *condition.Expr) error {
	if d.batch && len(expr.Kinds()) > 0 {
		return errors.New("objects() needs a kind lab; here, read slurmNodes, slurmJobs or condorJobs")
	}
	d.kinds = append(d.kinds, expr.Kinds()...)
	return nil
}

func (v *ParamTest) read(d *decoder, node *yaml.Node) error {
	expr, err := d.paramsOnly.CompileTest(node.Value)
	if err == nil {
		v.Holds, err = expr.Holds(condition.Input{})
	}
	return err
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func checkIdentifier(name string) error {
	if !identifier.MatchString(name) {
		return fmt.Errorf("%q cannot be used in an expression; use letters and digits, such as stuckPods", name)
	}
	return nil
}

// declare sets up the names that the file's expressions may use.
func (d *decoder) declare(root *yaml.Node) (err error) {
	values := map[string]condition.Value{}
	for name, value := range d.params {
		values[name] = value.cel()
	}
	d.paramsOnly, err = condition.NewEnv(values, d.bindings.Version)
	if err != nil {
		return err
	}
	d.state, err = d.paramsOnly.WithState(rememberedIn(root, map[string]bool{}))
	if err != nil {
		return err
	}
	_, lets := yamlfile.Entry(root, "spec", "let")
	d.declareLets(lets)
	return errors.Join(d.problems...)
}

// declareLets stops at the first that is wrong, since those below it may use it.
func (d *decoder) declareLets(lets *yaml.Node) {
	if lets == nil || lets.Kind != yaml.MappingNode {
		return
	}
	for name, source := range yamlfile.Pairs(lets) {
		var value Expression
		if !d.readScalar(&value, source) {
			return
		}
		env, err := d.state.Let(name.Value, value.Expr)
		err = errors.Join(checkIdentifier(name.Value), err)
		if err != nil {
			d.fail(name, err)
			return
		}
		d.state = env
	}
}

func rememberedIn(node *yaml.Node, seen map[string]bool) (names []string) {
	if _, saved := yamlfile.Entry(node, "remember"); saved != nil && saved.Kind == yaml.MappingNode {
		for name := range yamlfile.Pairs(saved) {
			if !seen[name.Value] {
				seen[name.Value] = true
				names = append(names, name.Value)
			}
		}
	}
	for _, child := range node.Content {
		names = append(names, rememberedIn(child, seen)...)
	}
	return names
}
