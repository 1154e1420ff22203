package ingest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

// A Snapshot is all that the files show.
type Snapshot struct {
	// Input is the evidence. Of several saved runs, it is that of the first which has findings.
	Input detect.Input
	// Warnings name what could not be read.
	Warnings []string
	// Read says what the files held, and which could not be read.
	Read reports.Reading
	// Versions has kubernetes, kueue, jobset, slurm and condor, as the files state them.
	Versions map[string]string
	// KueueAPI is v1beta1 or v1beta2, if either was seen.
	KueueAPI string

	findings []reports.Finding
}

// Findings are the detectors', with the file and line of each quotation.
func (p Snapshot) Findings() []reports.Finding { return p.findings }

func (g *gatherer) snapshot(clock time.Time) Snapshot {
	j := g.join(clock)
	p := Snapshot{Versions: g.versions, KueueAPI: g.kueueAPI,
		Input: detect.Input{Set: &g.set, Now: cmp.Or(g.At, g.captured, clock), Thresholds: detect.DefaultThresholds()}}
	p.Read = j.reading()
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
	if len(p.findings) == 0 {
		j.warnOfYoungTrouble()
		j.warnOfDrains()
	}
	if g.outside > 0 {
		g.warn("%d lines, events or samples are over 30 minutes from --at, and were left out", g.outside)
	}
	p.Warnings = g.warnings
	return p
}

func (j *joiner) reading() reports.Reading {
	counts := j.set.Counts()
	// The set has only the events and lines that a detector could use, and not every healthy pod.
	counts["event"] = j.events
	counts["log line"] = j.logLines
	counts["pod"] = j.quietPods
	for _, s := range j.pods.entries {
		if s.detail > mentioned {
			counts["pod"]++
		}
	}
	for _, saved := range j.saved {
		for kind, n := range saved.Counts() {
			counts[kind] += n
		}
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n == 0 })
	return reports.Reading{Sources: j.readFiles, Unread: j.unreadFiles, Counts: counts}
}

// warnOfYoungTrouble says why a paste that shows a warning has no finding.
func (j *joiner) warnOfYoungTrouble() {
	for _, s := range j.pods.entries {
		warned := slices.ContainsFunc(j.podNotes[s], func(n *note) bool { return n.warning })
		if warned && s.age != nil && s.object.Status.Phase == corev1.PodPending {
			j.warn("the pod %s has a warning, and has waited only %s; look again in a few minutes", s.object.Name, *s.age)
		}
	}
}

// warnOfDrains says why Slurm nodes that are out of service have no finding.
func (j *joiner) warnOfDrains() {
	if j.set.Slurm == nil {
		return
	}
	if i := slices.IndexFunc(j.set.Slurm.Nodes, evidence.SlurmNode.OutOfService); i >= 0 {
		node := j.set.Slurm.Nodes[i]
		j.warn("drains such as that of %s, for %q, are taken to be an administrator's, and are no findings", node.Name, node.Reason)
	}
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
