package history

import (
	"path"

	"github.com/wedge/wedge/reports"
)

// A Match describes findings. An empty field matches any.
type Match struct {
	ID         string             `json:"id"`
	Cause      string             `json:"cause,omitempty"`
	Subject    string             `json:"subject,omitempty"`
	Confidence reports.Confidence `json:"confidence,omitempty"`
}

// Covers tells whether the finding is no false alarm. It may be less sure than expected, but not more.
func (m Match) Covers(f reports.Finding) bool {
	subject, _ := path.Match(m.Subject, f.Subject)
	return m.ID == f.ID && (m.Cause == "" || m.Cause == f.Cause) && (m.Subject == "" || subject) &&
		(m.Confidence != reports.Likely || f.Confidence == reports.Likely)
}

// Fits tells whether the finding is just what was expected.
func (m Match) Fits(f reports.Finding) bool {
	return m.Covers(f) && (m.Confidence == "" || m.Confidence == f.Confidence)
}

func (m Match) String() string {
	text := m.ID
	if m.Cause != "" {
		text += " / " + m.Cause
	}
	if m.Confidence != "" {
		text += " (" + string(m.Confidence) + ")"
	}
	if m.Subject != "" {
		text += " on " + m.Subject
	}
	return text
}

// MatchOf describes just this finding.
func MatchOf(f reports.Finding) Match {
	return Match{ID: f.ID, Cause: f.Cause, Subject: f.Subject, Confidence: f.Confidence}
}
