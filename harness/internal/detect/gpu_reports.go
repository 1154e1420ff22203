package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/reports"
)

const (
	fallenOffBusXID = 79
	mostQuotes      = 4
)

// reportedGPUs is for nodes whose NVML was not read.
func (in Input) reportedGPUs() (findings []Finding) {
	type gpu struct{ node, device string }
	var order []gpu
	errors, hasXID := map[gpu][]evidence.GPUError{}, map[string]bool{}
	for _, e := range in.GPUErrors {
		if _, read := in.Facts[e.Node]; read || slices.Contains(applicationXIDs, e.XID) && !e.Withdrawn {
			continue
		}
		key := gpu{cmp.Or(e.Node, evidence.SomeNode), cmp.Or(e.Device, "GPU")}
		if errors[key] == nil {
			order = append(order, key)
		}
		errors[key] = append(errors[key], e)
		hasXID[key.node] = hasXID[key.node] || e.XID != 0 || e.Lost
	}
	for _, key := range order {
		f := Finding{Cause: "xid", Confidence: reports.Likely, Subject: "gpu/" + key.node + "/" + key.device, Remedy: "recover-gpu",
			Details: map[string]string{"node": key.node}, Next: onNode(key.node, "dmesg -T | grep NVRM; nvidia-smi -q")}
		what := "is no longer offered by the device plugin"
		for _, e := range errors[key] {
			if e.XID != 0 && f.Details["xid"] == "" {
				f.Details["xid"] = strconv.Itoa(e.XID)
				f.Confidence = reports.Confirmed
			}
			if e.Lost || e.XID == fallenOffBusXID {
				f.Cause = "fallen-off-bus"
				if e.Source == "kernel" {
					f.Confidence = reports.Confirmed
				}
			}
			if len(f.Evidence) < mostQuotes {
				f.Evidence = append(f.Evidence, quote(e.Source, e.Text))
			}
		}
		switch {
		case f.Cause == "fallen-off-bus":
			what = "has fallen off the bus and needs a reboot"
		case f.Details["xid"] != "":
			what = "has raised XID " + f.Details["xid"]
		case hasXID[key.node]:
			continue // another finding says why
		}
		f.Summary = fmt.Sprintf("%s on %s %s", key.device, key.node, what)
		if key.device == "GPU" {
			f.Summary = "a " + f.Summary
		}
		findings = append(findings, f)
	}
	return findings
}

// sharedAfterForce has only nvidia-smi's list, which does not say whose a process is.
func (in Input) sharedAfterForce() (findings []Finding) {
	if in.Excerpt == nil || len(in.Excerpt.ForceDeletions) == 0 {
		return nil
	}
	forced, first, reported := in.Excerpt.ForceDeletions[0], map[string]evidence.GPUUser{}, map[string]bool{}
	for _, user := range in.Excerpt.GPUUsers {
		node := cmp.Or(user.Node, evidence.SomeNode)
		subject := "gpu/" + node + "/" + user.Device
		other, shared := first[subject]
		if !shared {
			first[subject] = user
		} else if other.PID != user.PID && !reported[subject] {
			reported[subject] = true
			findings = append(findings, Finding{Cause: "force-deleted-holder", Confidence: reports.Likely, Subject: subject,
				Summary:  fmt.Sprintf("processes %s and %s share GPU %s of %s, after a pod was deleted by force", other.PID, user.PID, user.Device, node),
				Evidence: []reports.Evidence{quote(forced.Source, forced.Text), quote(other.Source, other.Text), quote(user.Source, user.Text)},
				Next:     onNode(node, fmt.Sprintf("grep -H kubepods /proc/%s/cgroup /proc/%s/cgroup", other.PID, user.PID))})
		}
	}
	return findings
}
