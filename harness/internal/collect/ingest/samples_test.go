package ingest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wedge/wedge/reports"
)

const samplesFolder = "../../../../fixtures/evidence"

// A fixture is a sample file or folder, with its rows of expected.tsv.
type fixture struct {
	name    string
	options Options
	want    []expectation
}

// In an expectation, * and an empty column match anything.
type expectation struct{ id, cause, confidence, subject string }

func (e expectation) matches(f reports.Finding) bool {
	is := func(want, got string) bool { return want == "*" || want == "" || want == got }
	return e.id == f.ID && is(e.cause, f.Cause) && is(e.confidence, string(f.Confidence)) && is(e.subject, f.Subject)
}

func (s fixture) path() string { return filepath.Join(samplesFolder, s.name) }

func contentOf(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func samples(t testing.TB) (all []fixture) {
	t.Helper()
	rows := strings.Split(strings.TrimSpace(contentOf(t, filepath.Join(samplesFolder, "expected.tsv"))), "\n")
	for _, row := range rows[1:] {
		cells := append(strings.Split(row, "\t"), "", "")
		i := slices.IndexFunc(all, func(s fixture) bool { return s.name == cells[0] })
		if i < 0 {
			i, all = len(all), append(all, fixture{name: cells[0]})
		}
		if cells[1] != "none" {
			all[i].want = append(all[i].want, expectation{cells[1], cells[2], cells[3], cells[5]})
		}
		if at := cells[6]; at != "" {
			var err error
			all[i].options.At, err = time.Parse(time.RFC3339, at)
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	return all
}

func brief(findings []reports.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, fmt.Sprint(f.ID, " ", f.Cause, " ", f.Confidence, " ", f.Subject))
	}
	return lines
}

func TestEverySampleGivesItsFindingsAndNoOthers(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			snapshot, err := Read(t.Context(), []string{s.path()}, nil, s.options)
			if err != nil {
				t.Fatal(err)
			}
			found := snapshot.Findings()
			for _, want := range s.want {
				if !slices.ContainsFunc(found, want.matches) {
					t.Errorf("lacks %v; found %q, warnings %q", want, brief(found), snapshot.Warnings)
				}
			}
			for _, f := range found {
				if !slices.ContainsFunc(s.want, func(e expectation) bool { return e.matches(f) }) {
					t.Errorf("false alarm %s: %s", brief([]reports.Finding{f}), f.Summary)
				}
				checkQuotations(t, f)
			}
		})
	}
}

func checkQuotations(t *testing.T, f reports.Finding) {
	t.Helper()
	if len(f.Evidence) == 0 || f.Next == "" || f.Summary == "" {
		t.Errorf("%s lacks its evidence, summary or next command: %+v", f.ID, f)
	}
	for _, quote := range f.Evidence {
		if quote.File == "" || quote.Text == "" {
			t.Errorf("%s: a quotation lacks its file or text: %+v", f.ID, quote)
			continue
		}
		lines := strings.Split(contentOf(t, quote.File), "\n")
		if quote.Line < 1 || quote.Line > len(lines) || strings.TrimSpace(lines[quote.Line-1]) == "" {
			t.Errorf("%s: %s has no text on line %d, quoted for %s", f.ID, quote.File, quote.Line, cmp.Or(quote.Text, quote.Source))
		}
	}
}
