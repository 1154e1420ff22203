package bundle

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/reports"
)

const mostFindings = 3

// issue writes ISSUE.md. Whatever came from a scenario, a name or a log goes through text or block.
func issue(doc *scenario.Document, manifest Manifest, recorded reports.Scenario, result reports.Result) []byte {
	var out bytes.Buffer
	text, block := reports.MarkdownText, reports.MarkdownBlock
	arm := doc.Arms[max(0, slices.IndexFunc(doc.Arms, func(a scenario.Arm) bool { return a.Name == manifest.Arm }))]

	fmt.Fprintf(&out, "# %s\n\n## What happened\n\n", text(doc.Spec.Summary))
	if doc.Spec.Story != "" {
		fmt.Fprintf(&out, "%s\n\n", text(doc.Spec.Story))
	}
	fmt.Fprintf(&out, "%s\n\n", text(recorded.Sentence()))
	for _, ran := range recorded.Arms {
		if ran.Name == manifest.Arm {
			writeObservations(&out, ran)
		}
	}

	fmt.Fprintf(&out, "## What was expected\n\nThe workload goes on, as it should without the cause:\n\n%s\n\n", strings.TrimSpace(block(arm.Healthy.Until.Source)))
	out.WriteString("| arm | symptom | remedy's outcome | verdict |\n| --- | --- | --- | --- |\n")
	for _, ran := range recorded.Arms {
		fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", text(ran.Name), yesOrNo(ran.Symptom), text(ran.Outcome), text(string(ran.Verdict)))
	}

	needs := map[bool]string{true: "Docker and kind", false: "Docker"}[doc.Spec.Lab.Kind != nil]
	fmt.Fprintf(&out, "\n## Steps to reproduce\n\nUnpack the attached archive. On Linux (%s) with %s:\n\n```sh\n./repro.sh           # with the cause\n./repro.sh control   # without it\n```\n\nIt takes these steps:\n\n",
		runtime.GOARCH, needs)
	writeSteps(&out, "", slices.Concat(arm.Given, arm.When))
	out.WriteString("\n`report.html` has the timeline and the logs of the recorded run.\n\n## Versions\n\n| component | version |\n| --- | --- |\n")
	for _, name := range slices.Sorted(maps.Keys(recorded.Versions)) {
		fmt.Fprintf(&out, "| %s | %s |\n", text(name), text(recorded.Versions[name]))
	}
	fmt.Fprintf(&out, "| Wedge | %s |\n", text(manifest.Wedge))
	if len(recorded.Matrix) > 0 {
		out.WriteString("\n| tried with | symptom |\n| --- | --- |\n")
		for _, s := range result.Scenarios {
			var tried []string
			for _, name := range slices.Sorted(maps.Keys(s.Matrix)) {
				tried = append(tried, name+" "+s.Matrix[name])
			}
			_, showed := faultArm(s)
			fmt.Fprintf(&out, "| %s | %s |\n", text(strings.Join(tried, ", ")), map[bool]string{true: "not judged", false: yesOrNo(showed)}[!showed && s.Verdict == reports.Inconclusive])
		}
	}
	out.WriteString("\nEverything else is real, but for these stand-ins:\n\n")
	for _, standIn := range recorded.StandIns {
		fmt.Fprintf(&out, "- %s\n", text(standIn))
	}
	return out.Bytes()
}

func yesOrNo(b bool) string { return map[bool]string{true: "yes", false: "no"}[b] }

func writeObservations(out io.Writer, arm reports.Arm) {
	var lines []string
	for _, check := range arm.Checks {
		if strings.HasPrefix(check.What, "the symptom appears") && check.Passed {
			lines = append(lines, "symptom "+check.Expected, "seen: "+check.Seen)
		}
	}
	for _, f := range arm.Findings[:min(len(arm.Findings), mostFindings)] {
		lines = append(lines, "", f.Summary)
		for _, item := range f.Evidence {
			lines = append(lines, "  "+item.Source+": "+item.Text)
		}
	}
	if len(lines) > 0 {
		fmt.Fprintf(out, "%s\n\n", strings.TrimSpace(reports.MarkdownBlock(strings.TrimSpace(strings.Join(lines, "\n")))))
	}
}

func writeSteps(out io.Writer, indent string, steps []scenario.Step) {
	for i, step := range steps {
		fmt.Fprintf(out, "%s%d. %s%s\n", indent, i+1, reports.MarkdownText(step.Text), map[bool]string{true: " **(the cause)**"}[step.Cause])
		if len(step.Inner()) > 0 {
			writeSteps(out, indent+"    ", step.Inner())
		}
	}
}
