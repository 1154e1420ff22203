package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

var agentVersionSkew = Detector{
	ID:      "agent-version-skew",
	Summary: "The latest worker agent on a node logged that its version is not the server's, and exited without claiming work.",
	Causes: []Cause{
		{"outdated-agent", "The agent is older than the server."},
		{"newer-agent", "The agent is newer than the server."},
	},
	detect: func(in Input) (findings []Finding) {
		for node, report := range in.latestAgentReports() {
			if f, skewed := report.finding(cmp.Or(node, evidence.SomeNode)); skewed {
				findings = append(findings, f)
			}
		}
		if len(findings) == 0 && in.Excerpt != nil {
			return skewedPrograms(in.Excerpt.Programs)
		}
		return findings
	},
}

// Thorium's fields, with its spelling. An agent whose version is right goes on to count limbo_left down, or claims a job.
var (
	agentNeedsUpdate = regexp.MustCompile(`\bupdate_needed?"?[=:] ?true\b`)
	agentAtWork      = regexp.MustCompile(`\blimbo_left"?[=:]|\breaction"?[=:] ?"[^"]+"[, ]+"?job"?[=:]`)
	agentVersion     = regexp.MustCompile(`\bcurrent"?[=:] ?"?([^\s",]+)`)
	serverVersion    = regexp.MustCompile(`\bnew"?[=:] ?"?([^\s",]+)`)
)

// IsAgentReport tells whether a line shows that an agent needs an update, or that it does not.
func IsAgentReport(line string) bool {
	return agentNeedsUpdate.MatchString(line) || agentAtWork.MatchString(line)
}

type agentReport struct {
	pod  *corev1.Pod
	log  evidence.Log
	line string
}

// Agents' pods come and go, so the deleted ones count too.
func (in Input) latestAgentReports() map[string]agentReport {
	latest := map[string]agentReport{}
	for _, pod := range slices.Concat(in.GonePods, in.Pods) {
		for _, log := range in.logs[pod.UID] {
			for _, line := range log.Lines {
				if IsAgentReport(line) && !log.LastLine.Before(latest[pod.Spec.NodeName].log.LastLine) {
					latest[pod.Spec.NodeName] = agentReport{pod, log, line}
				}
			}
		}
	}
	return latest
}

func (r agentReport) finding(node string) (Finding, bool) {
	agent := agentVersion.FindStringSubmatch(r.line)
	server := serverVersion.FindStringSubmatch(r.line)
	if !agentNeedsUpdate.MatchString(r.line) || agent == nil || server == nil {
		return Finding{}, false
	}
	return skew(node, agent[1], server[1], quote("log of "+Subject("pod", r.pod), r.line)), true
}

// skewedPrograms compares the output of -V with that of /api/version.
func skewedPrograms(programs []evidence.Program) (findings []Finding) {
	var server evidence.Program
	for _, p := range programs {
		if p.Server {
			server = p
		}
	}
	reported := map[string]bool{}
	for _, p := range programs {
		if server.Server && !p.Server && p.Version != server.Version && !reported[p.Node] {
			reported[p.Node] = true
			findings = append(findings, skew(cmp.Or(p.Node, evidence.SomeNode), p.Version, server.Version, quote(p.Source, p.Text), quote(server.Source, server.Text)))
		}
	}
	return findings
}

func skew(node, agent, server string, quotes ...reports.Evidence) Finding {
	f := Finding{Cause: Unknown, Confidence: reports.Likely, Subject: "node/" + node, Remedy: "restart-pods",
		Summary:  fmt.Sprintf("the agent on %s is %s and the server is %s, so it exits 0 and claims nothing", node, agent, server),
		Evidence: quotes,
		Details:  map[string]string{"agent": agent, "server": server},
		Next:     onNode(node, "thorium-agent -V") + "\nthen restart the operator that installs the agent on each node"}
	ours, ourErr := version.ParseSemantic(agent)
	theirs, theirErr := version.ParseSemantic(server)
	switch {
	case ourErr != nil || theirErr != nil:
	case ours.LessThan(theirs):
		f.Cause, f.Confidence = "outdated-agent", reports.Confirmed
	case theirs.LessThan(ours):
		f.Cause, f.Confidence = "newer-agent", reports.Confirmed
	}
	return f
}
