package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// A messageReader is tried only on a message that has one of its phrases, which spares a long log most patterns.
type messageReader struct {
	phrases anyOf
	read    func(*file, record) bool
}

var messageReaders []messageReader

func init() {
	messageReaders = []messageReader{
		{anyOf{"Warning "}, (*file).readQuotedEvent},
		{anyOf{`"}`}, (*file).readExposed},
		{anyOf{"ountVolume.", "for volume", "subPath", "rphaned pod", "Unable to attach or mount", "Unable to mount volumes", "/kubelet/pods/", "SyncLoop REMOVE",
			"SyncLoop (REMOVE", "fully terminated and removed", "KillContainer", "KillPod", "Kill container failed", "Container termination failed", "Allocate failed due",
			"plugin resources failed", "ransport endpoint is not connected", "tale NFS file handle", "tale file handle", "not found", "odes are available"}, (*file).readKubelet},
		{anyOf{"NVRM", "Xid", "XID", "unhealthy", "GPU is lost", "device handle", "fallen off the bus", "requires reset", "Recovery Action",
			"Reset Required", "Reset Recommended", "NV_ERR_RESET", "NVSwitch fatal", smiHeading}, (*file).readGPU},
		{anyOf{"ernel panic", "force deleted", " C ", " C+G ", "GPU-", "imminent node shutdown"}, (*file).readNodeTrouble},
		{anyOf{"unable to retrieve container logs"}, (*file).readRefusal},
		{anyOf{"update_neede", "limbo_left", "reaction", "collective operation timeout", "Megascale hang detected", "gloo", "Timed out waiting", "pair closure", "remote process exited", "Error: ", "Exception: ", "Traceback", "Segmentation", "panic: "}, (*file).readWorker},
		{anyOf{"ode", "Started JobId", "JOB NOT ENDING WITH SIGNALS", "log failed", "gres/"}, (*file).readSlurmMessage},
		{anyOf{"Kill task failed"}, (*file).readBareReason},
		{anyOf{"STARTD", "startd", "ERROR", "slot type", "Configuration Error", "claiming protocol", "Claimed/Busy -> Preempting/", "starter exited", "GPUs = ",
			"Failed to bind local resource"}, (*file).readCondor},
		{anyOf{"ersion", "horium", "slurm "}, (*file).readVersion},
		{anyOf{"No resources found", "jobs.batch"}, (*file).readAbsence},
	}
}

func phrasesIn(text string) (count int) {
	for _, reader := range messageReaders {
		for _, phrase := range reader.phrases {
			count += strings.Count(text, phrase)
		}
	}
	return count
}

// These show what a log is of, though they tell of no trouble.
var (
	familiarAlone   = regexp.MustCompile(`NCCL (?:INFO|WARN)|^NVRM:|^\[rank\d+\]|^slurm\w+: |NVIDIA-SMI \d|NVSMI LOG|^GPU 0000\w+:\w\w:`)
	familiarStamped = anyOf{"horium", "Worker::", "NCCL", "NVML", "evice plugin", "Megascale", "rank", "slurm"}
)

// readMessage tells whether the record is of a kind that we know.
func (f *file) readMessage(r record) bool {
	known := r.known || r.writer.name != "" || r.stamped && familiarStamped.in(r.message) || familiarAlone.MatchString(r.message[:min(len(r.message), 120)])
	known = f.noteJob(r.message) || known
	f.learnPodName(r.message)
	if !f.within(r.time) {
		f.recognised = f.recognised || known || phrasesIn(r.message) > 0
		return true
	}
	if !r.known || r.program != "" {
		f.saw(r.time) // other logs state no zone
	}
	taken := slices.ContainsFunc(messageReaders, func(reader messageReader) bool { return reader.phrases.in(r.message) && reader.read(f, r) })
	known = taken || f.readSigned(r, known) || known || f.readBareVersion(r)
	if known {
		f.logLines++
	}
	f.recognised = f.recognised || known
	return known
}

func (f *file) remark(source string, r record) evidence.Remark {
	f.ofText[r.text] = r.at
	return evidence.Remark{Node: r.host, Source: source, Text: r.text}
}

type logKey struct {
	writer    ref
	container string
}

// A podLog has only the lines that a detector reads.
type podLog struct {
	evidence.Log
	node   string
	serial int
	at     place
}

const linesKept = 200

func (f *file) logOf(r record) *podLog {
	if r.writer == (ref{}) {
		f.writer = ref{kind: "Pod", namespace: f.namespace, unnamed: f.next()}
		r.writer = f.writer
	}
	key := logKey{r.writer, r.container + "\n" + r.host}
	if f.logs[key] == nil {
		f.logs[key] = &podLog{Log: evidence.Log{Container: r.container}, serial: f.next(), at: r.at}
		// A prompt shows where kubectl ran, and not where the pod did.
		if r.program != "" || r.writer.name == "" {
			f.logs[key].node = r.host
		}
	}
	return f.logs[key]
}

func lostItsPeers(line string) bool {
	return detect.CollectiveTimeout.MatchString(line) || detect.PeerLost.MatchString(line)
}

func (f *file) readWorker(r record) bool {
	telling := detect.IsAgentReport(r.message) || lostItsPeers(r.message)
	if !telling && (r.known && r.writer.name == "" || !detect.ProgramError.MatchString(r.message)) {
		return false
	}
	log := f.logOf(r)
	if !telling && len(log.Lines) >= linesKept/2 {
		return true
	}
	if len(log.Lines) >= linesKept {
		delete(f.ofText, log.Lines[linesKept/2])
		log.Lines = slices.Delete(log.Lines, linesKept/2, linesKept/2+1)
	}
	log.Lines = append(log.Lines, r.message)
	log.LastLine = r.time
	f.ofText[r.message] = r.at
	return telling
}

var refusal = regexp.MustCompile(`unable to retrieve container logs for [\w-]+://[^\s=]*`)

func (f *file) readRefusal(r record) bool {
	text := refusal.FindString(r.message)
	if text != "" {
		f.logOf(r).Refusal, f.ofText[text] = text, r.at
	}
	return text != ""
}

var (
	statedVersions = map[string]*regexp.Regexp{
		"kubernetes": regexp.MustCompile(`Server Version: (?:version\.Info\{.*?GitVersion:")?(v\d[\w.+-]*)|kubeletVersion="(v\d[\w.+-]*)"`),
		"condor":     regexp.MustCompile(`\$CondorVersion: (\d[\d.]*)`),
		"slurm":      regexp.MustCompile(`^slurm(?:-wlm)? (\d+\.\d+\.\d+)|slurm(?:ctl)?d version (\d+\.\d+\.\d+)`),
	}
	thoriumProgram = regexp.MustCompile(`^(?i:(thorium[-_ ](?:agent|reactor))) v?(\d+\.\d+\.\d+[\w.+-]*)`)
	thoriumServer  = regexp.MustCompile(`\{ *"thorium" *: *"v?([^"]+)"`)
	bareVersion    = regexp.MustCompile(`^(?:[A-Za-z][\w-]* )?"?v?(\d+\.\d+\.\d+[\w.+-]*)"?$`)
	asksVersion    = regexp.MustCompile(`(thorium-(?:agent|reactor)) (?:-V|--version)|(/api/version)`)
)

func (f *file) readVersion(r record) bool {
	for name, pattern := range statedVersions {
		if version := group(pattern, r.message); version != "" {
			f.versions[name] = version
			return true
		}
	}
	if m := thoriumProgram.FindStringSubmatch(r.message); m != nil {
		f.addProgram(m[1], m[2], false, r.at)
	} else if version := group(thoriumServer, r.message); version != "" {
		f.addProgram("/api/version", version, true, r.at)
	} else {
		return strings.HasPrefix(r.message, "Client Version:") || strings.HasPrefix(r.message, "Kustomize Version:")
	}
	return true
}

// readBareVersion knows a version by the command before it.
func (f *file) readBareVersion(r record) bool {
	asked := group(asksVersion, f.command)
	if asked == "" || !bareVersion.MatchString(r.message) {
		return false
	}
	f.addProgram(asked, group(bareVersion, r.message), asked == "/api/version", r.at)
	return true
}

// addProgram keeps the last word of each program, since a paste may show it before and after an update.
func (f *file) addProgram(source, version string, server bool, at place) {
	program := evidence.Program{Remark: f.remark(source, record{text: cmp.Or(at.text, version), host: f.host, at: at}), Server: server, Version: version}
	programs := &f.set.Excerpt.Programs
	if i := slices.IndexFunc(*programs, func(p evidence.Program) bool { return p.Node == program.Node && p.Source == source }); i >= 0 {
		(*programs)[i] = program
	} else {
		*programs = append(*programs, program)
	}
}
