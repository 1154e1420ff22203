package bundle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/report/scrub"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// A source is a file of the run, and its name in the bundle.
type source struct {
	path, name string
	// own is set for the scenario's files.
	own bool
}

// sources lists only what a run writes for these entries. The lab's own logs hold its join token, and stay out.
func (p *packer) sources(entries []reports.Scenario, chosen reports.Scenario) (all []source, err error) {
	add := func(from, to string, own bool) {
		err = errors.Join(err, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				all = append(all, source{filepath.Join(from, name), filepath.Join(to, name), own})
			} else if !own && errors.Is(err, fs.ErrNotExist) { // an arm that never began
				return nil
			}
			return err
		}))
	}
	for _, entry := range entries {
		if !filepath.IsLocal(entry.Folder) || slices.ContainsFunc(entry.Arms, func(a reports.Arm) bool { return !filepath.IsLocal(a.Name) }) {
			return nil, fmt.Errorf("%s: its history names a path outside the folder", p.Dir)
		}
	}
	add(filepath.Join(p.Dir, chosen.Folder, runfolder.ScenarioFolder), ScenarioDir, true)
	if err != nil {
		return nil, fmt.Errorf("%s has no copy of its scenario in %s; run it again", p.Dir, filepath.Join(chosen.Folder, runfolder.ScenarioFolder))
	}
	for _, entry := range entries {
		for _, arm := range entry.Arms {
			add(filepath.Join(p.Dir, entry.Folder, arm.Name), filepath.Join(entry.Folder, arm.Name), false)
		}
	}
	return all, err
}

func (s source) read() (scrub.File, error) {
	text, err := os.ReadFile(s.path)
	if decoded, notText := yamlfile.Decode(text, s.name); s.own && notText == nil {
		text = decoded
	}
	return scrub.File{Name: s.name, Text: text}, err
}

func (p *packer) copyClean(entries []reports.Scenario, chosen reports.Scenario) error {
	sources, err := p.sources(entries, chosen)
	if err != nil {
		return err
	}
	if err := p.learn(sources, entries); err != nil {
		return err
	}
	for _, s := range sources {
		if err := p.copyFile(s); err != nil {
			return err
		}
	}
	file, err := os.Create(filepath.Join(p.stage, runfolder.HistoryFile))
	if err != nil {
		return err
	}
	err = p.eachLine(entries, func(line scrub.File) error {
		clean, err := p.scrubber.Clean(line)
		if err == nil {
			_, err = file.Write(clean)
		}
		return err
	})
	return errors.Join(err, file.Close())
}

// learn reads everything before anything is cleaned: a secret with a label in one file may have none in another.
func (p *packer) learn(sources []source, entries []reports.Scenario) error {
	var own []scrub.File
	for _, s := range sources {
		if s.own {
			file, err := s.read()
			if err != nil {
				return err
			}
			if !isBinary(file) {
				own = append(own, file)
			}
		}
	}
	p.scrubber = scrub.New(own, p.Anonymize)
	for _, s := range sources {
		if !s.own {
			file, err := s.read()
			if err != nil {
				return err
			}
			p.scrubber.Learn(file)
		}
	}
	return p.eachLine(entries, func(line scrub.File) error { p.scrubber.Learn(line); return nil })
}

func isBinary(file scrub.File) bool { return bytes.IndexByte(file.Text, 0) >= 0 }

func (p *packer) copyFile(s source) error {
	file, err := s.read()
	info, statErr := os.Stat(s.path)
	if err := errors.Join(err, statErr); err != nil {
		return err
	}
	text := file.Text
	binary := s.own && isBinary(file)
	switch {
	case scrub.IsCredentials(file) || binary && p.scrubber.Holds(file):
		p.warnings = append(p.warnings, s.path+" holds credentials, and was left out")
		text = []byte("# " + scrub.Redacted + "\n")
	case binary:
		p.warnings = append(p.warnings, s.path+" is not text, and went in as it is")
	default:
		text, err = p.scrubber.Clean(file)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		if s.own && bytes.Contains(text, []byte(scrub.Redacted)) {
			p.warnings = append(p.warnings, s.path+" had secrets, and now has "+scrub.Redacted+" in their place; a replay differs if it needs them")
		}
	}
	to := filepath.Join(p.stage, p.scrubber.Text(s.name))
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o644|info.Mode()&0o111)
}

// eachLine gives the lines of the history that are about these entries.
func (p *packer) eachLine(entries []reports.Scenario, take func(line scrub.File) error) (err error) {
	scanErr := runfolder.Scan(p.Dir, func(e history.Entry) {
		if err != nil || e.Scenario != "" && !slices.ContainsFunc(entries, func(s reports.Scenario) bool { return s.Folder == e.Scenario }) {
			return
		}
		dropFolders(e)
		var line bytes.Buffer
		encoder := json.NewEncoder(&line)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(e)
		if err == nil {
			err = take(scrub.File{Name: runfolder.HistoryFile, Text: line.Bytes()})
		}
	})
	return errors.Join(scanErr, err)
}

// dropFolders hides where the scenario was, which is the sender's business.
func dropFolders(e history.Entry) {
	switch {
	case e.Planned != nil:
		e.Planned.File = filepath.Base(e.Planned.File)
	case e.Step != nil && e.Step.At != "":
		e.Step.At = filepath.Base(e.Step.At)
	case e.Check != nil && e.Check.At != "":
		e.Check.At = filepath.Base(e.Check.At)
	}
}

const removedFile = "REMOVED.txt"

// listRemoved tells the sender and the reader which secrets are gone, without their values.
func (p *packer) listRemoved() error {
	removals := p.scrubber.Removed()
	if len(removals) == 0 {
		return nil
	}
	var list bytes.Buffer
	fmt.Fprintf(&list, "These secrets were replaced by %s in every file. Each is listed where it was first found.\n\n", scrub.Redacted)
	total := 0
	for _, removal := range removals {
		fmt.Fprintf(&list, "%s: %s (%d)\n", removal.File, removal.What, removal.Count)
		total += removal.Count
	}
	p.warnings = append(p.warnings, fmt.Sprintf("secrets removed: %d; the bundle's %s lists them", total, removedFile))
	return os.WriteFile(filepath.Join(p.stage, removedFile), list.Bytes(), 0o644)
}
