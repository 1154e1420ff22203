package ingest

import (
	"cmp"
	"time"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/reports"
)

// A Picture is all that the files show.
type Picture struct {
	// Input is the evidence. Of several saved runs, it is that of the first which has findings.
	Input detect.Input
	// Warnings name what could not be read.
	Warnings []string
	// Versions has kubernetes, kueue, jobset, slurm and condor, as the files state them.
	Versions map[string]string
	// KueueAPI is v1beta1 or v1beta2, if either was seen.
	KueueAPI string

	findings []reports.Finding
}

// Findings are the detectors', with the file and line of each quotation.
func (p Picture) Findings() []reports.Finding { return p.findings }

func (g *gatherer) picture(clock time.Time) Picture {
	j := g.join(clock)
	p := Picture{Versions: g.versions, KueueAPI: g.kueueAPI,
		Input: detect.Input{Set: &g.set, Now: cmp.Or(g.At, g.captured, clock), Thresholds: detect.DefaultThresholds()}}
	certain := j.withoutClock(p.Input)
	j.dateAges(p.Input.Now)
	p.findings = detect.Run(p.Input)
	for i := range p.findings {
		f := &p.findings[i]
		if certain != nil && !certain[keyOf(*f)] && f.Confidence == reports.Confirmed {
			f.Confidence, f.Summary = reports.Likely, f.Summary+"; this goes by the clock, so give --at if the files are not fresh"
		}
		for k := range f.Evidence {
			g.locate(*f, &f.Evidence[k])
		}
	}
	for i, saved := range g.saved {
		found := saved.findings()
		if len(p.findings) == 0 && (i == 0 || len(found) > 0) {
			p.Input = saved.Input
			for _, node := range saved.Nodes {
				p.Versions["kubernetes"] = node.Status.NodeInfo.KubeletVersion
			}
		}
		p.findings = append(p.findings, found...)
	}
	if g.outside > 0 {
		g.warn("%d lines, events or samples are over 30 minutes from --at, and were left out", g.outside)
	}
	p.Warnings = g.warnings
	return p
}

func keyOf(f reports.Finding) [3]string { return [3]string{f.ID, f.Cause, f.Subject} }

// withoutClock returns the findings that are confirmed even if the files were made at the last moment that they tell of,
// or nil if their time is known.
func (j *joiner) withoutClock(in detect.Input) map[[3]string]bool {
	if !j.At.IsZero() || !j.captured.IsZero() {
		return nil
	}
	if !j.latest.IsZero() && j.latest.Before(in.Now) {
		in.Now = j.latest
	} else if j.latest.IsZero() {
		in.Now = time.Unix(0, 0)
	}
	j.dateAges(in.Now)
	certain := map[[3]string]bool{}
	for _, f := range detect.Run(in) {
		certain[keyOf(f)] = f.Confidence == reports.Confirmed
	}
	return certain
}
