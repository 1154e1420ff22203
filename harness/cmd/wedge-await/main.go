// Command wedge-await judges a scenario's conditions for a bundle's repro.sh. It runs inside the lab, and changes nothing.
//
//	wedge-await wait WITHIN FOR CONDITION   status 0 once it has held for FOR, or 1 if it has not begun to within WITHIN
//	wedge-await remember NAME EXPRESSION    saves a value for later conditions
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/scenario/condition"
)

const (
	home      = "/repro"
	lookEvery = 500 * time.Millisecond
	// The API can be away for a moment, as when a node is killed.
	longestGap = 45 * time.Second
)

var errUnmet = errors.New("not so")

func main() {
	err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	if errors.Is(err, errUnmet) {
		os.Exit(1)
	} else if err != nil {
		os.Exit(3)
	}
}

type judge struct {
	env        *condition.Env
	observer   observer
	remembered map[string]condition.Value
}

func readJSON[T any](path string, into *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

func run(args []string) (err error) {
	var definitions condition.Definitions
	if err := readJSON(filepath.Join(home, "conditions.json"), &definitions); err != nil {
		return err
	}
	j := judge{remembered: map[string]condition.Value{}, observer: observer{
		scheduler: os.Getenv("SCHEDULER"), namespace: os.Getenv("NAMESPACE"), shared: os.Getenv("OBSERVED"), gone: map[string]*corev1.Pod{}}}
	if j.env, err = definitions.Env(); err != nil {
		return err
	}
	if err := j.recall(); err != nil {
		return err
	}
	switch {
	case len(args) == 4 && args[0] == "wait":
		within, withinErr := time.ParseDuration(args[1])
		holdFor, forErr := time.ParseDuration(args[2])
		if err := errors.Join(withinErr, forErr); err != nil {
			return err
		}
		return j.wait(within, holdFor, args[3])
	case len(args) == 3 && args[0] == "remember":
		return j.remember(args[1], args[2])
	}
	return errors.New("usage: wedge-await wait WITHIN FOR CONDITION | remember NAME EXPRESSION")
}

func (j judge) input(ev *evidence.Set, now time.Time) condition.Input {
	return condition.Input{State: condition.View(ev, now), Remembered: j.remembered}
}

func (j judge) wait(within, holdFor time.Duration, source string) error {
	expr, err := j.env.CompileTest(source)
	if err != nil {
		return err
	}
	start := time.Now()
	lastSeen := time.Now()
	var since time.Time
	for ; ; time.Sleep(lookEvery) {
		now := time.Now()
		ev, err := j.observer.look()
		if err != nil && now.Sub(lastSeen) > longestGap {
			return err
		} else if err != nil {
			continue
		}
		lastSeen = now
		input := j.input(ev, now)
		holds, err := expr.Holds(input)
		switch {
		case err != nil:
			return err
		case !holds && now.Sub(start) >= within:
			return fmt.Errorf("%w: %s", errUnmet, expr.Explain(input))
		case !holds:
			since = time.Time{}
		case since.IsZero():
			since = now
		}
		if holds && now.Sub(since) >= holdFor {
			fmt.Println("    seen:", expr.Explain(input))
			return nil
		}
	}
}

// A memory is kept as the evidence and the expression, since a value has no saved form.
type memory struct {
	condition.Named
	Time     time.Time
	Evidence *evidence.Set
}

func (j judge) remember(name, source string) error {
	ev, err := j.observer.look()
	if err != nil {
		return err
	}
	text, err := json.Marshal(memory{condition.Named{Name: name, Source: source}, time.Now(), ev})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(home, fmt.Sprintf("memory-%d.json", time.Now().UnixNano())), text, 0o644)
}

func (j judge) recall() error {
	paths, _ := filepath.Glob(filepath.Join(home, "memory-*.json"))
	for _, path := range paths {
		var m memory
		if err := readJSON(path, &m); err != nil {
			return err
		}
		expr, err := j.env.Compile(m.Source)
		if err != nil {
			return err
		}
		if j.remembered[m.Name], err = expr.Value(j.input(m.Evidence, m.Time)); err != nil {
			return err
		}
	}
	return nil
}
