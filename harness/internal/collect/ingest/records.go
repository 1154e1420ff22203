package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/harness/internal/detect"
)

// A record is one message of a log, with its wrapped lines joined and its prefixes taken off.
type record struct {
	// text is all of it, and message is what follows the prefixes, with its quotes unescaped.
	text, message string
	time          time.Time
	host, program string
	// machine is the host whose kernel it is about. It differs from host after a command such as kubectl or cat.
	machine string
	// hostPrefix is the length of what pdsh or grep put before it.
	hostPrefix int
	writer     ref
	container  string
	at         place
	// known is set if a prefix shows a log of a kind that we read.
	known, condor, stamped bool
}

const (
	isoTime = `\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?`
	// journalctl writes the month in the user's language.
	month      = `(?:[A-Z][a-z]{2}|[a-zéû]{3,4}\.?| ?\d\d?[月월])`
	syslogTime = month + ` [ \d]?\d \d\d:\d\d:\d\d(?:\.\d+)?`
	// grep, docker compose, kubectl logs --prefix, and dmesg -x and -r put these before a line.
	sourcePrefix = `(?:kern +:\w+ *: |<\d>|[\w./-]+(?::\d+)?:|\S+ +\| |\[(?:pod/([\w.-]+)/([\w-]+)|rank\d+|default\d)\]:? ?)`
)

var (
	stampStart = regexp.MustCompile(`^` + sourcePrefix + `?(?:\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d|` + month + ` [ \d]?\d \d\d:\d\d:\d\d|\[?[IWEF]\d{3,4} \d\d:\d\d|\[ *\+?\d+\.\d+\]|\[\w{3} ?\d\d? \d\d:\d\d\]|\[\w{3} \w{3} [ \d]?\d |\d\d?/\d\d?(?:/\d\d+)? \d\d:\d\d:\d\d)`)
	// Lines that start a message though they have no time, or have it as a field, as gcsfuse's do.
	startsLogLine = regexp.MustCompile(`^(?:time="\d|NVRM:|(?:slurm\w+|srun|salloc|scontrol|sbatch|ls|df|nfs): |Failed to initialize NVML|NVIDIA-SMI has|Hold reason:|\[rank\d+\]|Traceback |[A-Z]\w+Error: |Error from server|unable to retrieve|MountVolume\.|pod "|(?i:thorium)[\w -]* v?\d|GPU-[\w-]+, |(?:kube|DCGM)\w+(?::\w+)?\{|Events:|Name: |apiVersion:|\|)`)

	sourcePart  = regexp.MustCompile(`^` + sourcePrefix)
	syslogPart  = regexp.MustCompile(`^(` + syslogTime + `|` + isoTime + `) ([\w.-]+) ([\w./@-]+?)(?:\[\d+\])?: +`)
	isoPart     = regexp.MustCompile(`^(\[?)(` + isoTime + `)\]? +(?:std(?:out|err) [FP] )?`)
	klogPart    = regexp.MustCompile(`^[IWEF](\d{4} \d\d:\d\d:\d\d)\.\d+ +\d+ \S+\] `)
	kernelPart  = regexp.MustCompile(`^(?:\[ *\+?\d+\.\d+\]|\[\w{3} ?\d\d? \d\d:\d\d\]|\[(\w{3} \w{3} [ \d]?\d \d\d:\d\d:\d\d \d{4})\]) *`)
	condorPart  = regexp.MustCompile(`^(\d\d?/\d\d?(?:/\d\d+)? \d\d:\d\d:\d\d)(?:\.\d+)? +(?:\((?:pid|fd|D_)[^)]*\) )*`)
	plainQuotes = strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, "“", `"`, "”", `"`, "‘", "'", "’", "'", "`", "")
	ourPrograms = regexp.MustCompile(`^(?:kubelet|hyperkube|k3s|rke2|kernel|containerd|slurm|condor|thorium|microk8s)`)
)

// unprefixed keeps the time and the level, which message lacks.
func (r record) unprefixed() string { return r.text[r.hostPrefix:] }

func stamped(text string) bool {
	head := text[:min(len(text), 120)]
	return strings.ContainsAny(head, ":]") && stampStart.MatchString(head)
}

func (f *file) newRecord(text string, at place) record {
	r := record{text: text, message: text, host: f.host, writer: f.writer, container: f.container, at: at, machine: cmp.Or(f.machine, f.pathHost)}
	if host, rest, found := cutHostPrefix(text, f.fannedOut); found {
		r.host = host
		r.machine = host
		r.message = rest
		r.hostPrefix = len(text) - len(rest)
		text = rest
	}
	r.stamped = stamped(text)
	peel := func(pattern *regexp.Regexp) []string {
		// A pattern is much faster on a short text.
		m := pattern.FindStringSubmatch(r.message[:min(len(r.message), 160)])
		if m != nil {
			r.message = r.message[len(m[0]):]
		}
		return m
	}
	if r.stamped || strings.HasPrefix(text, "[pod/") {
		if m := sourcePart.FindStringSubmatch(text[:min(len(text), 160)]); m != nil && (m[1] != "" || !strings.ContainsAny(text[:1], "0123456789") && stamped(text[len(m[0]):])) {
			peel(sourcePart)
			if m[1] != "" {
				r.writer, r.container = ref{kind: "Pod", namespace: f.namespace, name: m[1]}, m[2]
			}
		}
		// A level such as INFO stands where syslog has its host.
		if m := syslogPart.FindStringSubmatch(r.message[:min(len(r.message), 160)]); m != nil && m[2] != strings.ToUpper(m[2]) {
			r.time = f.timeOf(m[1])
			r.host = m[2]
			if r.hostPrefix == 0 && m[2] != "localhost" || r.machine == "" {
				r.machine = m[2]
			}
			r.program = m[3]
			r.known = ourPrograms.MatchString(m[3])
			r.message = r.message[len(m[0]):]
		} else if m := peel(isoPart); m != nil {
			r.time = f.timeOf(m[2])
			r.known = m[1] != "" && strings.Contains(m[2], "T")
		}
		if m := peel(klogPart); m != nil {
			r.time = cmp.Or(r.time, f.timeOf(m[1]))
			r.known = true
		} else if m := peel(kernelPart); m != nil {
			r.time = cmp.Or(r.time, f.timeOf(m[1]))
			r.known = true
		} else if m := peel(condorPart); m != nil {
			r.time = f.timeOf(m[1])
			r.known = true
			r.condor = true
		}
	}
	if (anyOf{`\"`, "\xe2\x80", "`"}).in(r.message) { // curly quotes all start with these two bytes
		r.message = plainQuotes.Replace(r.message)
	}
	return r
}

var (
	zonedLayouts    = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006/01/02 15:04:05", "01/02/06 15:04:05", time.ANSIC}
	yearlessLayouts = []string{time.Stamp, "0102 15:04:05", "1/2 15:04:05"}
)

// timeOf gives a time with no year that of --at, and without --at leaves it unknown.
func (g *gatherer) timeOf(text string) time.Time {
	for _, layout := range yearlessLayouts {
		if t, err := time.ParseInLocation(layout, text, g.zone()); err == nil {
			if g.At.IsZero() {
				return time.Time{}
			}
			return t.AddDate(g.At.Year(), 0, 0)
		}
	}
	for _, layout := range zonedLayouts {
		if t, err := time.ParseInLocation(layout, text, g.zone()); err == nil {
			return t
		}
	}
	return time.Time{}
}

const mostWrappedLines = 40

// A line that looks stamped goes on from one of these.
var wantsTime = regexp.MustCompile(`(?:\buntil|\bAT|\]:)$`)

// These can start a message, but after a long line of a log they are the rest of it.
var midMessage = regexp.MustCompile(`^(?:time="\d|MountVolume\.|pod "[^"]*"(?:$| \(| [^f])|[A-Z]\w+Error: ")`)

// unwrap takes a line and those that continue it.
func (f *file) unwrap() (first paste.Line, text string) {
	first, _ = f.lines.Next()
	lines := []paste.Line{first}
	isLog := stamped(first.Trimmed()) || f.hasHostPrefix(first.Trimmed()) || isEventRow(first.Trimmed())
	for len(lines) < mostWrappedLines {
		last := lines[len(lines)-1]
		line, ok := f.lines.Peek(0)
		forced := isLog && stamped(line.Trimmed()) && wantsTime.MatchString(last.Text[max(0, len(last.Text)-8):]) && line.Trimmed()[0] != first.Trimmed()[0]
		forced = forced || isLog && line.MayContinue(last) && midMessage.MatchString(line.Trimmed())
		forced = forced || strings.HasSuffix(last.Text, "Job was held.") && !line.Blank()
		if !ok || !forced && (f.startsSomething(line) || !isLog && !line.MayContinue(last) || condorAttribute.MatchString(line.Trimmed()) || line.Elision()) {
			break
		}
		f.lines.Next()
		lines = append(lines, line)
	}
	return first, join(lines)
}

// Detectors go by these, and readers by their own phrases.
var causePhrases = append(detect.SignaturePhrases(), "rpc error", "devices unavailable", "no healthy devices", "device plugin", `configmap "`, `secret "`, `persistentvolumeclaim "`, `" not found`,
	"references non-existent secret key: ", "references non-existent config key: ", "driver name ", " not found in the list of registered CSI drivers",
	"You must specify ", " in slot type ", "EXITING WITH STATUS ", "startd exiting because of fatal exception", " exited with status ", "caused by previous Xid ", "Reset Required", "NV_ERR_RESET_REQUIRED", ", Fatal, ")

// sense counts the known phrases that a way of joining lines leaves whole.
func sense(text string) int {
	count := phrasesIn(text)
	for _, phrase := range causePhrases {
		count += strings.Count(text, phrase)
	}
	return count
}

// join puts a space where a mail client broke a line, and none where a terminal did.
func join(lines []paste.Line) string {
	width := len(lines[0].Text)
	if len(lines) == 1 {
		return lines[0].Trimmed()
	}
	var words, folded strings.Builder
	full := width >= 60
	for i, line := range lines {
		words.WriteString(" " + line.Trimmed())
		folded.WriteString(line.Text)
		// A line that a terminal broke after a space has lost it.
		if i < len(lines)-1 && len(line.Text) == width-1 {
			folded.WriteByte(' ')
		} else if i < len(lines)-1 && len(line.Text) != width {
			full = false
		}
	}
	spaced := words.String()[1:]
	tight := strings.TrimSpace(folded.String())
	usual := slices.Contains([]int{80, 100, 120, 132}, width) || len(lines) > 3
	if more := sense(tight) - sense(spaced); full && (more > 0 || more == 0 && usual) {
		return tight
	}
	return spaced
}

// What journalctl and kubectl say around a log is not worth a warning.
var toolsAside = regexp.MustCompile(`^(?:-- (?:Logs begin|Journal begins|Boot |Reboot|No entries)|Defaulted container "|Warning: Immediate deletion)`)

func (f *file) readRecord() {
	first, text := f.unwrap()
	next, more := f.lines.Peek(0)
	f.atLogsEnd = !stamped(next.Trimmed())
	defer func() { f.atLogsEnd = false }()
	if strings.HasPrefix(f.command, "date") && f.readDate(text) {
		return
	}
	if strings.Contains(text, `"}`) && f.readLogcliLine(text, place{f.name, first.Number, text}) {
		return
	}
	if isReasonRow(text) && f.readReasonRow(paste.Line{Text: text, Number: first.Number}) {
		return
	}
	if !f.readForEachHost(f.newRecord(text, place{f.name, first.Number, text})) && !toolsAside.MatchString(text) {
		if !more {
			next.Number = f.lines.Newlines() + 1
		}
		f.unread.add(first.Number, next.Number-1)
	}
}

// readForEachHost repeats a record that stands under a heading such as node-[3-4].
func (f *file) readForEachHost(r record) (known bool) {
	if !strings.ContainsAny(r.machine, "[,") {
		return f.readMessage(r)
	}
	for _, host := range f.hostsIn(r.machine, r.at.line) {
		r.machine = host
		r.host = host
		known = f.readMessage(r)
	}
	return known
}
