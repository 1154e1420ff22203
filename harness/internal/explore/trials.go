package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/run"
	"github.com/wedge/wedge/harness/internal/scenario"
)

// nextNumber is that of the first trial with these settings that has not been drawn.
func (s *search) nextNumber(settings *Settings) int {
	number := s.lastDrawn[settings] + 1
	for s.space.settingsOf(s.Seed, number) != settings {
		number++
	}
	return number
}

// nextSettings are those of the first trial that has not been drawn.
func (s *search) nextSettings() *Settings {
	for number := 1; ; number++ {
		settings := s.space.settingsOf(s.Seed, number)
		if number > s.lastDrawn[settings] {
			return settings
		}
	}
}

// nextPlans gives a quarter of the room to following up what was new.
func (s *search) nextPlans(settings *Settings, room int) (plans []plan) {
	for i := len(s.promising) - 1; i >= 0 && len(plans) < room/4; i-- {
		if s.promising[i].group != settings.group() {
			continue
		}
		next := s.space.followUp(s.Seed, s.promising[i])
		next.settings = settings
		plans = append(plans, next)
		s.promising = slices.Delete(s.promising, i, i+1)
	}
	for len(plans) < room {
		s.lastDrawn[settings] = s.nextNumber(settings)
		plans = append(plans, s.space.trial(s.Seed, s.lastDrawn[settings]))
	}
	return plans
}

// draftTrials also writes each to the search's folder.
func (s *search) draftTrials(plans []plan) (b batch, err error) {
	for _, p := range plans {
		d, err := s.space.draft(p, form{name: p.name, noLastSteps: s.lastStepsCrash})
		if err != nil {
			return b, err
		}
		if err := writeFile(filepath.Join(s.Out, exploration.TrialsFolder, p.name+".yaml"), d.text); err != nil {
			return b, err
		}
		b.add(d, scenario.FaultArm)
	}
	return b, nil
}

// readTrials counts those that ran, and takes up their breaches.
func (s *search) readTrials(drafts []draft, results []run.TrialResult) error {
	before := s.report.Trials
	var problem string
	ran := false
	for i, result := range results {
		if len(result.Arms) == 0 {
			continue // the budget ended first
		}
		ran = true
		o := drafts[i].read(result)
		problem = o.problem
		s.count(drafts[i].name, o)
		s.noteChanges(drafts[i].plan, o)
		s.suspect(o.breaches)
	}
	if !ran {
		return nil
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
