// Package page writes results as HTML: files that need no network and run no script.
package page

import (
	"bufio"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/wedge/wedge/harness/internal/report/exploration"
	"github.com/wedge/wedge/harness/internal/report/runfolder"
	"github.com/wedge/wedge/harness/internal/report/timeline"
	"github.com/wedge/wedge/harness/internal/verdict/history"
	"github.com/wedge/wedge/reports"
)

// IndexFile is the page of a merged result.
const IndexFile = "index.html"

//go:embed templates
var templates embed.FS

type armKey struct{ folder, arm string }

// Write builds a run folder's report.html from that folder alone, and leaves out its secrets.
func Write(dir string) error {
	result, err := runfolder.Result(dir)
	if err != nil {
		return err
	}
	clean, err := runfolder.Clean(dir, result)
	if err != nil {
		return err
	}
	return WriteClean(clean)
}

// WriteClean is Write for a run whose secrets are already known.
func WriteClean(run runfolder.Cleaned) error {
	dir := run.Dir
	result := run.Result
	timelines := map[armKey]*timeline.Timeline{}
	for _, s := range result.Scenarios {
		for _, arm := range s.Arms {
			timelines[armKey{s.Folder, arm.Name}] = &timeline.Timeline{}
		}
	}
	err := run.Scan(func(e history.Entry) {
		if t := timelines[armKey{e.Scenario, e.Arm}]; t != nil {
			t.Add(e)
		}
	})
	// A root keeps a result.json or a link from bringing in files from outside the folder.
	root, unopened := os.OpenRoot(dir)
	if unopened != nil {
		return unopened
	}
	defer root.Close()
	report := newReport(result, timelines, root.FS(), run.Scrubber)
	report.Removed = run.Scrubber.Removed()
	if errors.Is(err, fs.ErrNotExist) {
		report.Gap = "The folder has no history.jsonl, so there are no timelines."
	} else if err != nil {
		report.Gap = "The timelines stop early: " + strings.TrimPrefix(err.Error(), filepath.Clean(dir)+string(filepath.Separator)) + "."
	}
	return render(filepath.Join(dir, runfolder.ReportFile), "report.html", report)
}

// WriteIndex writes the page of a merged result in dir, with links to the reports of its runs.
func WriteIndex(dir string, merged reports.Result) error {
	view := index{Result: merged}
	rest := merged.Scenarios
	for _, run := range merged.Merged.Runs {
		link := ""
		if runfolder.Has(filepath.Join(dir, run.Folder), runfolder.ReportFile) {
			link = linkTo(path.Join(run.Folder, runfolder.ReportFile))
		}
		view.Runs = append(view.Runs, indexedRun{run, link})
		for i, s := range rest[:run.Scenarios] {
			e := entry{Scenario: s}
			if link != "" {
				e.Link = link + "#" + anchor(i)
			}
			view.Entries = append(view.Entries, e)
		}
		rest = rest[run.Scenarios:]
	}
	view.Entries = worstFirst(view.Entries)
	return render(filepath.Join(dir, IndexFile), "index.html", view)
}

// WriteExploration writes the page of a search, or of several, in dir.
func WriteExploration(dir string, result exploration.Exploration) error {
	return render(filepath.Join(dir, runfolder.ReportFile), "exploration.html", result)
}

// linkTo is a relative URL, whatever the path looks like.
func linkTo(file string) string { return "./" + (&url.URL{Path: file}).EscapedPath() }

func anchor(scenario int) string { return fmt.Sprintf("s%d", scenario+1) }

// render replaces the file only with a whole one.
func render[View report | index | exploration.Exploration](file, name string, view View) error {
	pages, err := template.New("").Funcs(template.FuncMap{"seconds": seconds, "percent": percent, "link": linkTo, "join": strings.Join}).ParseFS(templates, "templates/*")
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".page-*")
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", file, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	out := bufio.NewWriter(draft)
	if err := errors.Join(pages.ExecuteTemplate(visible{out}, name, view), out.Flush(), draft.Chmod(0o644), draft.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", file, err)
	}
	return os.Rename(draft.Name(), file)
}

// visible shows what escaping leaves alone: control characters, bytes that are no UTF-8, and marks that reorder text.
// A template writes each value whole, so no character is split between two writes.
type visible struct{ out io.Writer }

func (v visible) Write(text []byte) (int, error) {
	const controlPictures = 0x2400
	_, err := io.WriteString(v.out, strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\r':
			return r
		case r < ' ':
			return controlPictures + r
		case r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			return unicode.ReplacementChar
		}
		return r
	}, string(text)))
	return len(text), err
}
