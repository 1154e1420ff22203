package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/evidence"
	"github.com/wedge/wedge/harness/internal/evidence/nodefacts"
)

var (
	pciAddress = regexp.MustCompile(`(?i)([0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2})`)
	gpuUUID    = regexp.MustCompile(`\b(?:GPU|MIG)-[0-9a-zA-Z*][\w*-]*`)
	kernelXID  = regexp.MustCompile(`\bXid \((?:PCI|[0-9a-f]{4}):[^)]*\): *(\d+)|NVRM: +Xid \([^)]*\): *(\d+)`)
	pluginXID  = regexp.MustCompile(`XidCriticalError: +Xid=(\d+)`)
	withdrawn  = regexp.MustCompile(`marking (?:device|it|all devices) (?:as )?unhealthy|device marked unhealthy|[aA]ll devices will go unhealthy`)
	offTheBus  = regexp.MustCompile(`NVRM:.*fallen off the bus|GPU has fallen off the bus`)
	lostHandle = regexp.MustCompile(`Unable to determine the device handle for GPU|(?:nvml|NVML|[Ee]rror).*: GPU is lost`)
	// XID 45 only says that a channel was torn down, and for which error.
	earlierXID = regexp.MustCompile(`caused by previous Xid (\d+)`)
	fatalSXID  = regexp.MustCompile(`SXid \([^)]*\): *(\d+), Fatal|detected NVSwitch fatal error (\d+)`)
	// In the first two, XID 154 and `nvidia-smi -q` give the action that the driver now asks for.
	needsReset = regexp.MustCompile(`to 0x\w+ \((?:GPU Reset Required|Drain and Reset)|GPU Recovery Action +: (?:Reset|Drain and Reset)|` +
		`(?:Reset Required|Drain and Reset Recommended) +: Yes|NV_ERR_RESET_REQUIRED|GPU marked for reset|GPU requires reset`)
	needsReboot = regexp.MustCompile(`to 0x\w+ \(Node Reboot Required|GPU Recovery Action +: Reboot`)
)

// gpuErrorIn reads a message of the kernel, the device plugin or nvidia-smi.
func gpuErrorIn(message string) (e evidence.GPUError, ok bool) {
	e.Device = cmp.Or(strings.ToLower(group(pciAddress, message)), gpuUUID.FindString(message))
	if needsReboot.MatchString(message) {
		e.Recovery = nodefacts.NeedsReboot
	} else if needsReset.MatchString(message) {
		e.Recovery = nodefacts.NeedsReset
	}
	switch {
	case fatalSXID.MatchString(message):
		e.Source = "kernel"
		e.SXID = number(group(fatalSXID, message))
	case kernelXID.MatchString(message):
		e.Source = "kernel"
		e.XID = number(cmp.Or(group(earlierXID, message), group(kernelXID, message)))
		e.NonFatal = strings.Contains(message, " Nonfatal ")
	case e.Recovery != nodefacts.NeedsNothing:
		e.Source = "driver"
	case offTheBus.MatchString(message) && strings.Contains(message, "NVRM"):
		e.Source, e.Lost = "kernel", true
	case offTheBus.MatchString(message):
		e.Source, e.Lost = "report", true
	case lostHandle.MatchString(message):
		e.Source, e.Lost = "NVML", true
	case pluginXID.MatchString(message), withdrawn.MatchString(message) && (e.Device != "" || strings.Contains(message, "nvidia")):
		e.Source = "device plugin"
		e.XID = number(group(pluginXID, message))
		e.Withdrawn = withdrawn.MatchString(message)
	default:
		return e, false
	}
	return e, true
}

const (
	// A broken GPU can raise the same XID a million times.
	recentErrors = 64
	smiHeading   = "GPU 0000"
)

func (f *file) readGPU(r record) bool {
	e, ok := gpuErrorIn(r.message)
	if strings.Contains(r.message, "NVRM") || e.Source == "driver" || strings.HasPrefix(r.message, smiHeading) {
		// The kernel's message about a GPU that is missing at boot takes three lines, and `nvidia-smi -q` has a section for each GPU.
		e.Device = cmp.Or(e.Device, f.lastGPU[r.machine])
		f.lastGPU[r.machine] = e.Device
	}
	r.host = r.machine
	if r.program == "" && r.writer.name != "" {
		r.host = ""
	}
	errors := &f.set.GPUErrors
	repeats := func(old evidence.GPUError) bool {
		sameLog := r.host != "" || old.File == f.name || old.Text == r.text
		return sameLog && old.Node == r.host && old.Device == e.Device && old.XID == e.XID && old.SXID == e.SXID && old.NonFatal == e.NonFatal && old.Lost == e.Lost && old.Recovery == e.Recovery
	}
	if ok && !slices.ContainsFunc((*errors)[max(0, len(*errors)-recentErrors):], repeats) {
		e.Remark = f.remark(e.Source, r)
		if r.host == "" {
			e.File = f.name
		}
		f.ofText["node/"+r.host+"\n"+r.text] = r.at
		if r.writer.name != "" {
			f.gpuReporters[len(*errors)] = r.writer
		}
		*errors = append(*errors, e)
	}
	return ok
}

var (
	forceDeleted = regexp.MustCompile(`pod "[^"]+" force deleted`)
	// A row of nvidia-smi's table of processes, or of --query-compute-apps.
	gpuUser = regexp.MustCompile(`^\|\s+(\d+)\s+(?:\S+\s+\S+\s+)?(\d+)\s+C(?:\+G)?\s|^(GPU-[\w-]+), (\d+)\b`)
)

func (f *file) readNodeTrouble(r record) bool {
	switch excerpt := f.set.Excerpt; {
	case strings.Contains(r.message, "Kernel panic - not syncing"):
		f.set.Disruptions = append(f.set.Disruptions, evidence.Disruption{Remark: f.remark("kernel", r), Kind: evidence.HostError, Time: r.time})
		return false // it is an error too, where no JobSet was hit
	case strings.Contains(r.message, shutdownMessage):
		f.addNote(note{noteKey: noteKey{about: f.unnamedSubject(note{}), reason: "Terminated"}, message: r.message, time: r.time, at: r.at})
	case forceDeleted.MatchString(r.message):
		excerpt.ForceDeletions = append(excerpt.ForceDeletions, f.remark("kubectl", r))
	case gpuUser.MatchString(r.message):
		m := gpuUser.FindStringSubmatch(r.message)
		excerpt.GPUUsers = append(excerpt.GPUUsers, evidence.GPUUser{Remark: f.remark("nvidia-smi", r), Device: m[1] + m[3], PID: m[2] + m[4]})
	default:
		return false
	}
	return true
}
