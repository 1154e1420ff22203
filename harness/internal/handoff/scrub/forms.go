package scrub

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	secretWords = `(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|private|secret|account|auth|license|encryption|client|signing)[-_.]?key(?:[-_]?(?:data|id))?)`
	quotedText  = `"(?:[^"\\]|\\.)*"`
)

var (
	secretName = regexp.MustCompile(`(?i:` + secretWords + `|_(?:key|pass|pwd))$|[a-z]Pass$|(?:^|_)(?:PASSWORD|PASSWD|SECRET|TOKEN|CREDENTIALS?|API_?KEY)_[A-Z0-9_]+$`)
	// Such a variable says where a secret is, or how it is used.
	aboutASecret = regexp.MustCompile(`_(?:FILE|PATH|DIR|DIRECTORY|NAME|NAMESPACE|URL|ENDPOINT|TTL|SECONDS|TYPE|LIMIT|COUNT|SIZE|LENGTH)$`)
	notASecret   = regexp.MustCompile(`^(?:(?i:true|false|null|nil|none)|<nil>|\.{0,2}/[a-z0-9_./-]*|\$[({A-Za-z_].*|` + Redacted + `|)$`)
)

func isSecretName(name string) bool {
	return hasAny(strings.ToLower(name), labelHints...) && secretName.MatchString(name) && !aboutASecret.MatchString(name)
}

// couldBeSecret passes over a path, a variable, and the name of a Secret.
func (s *Scrubber) couldBeSecret(value string) bool {
	return !notASecret.MatchString(value) && !s.named[path.Base(value)]
}

// looksRandom tells whether a value is unlikely to turn up as a word of another meaning.
func looksRandom(value string) bool {
	return len(value) >= 16 || strings.ContainsAny(value, "0123456789") && strings.Trim(value, "0123456789.:") != ""
}

func hasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// A span is the start and the end of a secret in a text.
type span [2]int

// A form is a pattern whose first group is the secret. It is tried only on text that has one of its hints, in any case.
type form struct {
	hints   []string
	pattern *regexp.Regexp
}

func newForm(hints, pattern string) form {
	return form{strings.Fields(hints), regexp.MustCompile(pattern)}
}

var (
	privateKey = newForm("", `(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|.*))`)
	lineForms  = []form{
		newForm("ls0tls1crudjti", `(LS0tLS1CRUdJTi[A-Za-z0-9+/]{20,}={0,2})`), // PEM, in base64
		newForm("eyj", `(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
		newForm("akia asia", `\b((?:AKIA|ASIA)[A-Z0-9]{16})`),
		newForm("ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- hf_ xox aiza ya29. sk- nvapi-",
			`\b(gh[pousr]_\w{20,}|(?:github|dckr)_pat_[\w-]{20,}|glpat-[\w-]{16,}|hf_[A-Za-z0-9]{20,}|xox[a-z]-[\w-]{10,}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|sk-[\w-]{20,}|nvapi-[\w-]{20,})`),
		newForm("bearer authorization", `(?i)\b(?:Bearer|Authorization\\?"?: *\\?"?(?:Basic|Token|ApiKey)) +([\w.~+/=-]{8,})`),
		newForm("cookie:", `(?i)\bcookie: *([\w-]+=[^"'\n]+)`),
		newForm(`"auth`, `"auth\\?": *\\?"([\w+/=]{8,})`), // a registry's, in Docker's config.json
		newForm("://", `://[^\s/:@"']*:([^\s/"']+)@`),
		newForm("://", `\bhttps?://([\w-]{16,})@`),
		newForm("hooks.slack.com", `hooks\.slack\.com/services/([\w/]+)`),
		newForm("sig", `(?i)[?&](?:sig|signature|x-amz-signature|x-goog-signature)=([^\s&"']+)`),
		newForm("curl", `\bcurl .*?(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)`),
	}

	labelHints = []string{"pass", "secret", "token", "credential", "key", "pwd"}
	label      = regexp.MustCompile(`([\w.-]+)\\?["']? *([=:]) *|(?:^|[\s"'\[])(--[\w-]+)\\?["']?(?:,| ) *`)
	// A variable as JSON, YAML and kubelet's log write it.
	variable    = regexp.MustCompile(`\b[nN]ame\\?"?: *\\?["']?(\w+)\\?["']?,?\s*\\?"?[vV]alue\\?"?: *`)
	quotedValue = regexp.MustCompile(`^(?:\\"(.*?)\\"|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)')`)
	bareValue   = regexp.MustCompile(`^\\?["']?([^\s"';\\=&*|>{[` + "`" + `,-][^\s"';\\]*)`)
	nextLabel   = regexp.MustCompile(`[,&][\w.-]+[=:]`)
)

func (f form) find(text string) (spans []span) {
	for _, at := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
		if text[at[2]] != '$' {
			spans = append(spans, span{at[2], at[3]})
		}
	}
	return spans
}

// valueAfter finds the value that starts at an offset.
func valueAfter(text string, start int) (value span, quoted bool) {
	if at := quotedValue.FindStringSubmatchIndex(text[start:]); at != nil {
		return span{start + max(at[2], at[4], at[6]), start + max(at[3], at[5], at[7])}, true
	}
	at := bareValue.FindStringSubmatchIndex(text[start:])
	if at == nil {
		return span{start, start}, false
	}
	bare := strings.TrimRight(nextLabel.Split(text[start+at[2]:start+at[3]], 2)[0], ",}]")
	if !strings.Contains(bare, "(") {
		bare = strings.TrimRight(bare, ")")
	}
	return span{start + at[2], start + at[2] + len(bare)}, false
}

// labelled finds NAME=VALUE, NAME: VALUE and --NAME VALUE in one line.
func (s *Scrubber) labelled(line string) (spans []span) {
	for _, at := range label.FindAllStringSubmatchIndex(line, -1) {
		name := line[max(at[2], at[6]):max(at[3], at[7])]
		if !isSecretName(name) {
			continue
		}
		found, quoted := valueAfter(line, at[1])
		value := line[found[0]:found[1]]
		// Errors read "no token: unauthorized", and "secret: not found".
		prose := !quoted && at[4] >= 0 && line[at[4]] == ':' && plainWords.MatchString(strings.ToLower(strings.TrimSuffix(value, ":"))) && !looksRandom(value) &&
			(strings.TrimSpace(line[found[1]:]) != "" || strings.Contains(strings.TrimSpace(line[:at[0]]), " ") && !strings.Contains(strings.ToLower(name), "pass"))
		if !prose && s.couldBeSecret(value) {
			spans = append(spans, found)
		}
	}
	return spans
}

func (s *Scrubber) variables(text string) (spans []span) {
	for _, at := range variable.FindAllStringSubmatchIndex(text, -1) {
		if found, _ := valueAfter(text, at[1]); isSecretName(text[at[2]:at[3]]) && s.couldBeSecret(text[found[0]:found[1]]) {
			spans = append(spans, found)
		}
	}
	return spans
}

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
			spans = append(spans, span{data[2] + max(at[2], at[4]), data[2] + max(at[3], at[5])})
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
				spans = append(spans, span{offset + column + len(blockValue.FindString(line[column:])), offset + len(strings.TrimSuffix(line, "\n"))})
			}
			offset += len(line)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a[0] - b[0] })
	return slices.DeleteFunc(spans, func(at span) bool { return at[0] >= at[1] || text[at[0]] == '$' })
}

// cut replaces spans, which are in order.
func (s *Scrubber) cut(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var clean strings.Builder
	done := 0
	for _, at := range spans {
		if at[0] < done {
			continue
		}
		if secret := text[at[0]:at[1]]; s.learning && looksRandom(secret) {
			s.learnSecret(secret)
		}
		clean.WriteString(text[done:at[0]] + Redacted)
		done = at[1]
	}
	return clean.String() + text[done:]
}

// replaceForms removes what has a secret's label or shape.
func (s *Scrubber) replaceForms(text string) string {
	text = s.cut(text, privateKey.find(text))
	if strings.Contains(text, "Secret") {
		documents := strings.SplitAfter(text, "\n---\n")
		for i, document := range documents {
			documents[i] = s.cut(document, secretData(document))
		}
		text = strings.Join(documents, "")
	}
	if strings.Contains(text, "alue") {
		text = s.cut(text, s.variables(text))
	}
	var clean strings.Builder
	for line := range strings.Lines(text) {
		lower := strings.ToLower(line)
		for _, f := range lineForms {
			if hasAny(lower, f.hints...) {
				line = s.cut(line, f.find(line))
			}
		}
		if hasAny(lower, labelHints...) {
			line = s.cut(line, s.labelled(line))
		}
		clean.WriteString(line)
	}
	return clean.String()
}
