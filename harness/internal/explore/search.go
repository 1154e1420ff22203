package explore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// A Lab runs trials. run.Trials is the real one.
type Lab interface {
	Room() int
	Run(ctx context.Context, trials []run.Trial) ([]run.TrialResult, error)
}

// Options say how to search.
type Options struct {
	Seed   uint64
	Budget time.Duration
	// Out gets exploration.json, report.html and the scenarios.
	Out string
	Say func(line string)
}

// After so many rounds in a row in which no trial could be judged, none will be.
const mostFailedRounds = 3

type search struct {
	Options
	space  *Space
	base   *scenario.Document
	lab    Lab
	start  time.Time
	report exploration.Exploration

	// numbered counts the trials of the seed's plan that have been drawn, and attempts the runs for inquiries.
	numbered, attempts int
	changes            map[string]bool
	// promising are trials up to the move with which they reached a new state.
	promising []plan
	// suspects wait for the inquiry into their invariant to close, since it may explain them.
	suspects, inquiries []*inquiry
	// outdated are the folders of scenarios that have moved, or have turned out to be duplicates.
	outdated     []string
	failedRounds int
	// lastStepsCrash is set once the closing restart has crashed a controller. It would do so in round after round, and nothing could be judged across it.
	lastStepsCrash bool
	// inquiring is the time that has gone into inquiries, and slowly the part of it for those that need rounds of their own.
	inquiring, slowly time.Duration
}

// Search goes on until the budget or ctx ends. It saves what it knows after every round.
func Search(ctx context.Context, space *Space, lab Lab, options Options) (exploration.Exploration, error) {
	base, err := space.Base()
	if err != nil {
		return exploration.Exploration{}, err
	}
	s := &search{Options: options, space: space, base: base, lab: lab, start: time.Now(), changes: map[string]bool{}}
	s.startReport()
	bounded, cancel := context.WithTimeout(ctx, options.Budget)
	defer cancel()
	for err = s.save(); err == nil && bounded.Err() == nil; err = errors.Join(err, s.save()) {
		err = s.takeTurn(bounded)
		if bounded.Err() != nil {
			err = nil
		}
	}
	if err != nil {
		s.report.Stopped = err.Error()
		_ = s.save() // the first error says more
	}
	return s.report, err
}

// nextPlans gives a quarter of the room to following up what was new.
func (s *search) nextPlans() (plans []plan) {
	settings := s.space.settingsOf(s.Seed, s.numbered+1)
	followUps := min(len(s.promising), s.lab.Room()/4)
	for len(plans) < s.lab.Room()-followUps && (len(plans) == 0 || s.numbered%blockSize != 0 || settings == nil) {
		s.numbered++
		plans = append(plans, s.space.trial(s.Seed, s.numbered))
	}
	for len(plans) < s.lab.Room() && len(s.promising) > 0 {
		newest := len(s.promising) - 1
		next := s.space.followUp(s.Seed, s.promising[newest])
		next.settings = settings
		plans = append(plans, next)
		s.promising = s.promising[:newest]
	}
	return plans
}

func (s *search) tryNew(ctx context.Context) error {
	var drafts []draft
	var trials []run.Trial
	for _, p := range s.nextPlans() {
		d, err := s.space.draft(p, form{name: p.name, noLastSteps: s.lastStepsCrash})
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(s.Out, exploration.TrialsFolder, p.name+".yaml"), d.text); err != nil {
			return err
		}
		drafts = append(drafts, d)
		trials = append(trials, run.Trial{Document: d.doc, Arms: []string{string(scenario.FaultArm)}})
	}
	results, err := s.lab.Run(ctx, trials)
	before := s.report.Trials
	var problem string
	for i, result := range results {
		if len(result.Arms) == 0 {
			continue // the budget ended first
		}
		o := drafts[i].read(result)
		problem = o.problem
		s.count(drafts[i].name, o)
		s.noteChanges(drafts[i].plan, o)
		s.suspect(o.breaches)
	}
	if err != nil {
		return err
	}
	s.Say(fmt.Sprintf("%d trials, %d changes of state, %s left", s.report.Trials, len(s.changes), (s.Budget - time.Since(s.start)).Round(time.Second)))
	s.failedRounds++
	if s.report.Trials > before {
		s.failedRounds = 0
	} else {
		s.Say("no trial of that round could be judged: " + problem)
	}
	if s.failedRounds == mostFailedRounds {
		return fmt.Errorf("the search gives up, since no trial could be judged in %d rounds: %s", mostFailedRounds, problem)
	}
	return nil
}

// noteChanges has a trial followed up, from the last move with which it showed something that no trial had.
func (s *search) noteChanges(p plan, o outcome) {
	newest := 0
	for _, c := range o.changes {
		if !s.changes[c.text] {
			s.changes[c.text] = true
			newest = c.moves
		}
	}
	longest := len(s.space.Spec.Start) + 3*int(s.space.Spec.Length)/2
	// It would only break the same invariant again.
	brokenBefore := slices.ContainsFunc(o.breaches, func(b breach) bool { return b.across == nil && len(b.plan.moves) <= newest })
	if newest > 0 && newest <= longest && !brokenBefore && o.problem == "" && !p.needsLab() {
		s.promising = append(s.promising, p.upTo(newest))
	}
}

func writeFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
