package explore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/report/page"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

func (s *search) startReport() {
	s.report = exploration.Exploration{
		SchemaVersion: reports.SchemaVersion, Space: string(s.space.Metadata.Name), Seed: s.Seed,
		Versions: s.base.Spec.Lab.Kind.Versions.Values(), StandIns: s.base.StandIns(),
	}
	for _, invariant := range s.base.Spec.Invariants {
		s.report.Invariants = append(s.report.Invariants, history.Coverage{Name: string(invariant.Name)})
	}
	for _, o := range slices.Concat(s.space.Spec.Operations, s.space.Spec.Faults) {
		s.report.Operations = append(s.report.Operations, exploration.Operation{Name: string(o.Name)})
	}
}

// count adds a trial to the figures. Replays are left out, since they check the same states again.
func (s *search) count(name string, o outcome) {
	if o.problem == "" {
		s.report.Trials++
	} else {
		s.report.Unjudged = append(s.report.Unjudged, exploration.Unjudged{Trial: name, Why: o.problem})
	}
	for _, coverage := range o.coverage {
		s.report.AddCoverage(coverage)
	}
	for _, operation := range o.taken {
		s.report.AddOperation(exploration.Operation{Name: operation, Taken: 1})
	}
	for _, operation := range o.skipped {
		s.report.AddOperation(exploration.Operation{Name: operation, Skipped: 1})
	}
}

// save writes the scenarios first, so that the report never names one that is not there.
func (s *search) save() error {
	s.report.Seconds = math.Round(time.Since(s.start).Seconds())
	s.report.Changes = len(s.changes)
	s.report.Replays = s.attempts
	s.report.Violations = []exploration.Violation{}
	s.report.NotReplayed = nil
	s.suspects = slices.DeleteFunc(s.suspects, s.merge)
	for _, q := range slices.Concat(s.inquiries, s.suspects) {
		if err := s.saveScenario(q); err != nil {
			return err
		}
		if q.confirmed() {
			s.report.Violations = append(s.report.Violations, q.violation())
		} else {
			s.report.NotReplayed = append(s.report.NotReplayed, q.violation())
		}
	}
	err := errors.Join(s.report.Save(s.Out), page.WriteExploration(s.Out, s.report))
	for _, folder := range s.outdated {
		if err == nil && folder != "" {
			err = os.RemoveAll(filepath.Join(s.Out, folder))
		}
	}
	s.outdated = nil
	return err
}

// forget has a duplicate's scenario removed, once the report no longer names it.
func (s *search) forget(q *inquiry) { s.outdated = append(s.outdated, q.folder) }

func (q *inquiry) violation() exploration.Violation {
	return exploration.Violation{
		Invariant: q.invariant, Scenario: path.Join(q.folder, scenario.MainFile), Replays: q.replays,
		Rule: q.rule.Summary, Seen: q.seen, Operations: q.plan.operations(), Essence: q.plan.essence(),
		Trial: q.plan.name, FoundAfter: math.Round(q.seconds), Duplicates: q.duplicates, Shrunk: q.shrunk, Control: q.control,
	}
}

func (s *search) saveScenario(q *inquiry) error {
	state := fmt.Sprint(q.stage, q.replays, len(q.plan.moves))
	if q.saved == state {
		return nil
	}
	name := fmt.Sprintf("%.40s-%s", q.invariant, strings.NewReplacer("trial-", "", "-more", "m").Replace(q.plan.name))
	folder := path.Join(exploration.NotReplayedFolder, name)
	if q.confirmed() {
		folder = path.Join(exploration.ViolationsFolder, name)
	}
	f := form{name: name, only: &q.rule}
	if len(q.plan.moves) > 0 {
		f.finding = &finding{story: s.storyOf(q), allowed: q.allowed}
	}
	if q.confirmed() && q.replays.Reproduced < q.replays.Tried {
		f.finding.replays = &scenario.Race{Shown: scenario.Count(q.replays.Reproduced), Runs: scenario.Count(q.replays.Tried)}
	}
	d, err := s.space.draft(q.plan, f)
	if err != nil {
		return err
	}
	if q.folder != folder {
		s.forget(q)
	}
	q.folder = folder
	q.saved = state
	if err := d.doc.Export(filepath.Join(s.Out, folder)); err != nil {
		return err
	}
	return q.saveHistory(filepath.Join(s.Out, folder, breachFile))
}

// breachFile is not named as a run's history is, so that its folder is not taken for a run's.
const breachFile = "breach.jsonl"

func (b breach) saveHistory(path string) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, entry := range b.history {
		if err := encoder.Encode(entry); err != nil {
			return err
		}
	}
	return writeFile(path, text.Bytes())
}

func (s *search) storyOf(q *inquiry) string {
	story := fmt.Sprintf("A random search found this (%s, seed %d, %s).\nThe steps broke the rule in %d of %d replays.\nThey are: %s.\n",
		s.space.Metadata.Name, s.Seed, q.plan.name, q.replays.Reproduced, q.replays.Tried, strings.ReplaceAll(strings.Join(q.plan.operations(), ", "), "-", " "))
	if isAboutCrashes(q.rule) && panicOf(q.breach) != "" {
		story += "The controller panics with " + scenario.Escape(panicOf(q.breach)) + ".\n"
	}
	return story
}

// SaveFailure writes the result of a search that could not begin.
func SaveFailure(space *Space, options Options, reason error) error {
	base, err := space.Base()
	if err != nil {
		return err
	}
	s := &search{Options: options, space: space, base: base, start: time.Now()}
	s.startReport()
	s.report.Stopped = reason.Error()
	return s.save()
}
