package ingest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wedge/wedge/harness/internal/detect"
	"github.com/wedge/wedge/harness/internal/evidence"
)

// A signedKey has only its latest line kept.
type signedKey struct {
	topic, node, namespace, pod, job string
}

// A signedLine is one that matches a signature of the detectors.
type signedLine struct {
	evidence.Message
	at     place
	serial int
	// command printed it, on the host of its prompt.
	command string
}

// In one file, so many different errors with no known cause say enough.
const mostUnexplained = 200

var (
	// A row of sacct, squeue or condor_q.
	jobRow = regexp.MustCompile(`^\d+[\w.+\[\]%,-]*(?:[\s|](?:.*[\s|])?(?:COMPLETED|CANCELLED|FAILED|RUNNING|PENDING|TIMEOUT|REQUEUED|PREEMPTED|NODE_FAIL|BOOT_FAIL|OUT_OF_ME\w*)\b|` +
		`(?: +\S+){3} +[A-Z]{1,3} +[\d-]+:\d\d| +[\w.@-]+ +\d\d?/\d\d? +\d\d:\d\d )|^0\d\d \(\d+\.\d+\.\d+\) `)
	// The header of sacct, and the lines around condor_q's table.
	aroundJobRows = regexp.MustCompile(`^JobID(?:Raw)?[\s|]|^-- (?:Schedd|Submitter): |^Total for [\w ]+: \d+ jobs|^\d+ jobs; |^JobId=\d`)
	jobInText     = regexp.MustCompile(`(?:\b(?:JobId|JOBID|StepId|jobid|ClusterId)(?: ?= ?| )|\b(?:[Jj]ob|JOB|STEP|[Ss]tep)(?: allocation| ID:?)? |/job_|^0\d\d \(|^-- )(\d+)`)
	leadingNumber = regexp.MustCompile(`^(\d+)`)
	podInCommand  = regexp.MustCompile(`\s(?:exec|describe\s+pods?|get\s+pods?)[\s/]+(?:pods?/)?([a-z0-9][\w.-]*)`)
)

// noteJob remembers the job that a line names, since the lines after it often do not.
func (f *file) noteJob(message string) (isJobTable bool) {
	head := message[:min(len(message), 300)]
	switch {
	case head == "":
	case head[0] >= '0' && head[0] <= '9' && jobRow.MatchString(head):
		f.job = cmp.Or(group(jobInText, head[:min(len(head), 20)]), group(leadingNumber, head))
		return true
	case (anyOf{"ob", "OB", "tep", "STEP", "ClusterId", "-- "}).in(head):
		isJobTable = aroundJobRows.MatchString(head)
		if named := group(jobInText, head); named != "" || isJobTable {
			f.job = named
		}
		return isJobTable
	}
	return false
}

// readSigned keeps a line that a signature knows, and tells whether it shows what the file is.
func (f *file) readSigned(r record, knownLog bool) bool {
	text := r.unprefixed()
	match, ok := detect.MatchLine(text)
	if !ok || match.Harmless {
		return false
	}
	telling := knownLog || !match.OnlyInKnownLogs
	pod := podIn(r.message)
	if pod.name == "" {
		pod = cmp.Or(r.writer, f.subject)
	}
	if pod.kind != "Pod" || pod.name == "" {
		pod = ref{namespace: f.namespace, name: group(podInCommand, valuedFlag.ReplaceAllString(f.command, ""))}
	}
	key := signedKey{match.Topic, r.machine, pod.namespace, pod.name, f.job}
	if match.Unexplained && f.signed[key] == nil {
		f.unexplained++
		if f.unexplained > mostUnexplained {
			return telling
		}
		if !telling {
			f.strayErrors = append(f.strayErrors, key)
		}
	}
	remark := evidence.Remark{Node: r.machine, Source: cmp.Or(r.program, "log"), Text: text}
	f.signed[key] = &signedLine{
		Message: evidence.Message{Remark: remark, Namespace: pod.namespace, Pod: pod.name, Job: f.job},
		at:      r.at,
		serial:  f.next(),
		command: f.commandKey(),
	}
	f.printedSigned[f.commandKey()] = true
	return telling
}

// dropStrayErrors is for a file of no known kind, such as source code, whose errors say nothing of a cluster.
func (f *file) dropStrayErrors() {
	for _, key := range f.strayErrors {
		delete(f.signed, key)
	}
}

// commandKey is the same for a command that is typed again in the same place.
func (f *file) commandKey() string {
	return strings.Join([]string{f.name, f.host, f.command}, "\n")
}

// These show a state, where dmesg and `kubectl logs` show a history.
var showsState = regexp.MustCompile(`(?:^|\s)(?:ls|df|stat|nvidia-smi|condor_q|squeue|sbatch|systemctl|kubectl get)(?:\s|$)`)

// forgetEarlierOutput lets the output of a command take the place of what it printed before, as after a repair.
func (f *file) forgetEarlierOutput() {
	key := f.commandKey()
	if f.printedSigned[key] && showsState.MatchString(f.command) {
		delete(f.printedSigned, key)
		maps.DeleteFunc(f.signed, func(_ signedKey, line *signedLine) bool { return line.command == key })
	}
}

// joinSigned gives a line the namespace and node of its pod, if the files show that pod.
func (j *joiner) joinSigned() {
	for _, line := range slices.SortedFunc(maps.Values(j.signed), func(a, b *signedLine) int { return a.serial - b.serial }) {
		if s := j.pods.find(ref{namespace: line.Namespace, name: line.Pod}); s != nil {
			line.Namespace = s.object.Namespace
			line.Node = cmp.Or(s.object.Spec.NodeName, line.Node)
		}
		// Several hosts often log the very same words.
		j.ofText[line.Text] = line.at
		j.ofText["node/"+line.Node+"\n"+line.Text] = line.at
		j.set.Messages = append(j.set.Messages, line.Message)
	}
}

func isSigned(text string) bool {
	match, ok := detect.MatchLine(text)
	return ok && !match.Harmless && !match.OnlyInKnownLogs
}
