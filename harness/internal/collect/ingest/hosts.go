package ingest

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Identical servers share their PCI addresses, so a line of the kernel means little without its host.
// These read the host from a prefix, a heading, a command or a path. Where in doubt they give none.

var (
	// A name such as gpu-node-07, dgx12, ip-10-0-3-4 or gke-train-pool-1f2e-x7k2.
	hostShape = regexp.MustCompile(`(?i)^(?:[a-z][a-z0-9]*-)*?(?:(?:[a-z]*(?:node|host|worker|server|compute)|gpu|dgx|hgx|cn|nid|srv|[ahb][12]00)` +
		`(?:[-_](?:(?:[a-z]{1,4}|[a-z]*\d[a-z0-9]*)-)*[a-z]{0,3})?\d+[a-z]?|(?:gke|aks|ip)-[\w-]*\d[\w-]*)(?:\.[a-z][\w-]*)*$`)
	// A name such as gpu-xid-79 tells what happened, and gpu0 is a device.
	namesTrouble = regexp.MustCompile(`(?i)(?:^|[-_.])(?:s?xids?|reset|err(?:ors?)?|fail[a-z]*|lost|(?:not)?ready|issue|bug|fallen|bus|hang|hung|crash|report|case|sample|driver|drain[a-z]*|dead|stale|oom|down)(?:$|[-_.\d])|` +
		`^gpu-?\d$|\.(?:ya?ml|md|jsonl|csv)$`)
	hostName = regexp.MustCompile(`^(?:[A-Za-z][\w.-]*|\d+(?:\.\d+){3})$`)
	// Words that stand where a host could, and name a log, a device or an occasion.
	notAHost = regexp.MustCompile(`(?i)^(?:dmesg|kern(?:el)?|syslog|messages|journal(?:ctl)?|kubelet|containerd|logs?|var|tmp|etc|proc|nodes?|hosts?|system|localhost|nvrm|nvidia.*|` +
		`out(?:put)?|std(?:out|err)|errors?|warning|info|note|message|line|text|s?xids?|slurm.*|srun|salloc|sbatch|job|rank|slot|task|eth|nvme|python|ext|nfs|mlx|ib|md|before|after|old|new|good|bad|` +
		`issue|case|run|test|part|day|boot|try|attempt|file|bundle|support|report|sample|example|incident|ticket|gpus|v)(?:[-_.]?\d.*|[-_].*)?$`)
	logExtensions = regexp.MustCompile(`(?i)(?:\.(?:log|txt|out|dmesg|kern|syslog|messages|journal|json|gz|tgz|tar|zip|old|\d{1,2}))+$`)
	logWords      = regexp.MustCompile(`(?i)^(?:dmesg|kern|syslog|messages|journal|kubelet|nvidia-smi|nvidia-bug-report|sosreport)[-_.]|[-_.](?:dmesg|kern(?:el)?|syslog|messages|journal|kubelet|nvidia-smi|nvidia-bug-report|logs?|xids?)$`)
	nodeLogName   = regexp.MustCompile(`(?i)^(?:dmesg|kern|kernel|syslog|messages|journal|nvidia-smi|nvidia-bug-report)$`)
)

func evidentHost(name string) bool {
	return hostShape.MatchString(name) && !namesTrouble.MatchString(name)
}

func mayBeHost(name string) bool {
	return hostName.MatchString(name) && !namesTrouble.MatchString(name) && (!notAHost.MatchString(name) || evidentHost(name))
}

func endsInDigit(name string) bool {
	short, _, _ := strings.Cut(name, ".")
	return short != "" && strings.ContainsAny(short[len(short)-1:], "0123456789")
}

// hostInPath looks at the file's name, and then at its folders from the innermost out.
// The last ownParts parts lie inside a folder or archive that was given, where a name for each node is to be expected.
func hostInPath(path string, ownParts int) string {
	parts := strings.Split(filepath.ToSlash(path), "/")
	slices.Reverse(parts)
	inNodeLog := nodeLogName.MatchString(logExtensions.ReplaceAllString(parts[0], ""))
	for i, part := range parts[:min(len(parts), max(ownParts+1, 2))] {
		name := logWords.ReplaceAllString(logExtensions.ReplaceAllString(part, ""), "")
		saysItIsALog := i == 0 && (logWords.MatchString(logExtensions.ReplaceAllString(part, "")) && endsInDigit(name) || strings.HasSuffix(part, ".dmesg"))
		expected := saysItIsALog || i < ownParts && (endsInDigit(name) || i > 0 && inNodeLog)
		if evidentHost(name) || expected && mayBeHost(name) {
			return name
		}
	}
	return ""
}

var (
	// pdsh, clush and parallel put the host before each line, and grep the file.
	linePrefix = regexp.MustCompile(`^(?:\[([A-Za-z][\w.-]*|\d+(?:\.\d+){3})\]:? +|([\w./-]+?)(?::\d+)?: *|([\w.-]+) +\| +)(\[ *\d+\.\d+\]|\[\w{3} \w{3} |NVRM:|nvidia-nvswitch|nfs: )?`)
	fansOut    = regexp.MustCompile(`\b(?:pdsh|clush|xdsh|dsh|pssh|parallel-ssh|ansible|mussh)\s`)
	// The headings of `clush -b`, `dshbak`, `head`, `ansible`, `pssh` and a shell's loop.
	hostHeading = regexp.MustCompile(`^(?:[=#*-]{2,}>? *([\w./-]+) *<?[=#*-]*|([\w.-]+) \| (?:CHANGED|SUCCESS|FAILED) \| rc=\d+ >>|\[\d+\] [\d:]+ \[(?:SUCCESS|FAILURE)\] (?:\S+@)?([\w.-]+).*|([\w.-]+):?)$`)
	// `clush -b` and `dshbak -c` print once what several hosts have in common.
	hostsHeading = regexp.MustCompile(`^([A-Za-z][\w.-]*(?:\[[\d,-]+\]|\d,)[\w.,\[\]-]*)(?: \(\d+\))?$`)
)

// cutHostPrefix takes off what names the line's host or file. The host is empty if the file's name does not show it.
func cutHostPrefix(text string, fannedOut bool) (host, rest string, found bool) {
	head := text[:min(len(text), 200)]
	if !strings.ContainsAny(head, ":]|") {
		return "", text, false
	}
	m := linePrefix.FindStringSubmatch(head)
	if m == nil {
		return "", text, false
	}
	name := cmp.Or(m[1], m[2], m[3])
	rest = text[len(m[0])-len(m[4]):]
	ofTheKernel := m[4] != ""
	spaced := strings.HasSuffix(text[:len(text)-len(rest)], " ")
	switch {
	case strings.Contains(name, "/") || logExtensions.MatchString(name) && !hostName.MatchString(name) || logExtensions.MatchString(name) && !spaced:
		return hostInPath(name, strings.Count(name, "/")+1), rest, ofTheKernel || !spaced && stamped(rest)
	case spaced && evidentHost(name):
		return name, rest, true
	case ofTheKernel, spaced && stamped(rest) && name == strings.ToLower(name), spaced && endsInDigit(name) && (fannedOut || isSigned(rest)):
		// In a prefix, gpu1 is a host. In the name of a file it is more often a device.
		if mayBeHost(name) || hostShape.MatchString(name) {
			return name, rest, true
		}
	}
	return "", text, false
}

// readHostHeading takes a line that names the host of those below it.
func (f *file) readHostHeading(text string) bool {
	if len(text) > 200 {
		return false
	}
	if hosts := group(hostsHeading, text); hosts != "" {
		next, _ := f.lines.Peek(1)
		if strings.HasPrefix(next.Trimmed(), "---") {
			f.machine = hosts
			return true
		}
	}
	m := hostHeading.FindStringSubmatch(text)
	if m == nil {
		return false
	}
	switch bare := m[4]; {
	case m[1] != "" && strings.HasPrefix(text, "==>"):
		f.machine = hostInPath(m[1], strings.Count(m[1], "/")+1)
	case m[1] != "" && mayBeHost(m[1]) && endsInDigit(m[1]), evidentHost(m[1]):
		f.machine = m[1]
	case m[2]+m[3] != "":
		f.machine = m[2] + m[3]
	case evidentHost(bare), f.fannedOut && mayBeHost(bare) && endsInDigit(bare):
		f.machine = bare
	default:
		return false
	}
	return true
}

var (
	runsOn       = regexp.MustCompile(`\bssh (?:-[a-zA-Z]+ )*(?:\S+@)?(\w[\w.-]*) |\bdebug (?:-\S+ )*nodes?/([\w.-]+)|\bnode-shell ([\w.-]+)|\bsrun .*(?:-w ?|--nodelist[= ])([\w.-]+)(?:\s|$)`)
	runsAway     = regexp.MustCompile(`(?:^|\s)(?:kubectl|oc|k|logcli|curl|gcloud|srun|ssh)\s`)
	showsAFile   = regexp.MustCompile(`^(?:sudo )?(?:z?cat|less|more|tail|head|[ez]?grep) [^|]*?([\w./~*-]+)\s*(?:\||$)`)
	ownLogFolder = regexp.MustCompile(`^/(?:var/log|proc|sys)/`)
)

// machineOf says whose kernel the output of a command is about. That is not the prompt's host if the command reads another's.
func machineOf(command, promptHost string) string {
	if host := group(runsOn, command); host != "" {
		return host
	}
	if file := group(showsAFile, command); file != "" && !ownLogFolder.MatchString(file) {
		return hostInPath(file, 0)
	}
	if runsAway.MatchString(command) || fansOut.MatchString(command) {
		return ""
	}
	return promptHost
}

// The names that log shippers and exporters give the host, the most exact first. Case and punctuation are left out.
var hostLabels = []string{"nodename", "node", "k8snodename", "kubernetesnodename", "kubernetesnode", "kubernetesiohostname", "hostname", "host", "computer", "instance"}

var punctuation = strings.NewReplacer("_", "", ".", "", "/", "", "-", "")

func hostInLabels(labels map[string]string) string {
	plain := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		plain[strings.ToLower(punctuation.Replace(key))] = labels[key]
	}
	for _, key := range hostLabels {
		host, _, _ := strings.Cut(plain[key], ":")
		if host != "" {
			return host
		}
	}
	return hostInPath(labels["filename"], 0)
}
