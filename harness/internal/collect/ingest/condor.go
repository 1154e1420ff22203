package ingest

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence"
)

var (
	// The startd's analysis of a refused claim has these on lines of their own.
	condorAttribute = regexp.MustCompile(`^(?:TARGET\.)?[A-Z]\w* = `)
	// These are HTCondor's even without its time stamp.
	condorAlone = regexp.MustCompile(`Failed to bind local resource|startd exiting because|\(condor_STARTD\)|The STARTD \(pid|condor_startd" on "|condor_startd\.V6|` +
		`in slot type \d|slot of type \d|slot\d\S*: .*(?:claiming protocol|Preempting/)|^(?:TARGET\.Request)?GPUs = \d+`)
	fromMaster = regexp.MustCompile(`The STARTD \(pid|condor_startd" on "`)
	obituary   = regexp.MustCompile(`condor_startd" on "([^"]+)"`)
	gpuCount   = regexp.MustCompile(`^(?:TARGET\.Request)?GPUs = \d+`)
)

func (f *file) readCondor(r record) bool {
	if !r.condor && !condorAlone.MatchString(r.message) {
		return false
	}
	if host := group(obituary, r.message); host != "" {
		f.host, r.host = host, host // the log that the mail goes on to quote is that host's
	}
	key := [2]string{cmp.Or(r.host, evidence.SomeNode), "startd"}
	if fromMaster.MatchString(r.message) {
		key[1] = "master"
	}
	if _, begun := f.condor[key]; !begun {
		f.condor[key] = len(f.set.DaemonLogs)
		f.set.DaemonLogs = append(f.set.DaemonLogs, evidence.DaemonLog{Host: key[0], Daemon: key[1], Path: "log of the " + key[1]})
	}
	text := strings.TrimSpace(cmp.Or(gpuCount.FindString(r.message), plainQuotes.Replace(r.text)))
	log := &f.set.DaemonLogs[f.condor[key]]
	log.Lines = append(log.Lines, text)
	f.ofText[text] = r.at
	return true
}

// nameCondorHost takes the logs that name no host to be of the only one that is named.
func (g *gatherer) nameCondorHost() {
	named := map[string]bool{}
	for key := range g.condor {
		named[key[0]] = true
	}
	delete(named, evidence.SomeNode)
	for host := range named {
		for i := range g.set.DaemonLogs {
			if len(named) == 1 {
				g.set.DaemonLogs[i].Host = host
			}
		}
	}
}
