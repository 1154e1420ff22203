package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
	"github.com/wedge/wedge/reports"
)

// A place is where something stands, with its words as they stand there.
type place struct {
	file string
	line int
	text string
}

// An origin is the text of an object. Past a budget only its place is kept.
type origin struct {
	place
	// lines are set for YAML and describe; JSON and table rows are in text.
	lines []paste.Line
}

// places lets detectors quote evidence without knowing that it came from files.
type places struct {
	ofText    map[string]place
	ofSubject map[string][]*origin
	// kept counts the bytes of origins, by kind.
	kept map[string]int
}

const (
	keptPerKind  = 16 << 20
	longestQuote = 1500
)

func (p *places) keep(kind string, o origin) *origin {
	size := len(o.text)
	for _, line := range o.lines {
		size += len(line.Text)
	}
	p.kept[kind] += size
	if p.kept[kind] > keptPerKind {
		o.text, o.lines = "", nil
	}
	return &o
}

func (o *origin) allLines() []paste.Line {
	if o.lines != nil || o.text == "" {
		return o.lines
	}
	var lines []paste.Line
	for i, text := range strings.Split(o.text, "\n") {
		lines = append(lines, paste.Line{Text: text, Number: o.line + i})
	}
	return lines
}

// Where a detector sums up a field in its own words, these find the field's line.
var fieldLines = []struct {
	words string
	line  *regexp.Regexp
}{
	{"deletionTimestamp", regexp.MustCompile(`[dD]eletion ?Timestamp|Terminating`)},
	{"past its grace", regexp.MustCompile(`deletionTimestamp|Terminating`)},
	{"mountPropagation", regexp.MustCompile(`Bidirectional`)},
	{"FUSE daemon", regexp.MustCompile(`fuse|s3fs|goofys|sshfs|bindfs|juicefs|mount-s3|rclone`)},
	{"finalizers", regexp.MustCompile(`\bfinalizers\b`)},
	{"waiting: ", regexp.MustCompile(`BackOff|ErrImage|InvalidImageName|ContainerError|ConfigError`)},
	{"restartCount", regexp.MustCompile(`[rR]estart ?Count|ago\)`)},
	{"OOMKilled", regexp.MustCompile(`OOMKilled`)},
	{"reason: Evicted", regexp.MustCompile(`Evicted`)},
	{"suspend: true", regexp.MustCompile(`[sS]uspend`)},
	{"phase ", regexp.MustCompile(`(?:phase"?|^Status):`)},
	{"Pressure is True", regexp.MustCompile(`Pressure\s+True|KubeletHas(?:Disk|Insufficient)`)},
	{"condition Ready", regexp.MustCompile(`Ready\s+(?:Unknown|False)|NotReady|type"?: "?Ready`)},
	{"reason: ", regexp.MustCompile(`DeletionByTaintManager|NodeLost`)},
	{"nominatedNodeName", regexp.MustCompile(`ominatedNodeName`)},
	{"failedIndexes", regexp.MustCompile(`[fF]ailed ?Indexes`)},
	{"reclaimablePods", regexp.MustCompile(`[rR]eclaimable ?Pods`)},
	{"QuotaReserved", regexp.MustCompile(`Quota reserved in|QuotaReserved`)},
	{"exit code", regexp.MustCompile(`(?:exitCode"?|Exit Code):\s+[1-9]`)},
	{"final failure", regexp.MustCompile(`ReachedMaxRestarts|Failed`)},
	{"restart ", regexp.MustCompile(`\b[rR]estarts"?:|restart-attempt`)},
	{"Reason=", regexp.MustCompile(`Reason=|"reason"`)},
	{"allocatable", regexp.MustCompile(`[aA]llocatable"?:`)},
	{"AdmissionError", regexp.MustCompile(`Allocate failed|UnexpectedAdmissionError`)},
	{"", regexp.MustCompile(`^\s*"?[nN]ame"?:`)},
}

// locate gives a quotation its file and line, and the file's own words where the detector's are a summary.
func (p *places) locate(f reports.Finding, quote *reports.Evidence) {
	at, found := p.ofText[f.Subject+"\n"+quote.Text]
	if !found {
		at, found = p.ofText["node/"+f.Details["node"]+"\n"+quote.Text]
	}
	if !found {
		at, found = p.ofText[quote.Text]
	}
	for _, subject := range []string{quote.Source, f.Subject} {
		if origins := p.ofSubject[subject]; !found && len(origins) > 0 {
			at = search(origins, quote.Text)
			found = true
		}
	}
	quote.File, quote.Line = at.file, at.line
	if at.text != "" {
		quote.Text = at.text
	}
	if len(quote.Text) > longestQuote {
		quote.Text = strings.ToValidUTF8(quote.Text[:longestQuote], "") + "…"
	}
}

func search(origins []*origin, quoted string) place {
	find := func(matches func(string) bool) (place, bool) {
		for _, o := range origins {
			lines := o.allLines()
			if i := slices.IndexFunc(lines, func(l paste.Line) bool { return matches(l.Text) }); i >= 0 {
				return place{o.file, lines[i].Number, strings.TrimSpace(lines[i].Text)}, true
			}
		}
		return place{}, false
	}
	start, _, _ := strings.Cut(quoted[:min(len(quoted), 40)], `"`)
	if at, ok := find(func(line string) bool { return len(start) > 15 && strings.Contains(line, start) }); ok {
		return place{file: at.file, line: at.line}
	}
	for _, field := range fieldLines {
		if !strings.Contains(quoted, field.words) {
			continue
		}
		if at, ok := find(field.line.MatchString); ok {
			// A bare key, a name or a whole minified object says less than the summary.
			if field.words == "" || len(at.text) > 300 || strings.HasPrefix(at.text, "{") || strings.ContainsAny(at.text[len(at.text)-1:], ":[{") {
				at.text = ""
			}
			return at
		}
	}
	at := origins[0].place
	if len(at.text) > 300 || strings.Contains(at.text, "\n") {
		at.text = ""
	}
	return at
}
