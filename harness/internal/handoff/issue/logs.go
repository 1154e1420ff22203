package issue

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/handoff/recipe"
)

const (
	linesPerLog        = 5
	linesPerController = 12
	mostLogs           = 5
	longestLine        = 640
)

var (
	errorLine = regexp.MustCompile(`(?i:\berror\b|\bfatal\b|\bfailed\b|\bunable\b|exception)|\b[EW]\d{4} `)
	aboutAJob = regexp.MustCompile(`JobId=\d|JOB \d|slot\d|(?i:exception)`)
	// Two lines that differ only in numbers and ids say the same.
	volatile = regexp.MustCompile(`[0-9a-f-]{8,}|[\d.]+(?:ms|s)?`)

	// A controller's log is shared with the arms that ran beside this one, whose objects have the same names.
	inOwnNamespace = regexp.MustCompile(`\b` + recipe.Namespace + `\b`)
	// These say only that a controller is at work.
	routineLine = regexp.MustCompile(`"msg":"(?:Reconcil(?:e|ing) |Skip |Attempting |[\w ]+ (?:create|update) event")|the object has been modified`)
	// These fields take more room than all the rest of a line, and are the same in most.
	routineField = regexp.MustCompile(`"(?:ts|logger|replica-role|reconcileID|apiVersion|action|stacktrace)":"(?:[^"\\]|\\.)*",?`)
)

// logLines quotes the findings' evidence, and what the components logged about the objects in trouble.
func (r *report) logLines() string {
	var quoted []string
	for _, finding := range r.findings() {
		for _, item := range finding.Evidence[:min(len(finding.Evidence), linesPerLog)] {
			quoted = append(quoted, clip(r.recording.Rename(item.Source+": "+item.Text), longestLine))
		}
	}
	out := ""
	if quoted != nil {
		out = block("text", strings.Join(quoted, "\n"))
	}
	logs := 0
	for _, name := range r.componentLogs() {
		lines := r.decisiveLines(name)
		if lines != nil && logs < mostLogs {
			logs++
			out += "From " + text(r.recording.Rename(name)) + ":\n\n" + block("text", strings.Join(lines, "\n"))
		}
	}
	if out == "" {
		return ""
	}
	out += "Routine lines and fields are left out. The whole logs are in the attached archive, under " + text(r.armFolder()) + "."
	if r.Scenario.Spec.Lab.Kind != nil {
		out += fmt.Sprintf(" There the namespace is %s, and the nodes have other names.", text(r.recording.ID))
	}
	return "**Evidence and log lines**\n\n" + out + "\n\n"
}

func (r *report) armFolder() string { return path.Join(r.Recorded.Folder, r.fault.Name) }

func (r *report) armFiles() fs.FS { return os.DirFS(filepath.Join(r.Dir, r.armFolder())) }

// componentLogs leaves out those of the scenario's own pods, which are logs/POD/CONTAINER. Kueue's come first.
func (r *report) componentLogs() (names []string) {
	_ = fs.WalkDir(r.armFiles(), ".", func(name string, _ fs.DirEntry, _ error) error { // an arm that never began has no folder
		ownPod := r.Scenario.Spec.Lab.Kind != nil && strings.HasPrefix(name, "logs/") && strings.Count(name, "/") == 2
		if !ownPod && (path.Ext(name) == ".log" || strings.HasSuffix(name, "Log")) {
			names = append(names, name)
		}
		return nil
	})
	others := slices.DeleteFunc(slices.Clone(names), isKueues)
	return append(slices.DeleteFunc(names, func(name string) bool { return !isKueues(name) }), others...)
}

func isKueues(log string) bool { return strings.Contains(log, "kueue") }

// isControllers knows logs/NAMESPACE/POD/CONTAINER.
func isControllers(log string) bool { return strings.Count(log, "/") == 3 }

// decisiveLines are a controller's last decisions about the arm's objects, or another component's last errors about what is in trouble.
func (r *report) decisiveLines(name string) (chosen []string) {
	most := linesPerLog
	if isControllers(name) {
		most = linesPerController
	}
	content, _ := fs.ReadFile(r.armFiles(), name) // it was just listed
	said := map[string]bool{}
	for _, line := range slices.Backward(strings.Split(r.recording.Rename(string(content)), "\n")) {
		if len(chosen) == most {
			break
		}
		if isControllers(name) {
			line = r.decision(line)
		} else if !r.isErrorAboutTrouble(line) {
			continue
		}
		gist := volatile.ReplaceAllString(line, "")
		if line != "" && !said[gist] {
			said[gist] = true
			chosen = append(chosen, clipMiddle(line, longestLine))
		}
	}
	slices.Reverse(chosen)
	return chosen
}

// decision shortens a controller's line, which starts with kubelet's time stamp. It returns "" for a line that tells nothing of the problem.
func (r *report) decision(line string) string {
	stamp, message, _ := strings.Cut(line, " ")
	logged, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil || logged.After(r.outcome.Time) || !inOwnNamespace.MatchString(message) || routineLine.MatchString(message) {
		return ""
	}
	return logged.UTC().Format("15:04:05.000 ") + strings.Replace(routineField.ReplaceAllString(message, ""), ",}", "}", 1)
}

func (r *report) isErrorAboutTrouble(line string) bool {
	isAbout := slices.ContainsFunc(r.troubles, func(t trouble) bool {
		return t.kind != "Node" && strings.Contains(line, t.name) || t.uid != "" && strings.Contains(line, t.uid)
	})
	return (isAbout || r.Scenario.Spec.Lab.Kind == nil && aboutAJob.MatchString(line)) && errorLine.MatchString(line)
}
