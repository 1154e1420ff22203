// Package reproduce turns an incident's evidence into a scenario. It runs nothing.
package reproduce

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/reports"
)

//go:embed templates/skeleton.yaml
var skeletonFile []byte

// A Draft is a scenario, and how it stands to the evidence.
type Draft struct {
	// Text is the file. Its head repeats the notes.
	Text []byte
	// Matched is false for a skeleton.
	Matched bool
	// About names the finding that it reproduces, or says why there is none.
	About                  string
	Kept, Changed, Guessed []string
	// Omitted is what the evidence has, and the scenario does not.
	Omitted []string
}

type drafter struct {
	Draft
	ingest.Snapshot
	finding reports.Finding
	// affects is that of the built-in scenario from which the draft is derived.
	affects scenario.Affects
}

func once(list []string, line string) []string {
	if slices.Contains(list, line) {
		return list
	}
	return append(list, line)
}

func (d *drafter) keep(line string)   { d.Kept = once(d.Kept, line) }
func (d *drafter) change(line string) { d.Changed = once(d.Changed, line) }
func (d *drafter) guess(line string)  { d.Guessed = once(d.Guessed, line) }
func (d *drafter) omit(line string)   { d.Omitted = once(d.Omitted, line) }

// A recipe returns nil for a finding that it does not know.
type recipe func(*drafter) (*scenario.Editable, error)

// From drafts a scenario for the first finding that one matches.
func From(evidence ingest.Snapshot) (Draft, error) {
	findings := evidence.Findings()
	for _, write := range []recipe{(*drafter).fuse, (*drafter).volume, (*drafter).fromCatalogue} {
		for _, f := range findings {
			d := &drafter{Snapshot: evidence, finding: f}
			d.Matched = true
			d.About = fmt.Sprintf("Reproduces %s / %s (%s) on %s.", f.ID, f.Cause, f.Confidence, f.Subject)
			s, err := write(d)
			if err != nil {
				return Draft{}, err
			}
			if s != nil {
				d.noteOtherFindings(s)
				return d.finish(s)
			}
		}
	}
	d := &drafter{Snapshot: evidence}
	d.About = "No scenario matches: the evidence gives no finding. This is a skeleton to fill in."
	if len(findings) > 0 {
		d.About = fmt.Sprintf("No scenario matches %s / %s. This is a skeleton to fill in.", findings[0].ID, findings[0].Cause)
	}
	doc, err := scenario.Parse(skeletonFile, "the skeleton")
	if err != nil {
		return Draft{}, err
	}
	skeleton := doc.Edit()
	skeleton.Spec.Lab.Kind = d.lab(nil)
	return d.finish(skeleton)
}

// noteOtherFindings lists those of the evidence that the scenario does not expect.
func (d *drafter) noteOtherFindings(s *scenario.Editable) {
	expected := slices.Collect(scenario.All[*scenario.Finding](&s.Scenario))
	for _, f := range d.Findings() {
		isSame := func(e *scenario.Finding) bool { return string(e.ID) == f.ID && e.Cause == f.Cause }
		if !slices.ContainsFunc(expected, isSame) {
			d.omit(fmt.Sprintf("the finding %s / %s", f.ID, f.Cause))
		}
	}
}

// Notes lists what was kept, changed, guessed and not taken.
func (d Draft) Notes() string {
	text := printable(d.About) + "\n"
	add := func(title string, list []string) {
		if len(list) > 0 {
			text += "\n" + title + ":\n"
		}
		for _, line := range list {
			text += "- " + printable(line) + "\n"
		}
	}
	add("Kept", d.Kept)
	add("Changed", d.Changed)
	add("Guessed", d.Guessed)
	add("Not taken from the evidence", d.Omitted)
	return text
}

// printable keeps a name from an untrusted file inside its line, and so inside its comment.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

func (d *drafter) finish(s *scenario.Editable) (Draft, error) {
	body, err := s.Marshal()
	if err != nil {
		return Draft{}, err
	}
	d.Text = slices.Concat(yamlfile.Comment(d.Notes()), body)
	doc, err := scenario.Parse(d.Text, "the draft")
	if err == nil {
		err = doc.CheckObjects()
	}
	if err != nil {
		return Draft{}, fmt.Errorf("the evidence does not make a valid scenario; if a value in it is cut or redacted, put a plain word in its place\n%w", err)
	}
	return d.Draft, nil
}
