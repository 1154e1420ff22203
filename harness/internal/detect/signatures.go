package detect

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

//go:embed signatures.yaml
var signatureRows []byte

// A textKind is the kind of text that a signature is tried on.
type textKind string

const (
	// logLine also stands for an event's message, and for a line of a command's output.
	logLine         textKind = ""
	schedulerReason textKind = "scheduler"
	killFailure     textKind = "kill"
	nodeCondition   textKind = "node-condition"
	holdReason      textKind = "hold"
)

// harmless is the id of a signature that keeps later rows from matching.
const harmless = "none"

// A signature is a row of signatures.yaml.
type signature struct {
	In    textKind `json:"in"`
	ID    string   `json:"id"`
	Cause string   `json:"cause"`
	// About is what a line of a log tells of: node, pod, mount, queue, slurm-job, condor-job, etcd, slurmctld or log.
	About string `json:"about"`
	// A text matches if it has one of the Phrases, matches any Pattern, and does not match any Unless.
	// The pattern's group node names the node, and its group key tells apart troubles that recover one by one.
	Phrases []string       `json:"phrases"`
	Pattern *regexp.Regexp `json:"pattern"`
	Unless  *regexp.Regexp `json:"unless"`
	// OnlyInKnownLogs is for a pattern that any text could match. It counts only in a file in which something else was recognised.
	OnlyInKnownLogs bool `json:"onlyInKnownLogs"`
	// Recovery takes back the earlier lines of the same id and subject, with the same key or none.
	Recovery bool `json:"recovery"`
	// Confirmed is set if the line alone settles the cause.
	Confirmed bool `json:"confirmed"`
	// In Summary and Next, {name} is a group of the pattern, or one of node, namespace, pod, job and where.
	Summary string `json:"summary"`
	Next    string `json:"next"`
	// Source is the program that writes the text, and Sample is a text that must match.
	Source string `json:"source"`
	Sample string `json:"sample"`
}

var signatures = loadSignatures()

func loadSignatures() (rows []*signature) {
	if err := yaml.UnmarshalStrict(signatureRows, &rows); err != nil {
		panic("signatures.yaml: " + err.Error())
	}
	return rows
}

func (s *signature) matches(text string) bool {
	hasPhrase := slices.ContainsFunc(s.Phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	return hasPhrase && (s.Pattern == nil || s.Pattern.MatchString(text)) && (s.Unless == nil || !s.Unless.MatchString(text))
}

// groups gives what the pattern's named groups matched.
func (s *signature) groups(text string) map[string]string {
	values := map[string]string{}
	if s.Pattern == nil {
		return values
	}
	for i, value := range s.Pattern.FindStringSubmatch(text) {
		if name := s.Pattern.SubexpNames()[i]; name != "" && value != "" {
			values[name] = value
		}
	}
	return values
}

// classify returns the first signature that matches, or nil.
func classify(kind textKind, text string) *signature {
	for _, s := range signatures {
		if s.In == kind && s.matches(text) {
			return s
		}
	}
	return nil
}

// signatureOf returns the first signature of a trouble with this id that a line matches, or nil.
func signatureOf(id, text string) *signature {
	for _, s := range signatures {
		if s.In == logLine && s.ID == id && !s.Recovery && s.matches(text) {
			return s
		}
	}
	return nil
}

var templateName = regexp.MustCompile(`\{\w+\}`)

func fillIn(template string, values map[string]string) string {
	return templateName.ReplaceAllStringFunc(template, func(name string) string { return values[strings.Trim(name, "{}")] })
}

// A Match tells a collector that a detector will want a line.
type Match struct {
	// Topic is the same for lines of which only the latest matters.
	Topic string
	// Harmless lines need not be kept, and of Unexplained ones a few are enough.
	Harmless, Unexplained bool
	// OnlyInKnownLogs is set if the log of any program could have the line.
	OnlyInKnownLogs bool
}

// MatchLine tries the signatures on a line.
func MatchLine(text string) (Match, bool) {
	s := classify(logLine, text)
	if s == nil {
		return Match{}, false
	}
	match := Match{Topic: s.topic(text), Harmless: s.ID == harmless, Unexplained: s.ID == unexplainedID, OnlyInKnownLogs: s.OnlyInKnownLogs}
	if s.About == "condor-job" && classify(holdReason, text) != nil {
		match.Topic += "reason" // a later line without one must not take its place
	}
	return match, true
}

var numberLike = regexp.MustCompile(`\w*\d\w*`)

func (s *signature) topic(text string) string {
	if s.ID == unexplainedID {
		return numberLike.ReplaceAllString(text[:min(len(text), 300)], "")
	}
	return s.ID + " " + s.Cause + " " + s.groups(text)["key"]
}

// SignaturePhrases lists the phrases that are long enough to show where a wrapped line was broken.
func SignaturePhrases() (phrases []string) {
	const shortest = 8
	for _, s := range signatures {
		for _, phrase := range s.Phrases {
			if len(phrase) >= shortest && !s.OnlyInKnownLogs {
				phrases = append(phrases, phrase)
			}
		}
	}
	return phrases
}
