package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/types"

	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

// A Judgement is what one look at an invariant found.
type Judgement struct {
	// Checked counts the items that had to keep the rule. An invariant with no `each` has one item.
	Checked int
	// Excepted counts the others, by the first exception that excused them.
	Excepted map[string]int

	// breaches word what is wrong with each item. That takes time, and is seldom needed.
	breaches []func() string
}

// Holds tells whether every item that was checked kept the rule.
func (j Judgement) Holds() bool { return len(j.breaches) == 0 }

const mostBreachesShown = 3

// Explain names the items that broke the rule, with the values that decided it.
func (j Judgement) Explain() string {
	if j.Holds() {
		return "it held"
	}
	var seen []string
	for _, explain := range j.breaches[:min(len(j.breaches), mostBreachesShown)] {
		seen = append(seen, explain())
	}
	return strings.Join(seen, "\n")
}

// A Baseline has the value of `unchanged` for each item, by its name.
type Baseline map[string]condition.Value

// Exceptions lists their names, in the order in which they are tried.
func (i Invariant) Exceptions() []string { return slices.Sorted(maps.Keys(i.Except)) }

// Baseline reads the values of `unchanged`. It leaves out the items that an exception excuses already.
func (i Invariant) Baseline(in condition.Input) (Baseline, error) {
	before := Baseline{}
	_, err := i.eachDue(in, func(item condition.Input) (err error) {
		before[item.SubjectName()], err = i.Unchanged.Value(item)
		return err
	})
	return before, err
}

// Judge takes one look. Only an invariant with `unchanged` needs a baseline.
func (i Invariant) Judge(in condition.Input, before Baseline) (j Judgement, err error) {
	j.Excepted, err = i.eachDue(in, func(item condition.Input) error {
		if i.Unchanged != nil {
			return j.compare(i.Unchanged.Expr, item, before)
		}
		j.Checked++
		holds, err := i.Rule().Holds(item)
		if !holds {
			j.addBreach(item, func() string { return i.Rule().Explain(item) })
		}
		return err
	})
	return j, err
}

func (j *Judgement) compare(unchanged *condition.Expr, item condition.Input, before Baseline) error {
	was, existed := before[item.SubjectName()]
	if !existed {
		return nil
	}
	j.Checked++
	now, err := unchanged.Value(item)
	if err == nil && was.Equal(now) != types.True {
		j.addBreach(item, func() string {
			return fmt.Sprintf("%s was %s before, and %s after", unchanged.Source, condition.Show(was), condition.Show(now))
		})
	}
	return err
}

func (j *Judgement) addBreach(item condition.Input, explain func() string) {
	j.breaches = append(j.breaches, func() string { return strings.TrimPrefix(item.Subject()+": "+explain(), ": ") })
}

// eachDue visits the items that no exception excuses, and counts the others.
func (i Invariant) eachDue(in condition.Input, visit func(item condition.Input) error) (excepted map[string]int, err error) {
	items := []condition.Input{in}
	if i.Each != nil {
		items, err = i.Each.Subjects(in)
		if err != nil {
			return nil, i.unreadable(i.Each.Expr, err)
		}
	}
	excepted = map[string]int{}
	for _, item := range items {
		excuse, err := i.excuseFor(item)
		if err != nil {
			return nil, err
		}
		if excuse != "" {
			excepted[excuse]++
		} else if err := visit(item); err != nil {
			return nil, i.unreadable(i.Rule(), err)
		}
	}
	return excepted, nil
}

func (i Invariant) excuseFor(item condition.Input) (string, error) {
	for _, name := range i.Exceptions() {
		applies, err := i.Except[name].Holds(item)
		if err != nil {
			return "", i.unreadable(i.Except[name].Expr, err)
		}
		if applies {
			return name, nil
		}
	}
	return "", nil
}

func (i Invariant) unreadable(expr *condition.Expr, err error) error {
	return fmt.Errorf("the invariant %s: `%s` cannot be evaluated: %w", i.Name, expr.Source, err)
}
