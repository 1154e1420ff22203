package scrub

import (
	"regexp"
	"slices"
	"strings"
)

const (
	quotedText  = `"(?:[^"\\]|\\.)*"`
	secretsData = "a Secret's data"
)

var (
	secretKind = regexp.MustCompile(`\bkind"?: *["']?Secret\b`)
	flowData   = regexp.MustCompile(`(?:^|[^:\w])(?:data|stringData)"?:\s*\{((?:` + quotedText + `|[^"}])*)`)
	flowValue  = regexp.MustCompile(`:\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"][^,\n]*))`)
	blockData  = regexp.MustCompile(`(?:^|\s)(data|stringData): *\n`)
	blockValue = regexp.MustCompile(`^ *(?:[\w.-]+:(?: +[|>][+-]?\n| +|\n))?`)
)

// secretData finds the values of Secrets that a log, a script or an annotation quotes.
func secretData(text string) (spans []span) {
	if !secretKind.MatchString(text) {
		return nil
	}
	for _, data := range flowData.FindAllStringSubmatchIndex(text, -1) {
		for _, at := range flowValue.FindAllStringSubmatchIndex(text[data[2]:data[3]], -1) {
			spans = append(spans, span{data[2] + max(at[2], at[4]), data[2] + max(at[3], at[5]), secretsData})
		}
	}
	for _, data := range blockData.FindAllStringSubmatchIndex(text, -1) {
		// By its column, so that a time before each line does no harm.
		column := data[2] - strings.LastIndexByte(text[:data[2]], '\n') - 1
		offset := data[1]
		for line := range strings.Lines(text[data[1]:]) {
			if line != "\n" {
				if len(line) <= column || line[column] != ' ' || column > 0 && line[column-1] != ' ' {
					break
				}
				start := offset + column + len(blockValue.FindString(line[column:]))
				spans = append(spans, span{start, offset + len(strings.TrimSuffix(line, "\n")), secretsData})
			}
			offset += len(line)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return slices.DeleteFunc(spans, func(at span) bool { return at.start >= at.end || isReference(at.in(text)) })
}
