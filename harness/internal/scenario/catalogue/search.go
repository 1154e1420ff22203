package catalogue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/wedge/wedge/reports"
)

// What each kind of match adds to a scenario's score. Each outweighs all those below it.
const (
	scoreWords       = 1
	scoreFinding     = 2
	scoreMessage     = 4
	scoreBestFinding = 8
)

// shortestQuote is how many words in a row make a quotation, and not a coincidence.
const shortestQuote = 4

// Search returns the scenarios that fit a text, the best first. The findings are what the detectors make of that text.
func Search(entries []Entry, text string, findings []reports.Finding) []Entry {
	query := wordsOf(text)
	if len(query) == 0 {
		return nil
	}
	proofs := ProofsOf(entries)
	scores := map[string]int{}
	var found []Entry
	for _, entry := range entries {
		score, reason := entry.match(query, findings, proofs)
		if score > 0 {
			scores[entry.Name] = score
			entry.Match = reason
			found = append(found, entry)
		}
	}
	if len(found) == 0 {
		return quoting(entries, query)
	}
	slices.SortStableFunc(found, func(a, b Entry) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return found
}

func (e Entry) match(query words, findings []reports.Finding, proofs Proofs) (score int, reason string) {
	var reasons []string
	if points, f := e.matchFindings(findings, proofs); points > 0 {
		score += points
		reasons = append(reasons, fmt.Sprintf("it gives the finding %s / %s", f.ID, f.Cause))
	}
	for _, message := range e.Messages {
		hasPart := func(part string) bool { return query.quotes(wordsOf(part)) }
		if everyPart(message, hasPart) || wordsOf(message).quotes(query) {
			score += scoreMessage
			reasons = append(reasons, fmt.Sprintf("it shows %q", message))
			break
		}
	}
	if e.description().hasAll(query) {
		score += scoreWords
		reasons = append(reasons, "its description has these words")
	}
	return score, strings.Join(reasons, "; ")
}

func (e Entry) matchFindings(findings []reports.Finding, proofs Proofs) (score int, matched reports.Finding) {
	for _, f := range findings {
		best, _ := proofs.Best(f)
		if best.Scenario == e.Name {
			return scoreBestFinding, f
		}
		if slices.ContainsFunc(proofs.Of(f.ID, f.Cause), func(p Proof) bool { return p.Scenario == e.Name }) {
			score = scoreFinding
			matched = f
		}
	}
	return score, matched
}

// everyPart tests what a message has between its gaps, which are written as three dots.
func everyPart(message string, isThere func(part string) bool) bool {
	parts := slices.DeleteFunc(strings.Split(message, "..."), func(part string) bool { return strings.TrimSpace(part) == "" })
	return len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !isThere(strings.TrimSpace(part)) })
}

// quoting is the last resort, for a text that has only a part of a message or a story.
func quoting(entries []Entry, query words) []Entry {
	var found []Entry
	for _, entry := range entries {
		description := entry.description()
		for start := 0; start+shortestQuote <= len(description); start++ {
			quote := description[start : start+shortestQuote]
			if query.quotes(quote) {
				entry.Match = fmt.Sprintf("its description has %q", strings.Join(quote, " "))
				found = append(found, entry)
				break
			}
		}
	}
	return found
}

func (e Entry) description() words {
	texts := slices.Concat([]string{e.Name, e.Summary, e.Document.Spec.Story}, e.Messages, e.Tags, e.Components, e.Sources)
	for _, proof := range ProofsOf([]Entry{e}) {
		texts = append(texts, proof.ID, proof.Cause)
	}
	return wordsOf(strings.Join(texts, " "))
}

// words are a text in lower case and without punctuation, so that quoting and wrapping make no difference.
type words []string

func wordsOf(text string) words {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// quotes tells whether w has these words in a row.
func (w words) quotes(quote words) bool {
	for start := 0; start+len(quote) <= len(w); start++ {
		if slices.Equal(w[start:start+len(quote)], quote) {
			return len(quote) > 0
		}
	}
	return false
}

// hasAll takes the start of a word for the word, so that "preempt" finds "preemption".
func (w words) hasAll(wanted words) bool {
	for _, start := range wanted {
		if !slices.ContainsFunc(w, func(word string) bool { return strings.HasPrefix(word, start) }) {
			return false
		}
	}
	return true
}
