package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/versions"
)

// Affects gives the releases that have the bug, as ranges such as `>= v0.17.0, < v0.19.1`. Every range given must hold.
type Affects map[string]Range

// FixedKeys lists what can have a range.
func (Affects) FixedKeys() []string { return versions.Names() }

// A Range is a set of releases. The zero value has them all.
type Range struct {
	*semver.Constraints
	// Source is set only in an Editable.
	Source string
}

func (v *Range) read(d *decoder, node *yaml.Node) (err error) {
	if d.batch {
		return errors.New("only a kind lab has this component; use `if` with labVersion")
	}
	v.Constraints, err = semver.NewConstraint(node.Value)
	if err != nil {
		return fmt.Errorf(`%q is not a range of releases; write it like ">= v0.17.0, < v0.19.1", with || between alternatives`, node.Value)
	}
	v.IncludePrerelease = true
	return nil
}

// Has tells whether the release is in the range.
func (v Range) Has(release string) bool {
	parsed, err := semver.NewVersion(release)
	return v.Constraints == nil || err == nil && v.Check(parsed)
}

// Unaffected tells whether the lab's releases are outside those that the scenario affects.
func (s *Spec) Unaffected() bool {
	if s.Lab.Kind == nil {
		return false
	}
	for name, affected := range s.Affects {
		if !affected.Has(s.Lab.Kind.Versions.Release(name)) {
			return true
		}
	}
	return false
}

// dueArms is arms for the lab's releases. Without the bug, the cause must do no harm, and there is nothing to remedy.
func (s *Spec) dueArms() []Arm {
	if !s.Unaffected() {
		return s.arms()
	}
	arms := slices.DeleteFunc(s.arms(), func(a Arm) bool { return a.Kind == RemedyArm })
	for i := range arms {
		if arm := &arms[i]; arm.Kind == FaultArm {
			arm.Unaffected, arm.Findings, arm.Then = true, nil, nil
		}
	}
	return arms
}
