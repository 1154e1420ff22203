package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// RootCauseDetail is the detail of a finding that follows from another. Its value is that one's "ID / CAUSE".
const RootCauseDetail = "rootCause"

// A Diagnosis is the output of `wedge diagnose`.
type Diagnosis struct {
	SchemaVersion int       `json:"schemaVersion"`
	Findings      []Finding `json:"findings"`
	// Warnings name what could not be read.
	Warnings []string `json:"warnings,omitempty"`
	// Read says what the findings, or their absence, rest on.
	Read *Reading `json:"read,omitempty"`
}

// A Reading is what a diagnosis looked at.
type Reading struct {
	// Sources are the files that were read, or the cluster or host.
	Sources []string `json:"sources"`
	// Unread are the files that could not be read, or not to their ends.
	Unread []string `json:"unread,omitempty"`
	// Counts has how many were read of each kind, such as pod, node or log line.
	Counts map[string]int `json:"counts"`
}

// What WriteSummary shows of a group of findings, and of a list of names.
const (
	mostInFull = 3
	mostNames  = 5
)

// WriteText writes every finding for a terminal, the root causes first.
func (d Diagnosis) WriteText(out io.Writer) { d.write(printer{out: out}, len(d.Findings)) }

// WriteSummary is like WriteText, but of many findings with one cause it writes their count and one of them.
func (d Diagnosis) WriteSummary(out io.Writer) { d.write(printer{out: out}, mostInFull) }

func (d Diagnosis) write(p printer, inFull int) {
	switch {
	case len(d.Findings) > 0:
	case d.Read != nil && len(d.Read.Unread) > 0:
		p.line(0, "", "Inconclusive: nothing was found, but not everything could be read.")
	default:
		p.line(0, "", "No findings.")
	}
	shortened := false
	for _, root := range groupFindings(d.Findings) {
		shortened = root.write(p, 0, "", inFull) || shortened
		for _, consequence := range root.consequences {
			shortened = consequence.write(p, 2, "as a result: ", inFull) || shortened
		}
		fmt.Fprintln(p.out)
	}
	if shortened {
		p.line(0, "", count(len(d.Findings), "finding")+" in all; --all or -o json shows each.")
	}
	if d.Read != nil {
		d.Read.write(p)
	}
}

// A group is the findings of one id and cause that have the same root cause, or none.
type group struct {
	findings     []Finding
	consequences []*group
}

func causeOf(f Finding) string { return f.ID + " / " + f.Cause }

// groupFindings returns the root causes, the best explained first.
func groupFindings(findings []Finding) (roots []*group) {
	var all []*group
	byKey := map[[2]string]*group{}
	for _, f := range findings {
		key := [2]string{causeOf(f), f.Details[RootCauseDetail]}
		if byKey[key] == nil {
			byKey[key] = &group{}
			all = append(all, byKey[key])
		}
		byKey[key].findings = append(byKey[key].findings, f)
	}
	for _, g := range all {
		if root := byKey[[2]string{g.findings[0].Details[RootCauseDetail], ""}]; root != nil {
			root.consequences = append(root.consequences, g)
		} else {
			roots = append(roots, g)
		}
	}
	slices.SortStableFunc(roots, func(a, b *group) int { return slices.Compare(b.weight(), a.weight()) })
	return roots
}

// weight puts a known cause before an unknown one, a confirmed one before a likely one, and then what explains more.
func (g *group) weight() []int {
	var known, confirmed, explained int
	for _, member := range append([]*group{g}, g.consequences...) {
		for _, f := range member.findings {
			if f.Cause != "unknown" {
				known = 1
			}
			if f.Confidence == Confirmed {
				confirmed = 1
			}
		}
	}
	for _, consequence := range g.consequences {
		explained += len(consequence.findings)
	}
	return []int{known, confirmed, explained, len(g.findings)}
}

func (g *group) write(p printer, indent int, label string, inFull int) (shortened bool) {
	if len(g.findings) <= inFull {
		for _, f := range g.findings {
			p.line(indent, label, fmt.Sprintf("%s (%s) on %s", causeOf(f), f.Confidence, f.Subject))
			p.line(indent+2, "", f.Summary)
			writeGrounds(p, indent+2, f)
		}
		return false
	}
	example := g.findings[0]
	var subjects []string
	confirmed := 0
	for _, f := range g.findings {
		subjects = append(subjects, f.Subject)
		if f.Confidence == Confirmed {
			confirmed++
		}
	}
	confidence := string(example.Confidence)
	if confirmed > 0 && confirmed < len(g.findings) {
		confidence = fmt.Sprintf("%d confirmed, %d likely", confirmed, len(g.findings)-confirmed)
	}
	p.line(indent, label, fmt.Sprintf("%s (%s) on %s", causeOf(example), confidence, count(len(subjects), kindOf(subjects))))
	// The shorter name first puts node-2 before node-10.
	slices.SortStableFunc(subjects, func(a, b string) int { return len(a) - len(b) })
	p.line(indent+2, "which: ", someOf(subjects))
	p.line(indent+2, "for example: ", example.Summary)
	writeGrounds(p, indent+2, example)
	return true
}

func writeGrounds(p printer, indent int, f Finding) {
	for _, item := range f.Evidence {
		p.line(indent, "seen: ", item.place()+item.Source+": "+item.Text)
	}
	if f.Next != "" {
		p.line(indent, "next: ", f.Next)
	}
	if f.Scenario != "" {
		p.line(indent, "reproduce: ", "wedge run "+f.Scenario+" --arm "+f.Arm)
	}
}

// kindOf is the kind of the subjects, if they have one.
func kindOf(subjects []string) string {
	kind, _, _ := strings.Cut(subjects[0], "/")
	if slices.ContainsFunc(subjects, func(subject string) bool { return !strings.HasPrefix(subject, kind+"/") }) {
		return "object"
	}
	return kind
}

func (r Reading) write(p printer) {
	var kinds, counts []string
	for kind, n := range r.Counts {
		if n > 0 {
			kinds = append(kinds, kind)
		}
	}
	slices.SortFunc(kinds, func(a, b string) int { return cmp.Or(r.Counts[b]-r.Counts[a], cmp.Compare(a, b)) })
	for _, kind := range kinds {
		counts = append(counts, count(r.Counts[kind], kind))
	}
	p.line(0, "", fmt.Sprintf("Read %s from %s.", cmp.Or(strings.Join(counts, ", "), "no objects and no log lines"), someOf(r.Sources)))
	if len(r.Unread) > 0 {
		p.line(0, "", "Could not read "+someOf(r.Unread)+".")
	}
}

func count(n int, kind string) string {
	if n == 1 {
		return "1 " + kind
	}
	return message.NewPrinter(language.English).Sprintf("%d %ss", n, kind)
}

func someOf(names []string) string {
	if len(names) <= mostNames {
		return strings.Join(names, ", ")
	}
	return message.NewPrinter(language.English).Sprintf("%s and %d more", strings.Join(names[:mostNames-1], ", "), len(names)-mostNames+1)
}

func (e Evidence) place() string {
	if e.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", e.File, e.Line)
}
