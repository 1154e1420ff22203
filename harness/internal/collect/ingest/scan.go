package ingest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

// A file is being read. It remembers what its earlier lines say of the next ones.
type file struct {
	*gatherer
	name  string
	lines *paste.Reader
	// command is the last one typed, on host, for namespace.
	command, host, namespace string
	// writer is the pod whose log this is, and subject is what the events here are about.
	writer, subject ref
	container       string
	table           table
	// machine is the host whose kernel the lines are about, by the last command or heading, and pathHost by the file's name.
	machine, pathHost string
	// fannedOut is set after a command that runs on many hosts.
	fannedOut bool
	// lastGPU is the address that each host's kernel named last, and job is the job that was named last.
	lastGPU map[string]string
	job     string
	// unexplained counts the lines that are only errors, and strayErrors has those that stand in no known log.
	unexplained int
	strayErrors []signedKey
	// recognised is set once anything in it is, and damaged if a part of an object is lost.
	recognised, damaged bool
	// atLogsEnd is set while the record being read has no stamped line after it.
	atLogsEnd bool
	unread    lineRanges
	// refusal is set by input that is past a limit.
	refusal error
}

func (f *file) scan() error {
	// `cluster-info dump --output-directory` saves NAMESPACE/POD/logs.txt.
	if folder, base := filepath.Split(f.name); base == "logs.txt" && folder != "" {
		f.writer = ref{kind: "Pod", name: filepath.Base(folder)}
		f.pathHost = ""
	}
	f.lastGPU = map[string]string{}
	if _, ok := f.lines.Peek(0); !ok && f.lines.Err() == nil {
		f.empty = append(f.empty, f.name)
	}
	for f.refusal == nil {
		line, ok := f.lines.Peek(0)
		if !ok {
			break
		}
		switch text := line.Trimmed(); {
		case line.Bulk:
			f.readBulk()
		case line.Blank() || isFence(text):
			f.lines.Next()
			f.table = table{}
		case stamped(text):
			f.readRecord()
		case f.readHostHeading(text):
			f.lines.Next()
		case f.hasHostPrefix(text):
			f.readRecord()
		case f.readPrompt(text):
			f.lines.Next()
			if forcesDeletion.MatchString(f.command) {
				f.set.Excerpt.ForceDeletions = append(f.set.Excerpt.ForceDeletions, f.remark("kubectl", record{text: text, at: f.at(line)}))
			}
		case startsJSON(text):
			f.readPastedJSON()
		case startsYAML.MatchString(text):
			f.readYAML()
		case startsDescription.MatchString(text):
			f.readDescription()
		case startsSlurmNode.MatchString(text):
			f.readSlurmNode()
		case f.readRow(line):
		default:
			f.readRecord()
		}
	}
	f.flushEntries()
	if len(f.unread) > 0 {
		f.warn("%s: nothing was recognised on %s", f.name, f.unread)
	}
	return f.refusal
}

// startsSomething tells whether a line cannot be the rest of a wrapped one.
func (f *file) startsSomething(line paste.Line) bool {
	text := line.Trimmed()
	return line.Bulk || line.Blank() || stamped(text) || isFence(text) || isPrompt(text) || startsJSON(text) || isRow(text) ||
		startsLogLine.MatchString(text) || strings.HasPrefix(text, "NodeName=") ||
		f.hasHostPrefix(text) || strings.HasPrefix(text, "==") || jobRow.MatchString(text) || aroundJobRows.MatchString(text) || strings.Contains(text, " | rc=")
}

func (f *file) hasHostPrefix(text string) bool {
	_, _, found := cutHostPrefix(text, f.fannedOut)
	return found
}

// startsBlock tells a log that is indented, as Markdown's code is, from the object above it.
func startsBlock(last, line paste.Line) bool {
	return last.Number > 0 && last.Blank() && stamped(line.Trimmed())
}

func (f *file) at(line paste.Line) place { return place{f.name, line.Number, line.Trimmed()} }

func isFence(text string) bool {
	for _, fence := range []string{"```", "~~~", "{code", "{noformat", "<details", "</details", "<pre>", "</pre>", "<summary"} {
		if strings.HasPrefix(text, fence) {
			return true
		}
	}
	return strings.HasPrefix(text, "---") && strings.Trim(text, "- \t") == ""
}

var (
	prompt         = regexp.MustCompile(`^(?:\(\S+\) )?(?:\[?[\w.-]+@([\w.-]+)[^$#%>]{0,80}[$#%>] ?|PS [^>]+> |[~/]\S* ?[$#%] |\S*\$ |[❯➜%] +)(.*)`)
	bareCommand    = regexp.MustCompile(`^(?:# ?)?(?:sudo )?(?:(?:kubectl|oc|k) (?:-|get |describe |exec |logs |delete |version|cluster-info|events)|(?:sinfo|squeue|sacct|condor_q|pdsh|clush|dmesg|journalctl|nvidia-smi)(?: -|$)|scontrol \w|thorium-\w+ -|curl |date(?: -u)?$)`)
	dumpedLog      = regexp.MustCompile(`^==== (START|END) logs for (?:container (\S+) of pod )?(\S+)/(\S+) ====`)
	inNamespace    = regexp.MustCompile(`(?:\s-n ?|--namespace[= ])([\w-]+)`)
	inContainer    = regexp.MustCompile(`(?:\s-c ?|--container[= ])([\w-]+)`)
	valuedFlag     = regexp.MustCompile(`\s(?:-[nclo]|--(?:namespace|container|tail|since|context|selector))\s+\S+|\s-\S+`)
	logsOf         = regexp.MustCompile(`\slogs\s+(?:pods?/)?([a-z0-9][\w.-]*)(?:\s|$)`)
	forcesDeletion = regexp.MustCompile(`\sdelete\s+(?:-\S+\s+)*po.*\s--force\b|\sdelete\s.*--force\s.*\bpo`)
	overSSH        = regexp.MustCompile(`\bssh (?:\S+@)?(\w[\w.-]*) `)
)

func isPrompt(text string) bool {
	text = text[:min(len(text), 160)]
	return prompt.MatchString(text) || bareCommand.MatchString(text) || dumpedLog.MatchString(text) || strings.HasPrefix(text, "==== ")
}

func (f *file) readPrompt(text string) bool {
	if !isPrompt(text) {
		return false
	}
	f.command = strings.TrimLeft(text, "# ")
	f.namespace = ""
	f.writer = ref{}
	f.subject = ref{}
	f.container = ""
	f.job = ""
	f.machine = ""
	f.table = table{}
	if m := dumpedLog.FindStringSubmatch(text); m != nil {
		f.recognised = true
		if m[1] == "START" {
			f.writer, f.container = ref{kind: "Pod", namespace: m[3], name: m[4]}, m[2]
		}
		return true
	}
	if m := prompt.FindStringSubmatch(text); m != nil {
		f.host = m[1]
		f.command = strings.TrimSpace(m[2])
	}
	f.machine = machineOf(f.command, f.host)
	f.fannedOut = fansOut.MatchString(f.command)
	f.host = cmp.Or(group(overSSH, f.command), f.host)
	f.namespace = group(inNamespace, f.command)
	f.forgetEarlierOutput()
	if pod := group(logsOf, valuedFlag.ReplaceAllString(f.command, "")); pod != "" {
		f.writer = ref{kind: "Pod", namespace: f.namespace, name: pod}
		f.container = group(inContainer, f.command)
	}
	return true
}

// readDate takes the output of `date` as the time of the paste. Go knows the offset of no named zone but UTC.
func (f *file) readDate(text string) bool {
	for _, layout := range []string{"Mon Jan _2 15:04:05 UTC 2006", "Mon Jan _2 03:04:05 PM UTC 2006", time.RFC3339, time.RFC1123Z} {
		if t, err := time.Parse(layout, text); err == nil {
			f.captured = t
			return true
		}
	}
	return false
}

// group returns the first group that took part in a match, or "".
func group(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return cmp.Or(match[1:]...)
	}
	return ""
}

// lineRanges are runs of lines, in order.
type lineRanges [][2]int

const mostRanges = 6

func (r *lineRanges) add(first, last int) {
	if n := len(*r); n > 0 && (first <= (*r)[n-1][1]+2 || n > mostRanges) {
		(*r)[n-1][1] = last
		return
	}
	*r = append(*r, [2]int{first, last})
}

func (r lineRanges) String() string {
	if len(r) == 1 && r[0][0] == r[0][1] {
		return fmt.Sprint("line ", r[0][0])
	}
	var spans []string
	for _, span := range r[:min(len(r), mostRanges)] {
		spans = append(spans, strings.TrimSuffix(fmt.Sprintf("%d-%d", span[0], span[1]), fmt.Sprint("-", span[0])))
	}
	if len(r) > mostRanges {
		spans = append(spans, "and more")
	}
	return "lines " + strings.Join(spans, ", ")
}
