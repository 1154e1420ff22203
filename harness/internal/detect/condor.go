package detect

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/wedge/wedge/reports"
)

const (
	// A log keeps what is long over, so only this much of it counts.
	condorWindow = time.Hour
	condorStamp  = "01/02/06 15:04:05"
	// One refused claim can be a race between two jobs.
	fewestRounds = 2
)

// recent returns the lines that a daemon logged lately, with their places. A line with no time has that of the one before.
func (in Input) recent(host, daemon string) (lines []reports.Evidence) {
	for _, log := range in.DaemonLogs {
		if log.Host != host || log.Daemon != daemon {
			continue
		}
		inWindow := true
		for _, line := range log.Lines {
			if at, err := time.ParseInLocation(condorStamp, line[:min(len(line), len(condorStamp))], in.Now.Location()); err == nil {
				inWindow = in.Now.Sub(at) < condorWindow
			}
			// Whoever made an excerpt chose its lines.
			if inWindow || in.Excerpt != nil {
				lines = append(lines, quote(log.Path, strings.TrimSpace(line)))
			}
		}
	}
	return lines
}

func perHost(examine func(in Input, host string) []Finding) func(Input) []Finding {
	return func(in Input) (findings []Finding) {
		seen := map[string]bool{}
		for _, log := range in.DaemonLogs {
			if !seen[log.Host] {
				seen[log.Host] = true
				findings = append(findings, examine(in, log.Host)...)
			}
		}
		return findings
	}
}

var (
	gpuBindFailed = regexp.MustCompile(`ERROR "Failed to bind local resource '(?i:gpus)'`)
	badSlotConfig = regexp.MustCompile(`You must specify .* in slot type|ERROR:? .*(?:slot type|slot of type|SLOT_TYPE|NUM_SLOTS|MACHINE_RESOURCE|[Cc]onfiguration|config file|Ran out of system resources)|Configuration Error`)
	// The startd never outlives one of these, so a paste that ends there has shown its death.
	startdException = regexp.MustCompile(`ERROR "Failed to bind local resource|ERROR ".*(?:condor_startd|(?i:slot)|system resources)|You must specify .* in slot type|Can't allocate \w+ slot of type`)
	// Status 99 is an exit that the configuration asked for.
	startdFatal   = regexp.MustCompile(`startd exiting because of fatal exception|\(condor_STARTD\) pid \d+ EXITING WITH STATUS (?:[1-8]\d?|9[0-8]?)\b`)
	masterSawExit = regexp.MustCompile(`(?:The STARTD \(pid \d+\)|condor_startd" on "[^"]+") (?:exited with status (?:[1-8]\d?|9[0-8]?)\b|died due to signal)`)
)

var condorStartdCrashed = Detector{
	ID:      "condor-startd-crashed",
	Summary: "The startd has died in the last hour, and with it every job on the machine.",
	Causes: []Cause{
		{"gpu-bind-failed", "It could not give a preempted job's GPU to the new slot (ticket 7591, fixed in 8.8.9 and 8.9.7)."},
		{"bad-config", "It could not make sense of its configuration."},
	},
	detect: perHost(func(in Input, host string) []Finding {
		lines := in.recent(host, "startd")
		unexplained := Finding{Cause: Unknown, Confidence: reports.Likely, Summary: "no cause stands out", Next: "less $(condor_config_val STARTD_LOG)"}
		// excepted is what was known at the last exception. One that comes as the startd starts has no line of its exit.
		var crash, excepted *Finding
		presumed := false
		clue := unexplained
		for _, line := range lines {
			switch {
			case strings.Contains(line.Text, "STARTING UP"):
				clue = unexplained
			case gpuBindFailed.MatchString(line.Text):
				clue = Finding{Cause: "gpu-bind-failed", Confidence: reports.Confirmed, Evidence: []reports.Evidence{line},
					Summary: "it could not bind a preempted job's GPU to the new slot", Next: "condor_version\nthen upgrade HTCondor, or give the GPU a static slot"}
			case badSlotConfig.MatchString(line.Text):
				clue = Finding{Cause: "bad-config", Confidence: reports.Confirmed, Evidence: []reports.Evidence{line},
					Summary: "its configuration is wrong", Next: "condor_config_val -dump SLOT_TYPE"}
			case startdFatal.MatchString(line.Text):
				clue.Evidence = append(clue.Evidence, line)
				crash = new(clue)
				presumed = false
				continue
			}
			if startdException.MatchString(line.Text) {
				excepted = new(clue)
			}
			if in.Excerpt != nil && startdException.MatchString(line.Text) {
				crash = new(clue)
				presumed = true
				crash.Confidence, crash.Evidence = reports.Likely, []reports.Evidence{line}
			}
		}
		for _, line := range in.recent(host, "master") {
			if !masterSawExit.MatchString(line.Text) {
				continue
			}
			if presumed && crash.Cause != Unknown {
				crash.Confidence = reports.Confirmed
				crash.Evidence = append(crash.Evidence, line)
				presumed = false
			} else if crash == nil {
				crash = cmp.Or(excepted, &clue)
				crash.Evidence = append(crash.Evidence, line)
			}
		}
		if crash == nil {
			return nil
		}
		crash.Subject = "node/" + host
		crash.Summary = fmt.Sprintf("the startd on %s died: %s", host, crash.Summary)
		return []Finding{*crash}
	}),
}

var wantsGPUs = regexp.MustCompile(`^TARGET\.RequestGPUs = [1-9]`)

var condorPreemptionLoop = Detector{
	ID:      "condor-preemption-loop",
	Summary: "More than once in the last hour, the startd killed jobs to make room for a claim, and then refused that claim.",
	Causes:  []Cause{{"gpu-not-released", "The partitionable slot still counted no free GPU."}},
	detect: perHost(func(in Input, host string) []Finding {
		lines := in.recent(host, "startd")
		var round, latest []reports.Evidence
		rounds, refusals, killed, noGPU, wanted := 0, 0, 0, false, false
		for _, line := range lines {
			switch text := line.Text; {
			case strings.Contains(text, "Claimed/Busy -> Preempting/"):
				round = append(round, line)
			case len(round) == 0:
			case text == "GPUs = 0":
				noGPU = true
			case wantsGPUs.MatchString(text):
				wanted = true
			case strings.Contains(text, "claiming protocol failed") && noGPU && wanted:
				rounds++
				killed += len(round)
				latest = append(round, quote(line.Source, "GPUs = 0"), line)
				round, noGPU, wanted = nil, false, false
			case strings.Contains(text, "claiming protocol failed") && in.Excerpt != nil:
				// A paste may leave out the startd's analysis.
				refusals++
				killed += len(round)
				latest = append(round, line)
				fallthrough
			case strings.Contains(text, "claiming protocol"), strings.Contains(text, "State change: starter exited"):
				round, noGPU, wanted = nil, false, false
			}
		}
		f := Finding{Cause: "gpu-not-released", Confidence: reports.Confirmed, Subject: "node/" + host, Evidence: latest,
			Summary: fmt.Sprintf("the startd on %s has killed %d jobs in %d preemptions, and each time refused the new claim for lack of a GPU", host, killed, rounds+refusals),
			Details: map[string]string{"rounds": strconv.Itoa(rounds + refusals)},
			Next:    "condor_config_val -v ALLOW_PSLOT_PREEMPTION\nthen set it to False, or give the GPU a static slot"}
		switch {
		case rounds >= fewestRounds:
		case in.Excerpt != nil && (rounds > 0 || refusals >= fewestRounds):
			f.Confidence, f.Next = reports.Likely, "grep -E 'claiming protocol failed|GPUs = ' $(condor_config_val STARTD_LOG)"
		default:
			return nil
		}
		return []Finding{f}
	}),
}
