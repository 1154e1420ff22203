// Package bundle packs a run for a vendor, and opens such a pack again.
package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/handoff/issue"
	"github.com/wedge/wedge/harness/internal/report/page"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/report/scrub"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/util/buildinfo"
	"github.com/wedge/wedge/harness/internal/util/suggest"
	"github.com/wedge/wedge/reports"
)

// ScenarioDir is where a bundle has its scenario.
const ScenarioDir = "scenario"

// Options say what to pack.
type Options struct {
	// Dir is a run folder. Scenario chooses among its scenarios, by name or folder.
	Dir, Scenario string
	// Out is the archive; unless set, it is named after the scenario.
	Out       string
	Anonymize bool
	// Repro writes repro.sh for a cleaned scenario.
	Repro func(dir string, doc *scenario.Document) (warnings []string, err error)
}

type packer struct {
	Options
	scrubber *scrub.Scrubber
	// stage is the bundle's folder, before it is packed.
	stage    string
	warnings []string
}

// Create returns the archive's path. The run folder is only read.
func Create(options Options) (path string, warnings []string, err error) {
	p := &packer{Options: options}
	result, err := runfolder.Result(p.Dir)
	if err != nil {
		return "", nil, err
	}
	if !runfolder.Has(p.Dir, runfolder.HistoryFile) {
		return "", nil, fmt.Errorf("%s has no %s; name a folder that `wedge run --out` wrote", p.Dir, runfolder.HistoryFile)
	}
	entries, chosen, err := choose(result, p.Scenario)
	if err != nil {
		return "", nil, err
	}
	p.stage, err = os.MkdirTemp("", "wedge-bundle-")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(p.stage)
	if err := p.copyClean(entries, entries[chosen]); err != nil {
		return "", nil, err
	}
	path, err = p.finish(chosen)
	return path, p.warnings, err
}

// faultArm is the first that showed the symptom, or else the plain one.
func faultArm(s reports.Scenario) (name string, reproduced bool) {
	for _, arm := range s.Arms {
		if arm.Kind == string(scenario.FaultArm) && arm.Symptom {
			return arm.Name, true
		}
	}
	return string(scenario.FaultArm), slices.ContainsFunc(s.Arms, func(a reports.Arm) bool { return a.Kind == string(scenario.RemedyArm) && a.Symptom })
}

// choose returns one scenario's entries, and the index of the first that showed the symptom.
func choose(result reports.Result, wanted string) (entries []reports.Scenario, chosen int, err error) {
	var names []string
	for _, s := range result.Scenarios {
		if !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
		if wanted == "" || wanted == s.Name || wanted == s.Folder {
			entries = append(entries, s)
		}
	}
	switch {
	case len(names) == 0:
		return nil, 0, errors.New("the run has no scenario")
	case len(entries) == 0:
		return nil, 0, fmt.Errorf("--scenario: %w", suggest.Unknown("scenario", wanted, names))
	case wanted == "" && len(names) > 1:
		return nil, 0, fmt.Errorf("a bundle is for one scenario; choose with --scenario among: %s", strings.Join(names, ", "))
	}
	return entries, max(0, slices.IndexFunc(entries, func(s reports.Scenario) bool { _, reproduced := faultArm(s); return reproduced })), nil
}

// finish writes what follows from the cleaned files, so that nothing can come in by another way.
func (p *packer) finish(chosen int) (string, error) {
	result, err := runfolder.Result(p.stage)
	if err != nil {
		return "", err
	}
	if chosen >= len(result.Scenarios) {
		return "", fmt.Errorf("%s: %s is not the history of its %s; run the scenario again", p.Dir, runfolder.HistoryFile, runfolder.ResultFile)
	}
	recorded := result.Scenarios[chosen]
	doc, err := scenario.LoadConfined(filepath.Join(p.stage, ScenarioDir, scenario.MainFile))
	if err != nil {
		return "", fmt.Errorf("the scenario no longer reads with its secrets or names taken out; move them into a Secret, or rename them:\n%w", err)
	}
	manifest := Manifest{FormatVersion: FormatVersion, Wedge: buildinfo.Version(), Created: time.Now().UTC().Truncate(time.Second),
		Scenario: recorded.Name, Anonymized: p.Anonymize}
	manifest.Arm, manifest.Reproduced = faultArm(recorded)
	if doc.Spec.Symptom.None() {
		p.warnings = append(p.warnings, "the scenario has no symptom, so the bundle reports no problem; name what went wrong under `symptom`, as a condition or an invariant, and run it again")
	} else if !manifest.Reproduced {
		p.warnings = append(p.warnings, "no arm of this run showed the symptom")
	}
	out := cmp.Or(p.Out, recorded.Name+".tar.gz")
	if _, err := os.Lstat(out); err == nil {
		return "", fmt.Errorf("%s exists already; remove it, or name another file with --out", out)
	}
	if info, err := os.Stat(filepath.Dir(out)); err != nil || !info.IsDir() {
		return "", fmt.Errorf("--out: there is no folder %s; make it first", filepath.Dir(out))
	}
	if usesOwnImages(doc) {
		p.warnings = append(p.warnings, "the scenario's own images are not in the bundle; its reader needs them, under the names in "+ScenarioDir+"/"+scenario.MainFile)
	}
	if err := result.Save(p.stage); err != nil {
		return "", err
	}
	if err := p.listRemoved(); err != nil {
		return "", err
	}
	warnings, err := p.Repro(p.stage, doc)
	p.warnings = append(p.warnings, warnings...)
	if err != nil {
		return "", err
	}
	if err := page.WriteClean(runfolder.Cleaned{Dir: p.stage, Result: result, Scrubber: scrub.New(nil, false)}); err != nil {
		return "", err
	}
	if err := p.writeIssue(issue.Source{Dir: p.stage, Scenario: doc, Result: result, Recorded: recorded, Arm: manifest.Arm}); err != nil {
		return "", err
	}
	if err := pack(p.stage, recorded.Name, manifest, out); err != nil {
		return "", err
	}
	return out, p.checkSize(out)
}

func (p *packer) writeIssue(source issue.Source) error {
	files, err := issue.Write(source)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(p.stage, name), []byte(text), 0o644))
	}
	return err
}

// largestAttachment is GitHub's limit for a file in an issue.
const largestAttachment = 25_000_000

func (p *packer) checkSize(archive string) error {
	info, err := os.Stat(archive)
	if err == nil && info.Size() > largestAttachment {
		p.warnings = append(p.warnings, fmt.Sprintf("%s has %.1f MB, and GitHub attaches at most 25 MB; "+
			"bundle a run with fewer arms, such as one with --arm control --arm fault", archive, float64(info.Size())/1e6))
	}
	return err
}

func usesOwnImages(doc *scenario.Document) bool {
	if _, batch := doc.Spec.Lab.Batch(); batch != nil {
		return batch.Image != ""
	}
	return len(doc.Spec.Lab.Kind.Images) > 0 || doc.Spec.Lab.Kind.Versions.HasOwnImages()
}
