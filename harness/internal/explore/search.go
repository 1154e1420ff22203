package explore

import (
	"context"
	"errors"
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

	// lastDrawn has the number of the latest trial with each of the settings.
	lastDrawn map[*Settings]int
	// attempts counts the runs for inquiries, and spent has those for each invariant.
	attempts int
	spent    map[string]int
	changes  map[string]bool
	// promising are trials up to the move with which they reached a new state.
	promising []plan
	// suspects wait for the inquiry into their invariant to close, since it may explain them.
	suspects, inquiries []*inquiry
	// outdated are the folders of scenarios that have moved, or have turned out to be duplicates.
	outdated     []string
	failedRounds int
	// lastStepsCrash is set once the closing restart has crashed a controller. It would do so in round after round, and nothing could be judged across it.
	lastStepsCrash bool
	// slowly is the time that has gone into inquiries that need rounds of their own.
	slowly time.Duration
	// refinements counts the runs that have gone into shrinking breaches that had come again.
	refinements int
}

// Search goes on until the budget or ctx ends. It saves what it knows after every round.
func Search(ctx context.Context, space *Space, lab Lab, options Options) (exploration.Exploration, error) {
	base, err := space.Base()
	if err != nil {
		return exploration.Exploration{}, err
	}
	s := &search{Options: options, space: space, base: base, lab: lab, start: time.Now(), changes: map[string]bool{}, lastDrawn: map[*Settings]int{}, spent: map[string]int{}}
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

// A batch is drafts, each with the arms that are to run.
type batch struct {
	drafts []draft
	trials []run.Trial
}

func (b *batch) add(d draft, arms ...scenario.Kind) {
	trial := run.Trial{Document: d.doc, Group: d.group}
	for _, arm := range arms {
		trial.Arms = append(trial.Arms, string(arm))
	}
	b.drafts = append(b.drafts, d)
	b.trials = append(b.trials, trial)
}

// runRound takes each of these inquiries one stage further, and fills the room that they leave with new trials.
func (s *search) runRound(ctx context.Context, open []*inquiry, room int) error {
	due, replays, err := s.draftReplays(open)
	if err != nil {
		return err
	}
	fresh, err := s.draftTrials(s.plansBeside(replays, room))
	if err != nil {
		return err
	}
	results, err := s.lab.Run(ctx, slices.Concat(replays.trials, fresh.trials))
	s.readReplays(open, due, replays.drafts, results)
	return errors.Join(err, s.readTrials(fresh.drafts, results[len(replays.drafts):]))
}
