package page

import (
	"fmt"
	"slices"

	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A figure is a headline number.
type figure struct{ Name, Value, Note string }

// Figures are the fault arm's time to detect, and each remedy's time to recover.
func (s *section) Figures() (figures []figure) {
	if a := s.first(func(a *arm) bool { return a.SecondsToDetect != nil }); a != nil {
		note := "from the symptom's onset"
		if *a.SecondsToDetect == 0 {
			note = "the finding came no later than the symptom"
		}
		figures = append(figures, figure{"Time to detect", seconds(*a.SecondsToDetect), note})
	}
	for _, a := range s.Arms {
		if a.SecondsToRecover != nil {
			figures = append(figures, figure{"Time to recover", seconds(*a.SecondsToRecover), "from the start of " + a.Name})
		}
	}
	return figures
}

// A score is how one of the scenario's own detectors did.
type score struct {
	ID string
	// SecondsToDetect is that of the first arm in which it detected anything.
	SecondsToDetect *float64
	// InControl is nil if no control arm ran.
	InControl *int
	Elsewhere int
}

// Scores has one for each of the scenario's own detectors.
func (s *section) Scores() (scores []*score) {
	for _, a := range s.Arms {
		for _, d := range a.Detectors {
			i := slices.IndexFunc(scores, func(s *score) bool { return s.ID == d.ID })
			if i < 0 {
				i = len(scores)
				scores = append(scores, &score{ID: d.ID})
			}
			if scores[i].SecondsToDetect == nil {
				scores[i].SecondsToDetect = d.SecondsToDetect
			}
			if a.Kind != "control" {
				scores[i].Elsewhere += d.FalseAlarms
			} else if a.Verdict != reports.Inconclusive {
				scores[i].InControl = &d.FalseAlarms
			}
		}
	}
	return scores
}

func coveredBy(matches []history.Match, f reports.Finding) bool {
	return slices.ContainsFunc(matches, func(m history.Match) bool { return m.Covers(f) })
}

func seconds(value float64) string { return fmt.Sprintf("%.1f\u00a0s", value) }

func size(bytes int64) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.0f\u00a0MiB", float64(bytes)/(1<<20))
	case bytes >= 1<<10:
		return fmt.Sprintf("%.0f\u00a0KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%d\u00a0B", bytes)
}
