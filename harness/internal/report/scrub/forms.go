package scrub

import (
	"regexp"
	"slices"
	"strings"
)

func hasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// A span is the place of a secret in a text, and what kind of secret it is.
type span struct {
	start, end int
	what       string
}

func (at span) in(text string) string { return text[at.start:at.end] }

// A form is a pattern whose first group that matches is the secret. It is tried only on text that has one of its hints, in any case.
type form struct {
	what    string
	hints   []string
	pattern *regexp.Regexp
	// unless matches what only looks the same.
	unless *regexp.Regexp
}

// In a pattern, GAP parts two arguments of a command, in a line or in a list, and ARGUMENT is a secret one.
var patternWords = strings.NewReplacer(
	"GAP", `["']?,?[ \t,]+`,
	"ARGUMENT", `(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\s"';|&,\]\\-][^\s"';\]\\]*?)(?:, |[\s"';\]\\]|$))`,
)

func newForm(what, hints, pattern string) form {
	return form{what: what, hints: strings.Fields(hints), pattern: regexp.MustCompile(patternWords.Replace(pattern))}
}

func (f form) except(pattern string) form {
	f.unless = regexp.MustCompile(pattern)
	return f
}

var (
	privateKey = newForm("a private key", "", `(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|.*))`)

	// Gitleaks knows vendors' tokens when they are whole. These forms are for those that a log has cut, and for what has no fixed shape.
	lineForms = []form{
		newForm("a PEM block in base64", "ls0tls1crudjti", `(LS0tLS1CRUdJTi[A-Za-z0-9+/]{20,}={0,2})`),
		newForm("a JSON web token", "eyj", `(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
		newForm("an AWS key", "akia asia", `\b((?:AKIA|ASIA)[A-Z0-9]{16})`),
		newForm("a vendor's token", "ghp_ gho_ ghu_ ghs_ ghr_ _pat_ glpat- hf_ xox aiza ya29. sk- nvapi-",
			`\b(gh[pousr]_\w{20,}|(?:github|dckr)_pat_[\w-]{20,}|glpat-[\w-]{16,}|hf_[A-Za-z0-9]{20,}|xox[a-z]-[\w-]{10,}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|sk-[\w-]{20,}|nvapi-[\w-]{20,})`),
		newForm("an authorization header", "bearer authorization", `(?i)\b(?:Bearer|Authorization\\?"?: *\\?"?(?:Basic|Token|ApiKey)) +([\w.~+/=-]{8,})`),
		newForm("a cookie", "cookie:", `(?i)\bcookie: *([\w-]+=[^"'\n]+)`),
		newForm("a registry's login", `"auth`, `"auth\\?": *\\?"([\w+/=]{8,})`),
		newForm("a URL's password", "://", `[a-z]*://[^\s/:@"']*:([^\s"']+)@(?:sha256)?`).except(`^https?://[^:]*:\d{1,5}/|@sha256$`),
		newForm("a URL's token", "://", `\bhttps?://([\w-]{16,})@`),
		newForm("a Slack webhook", "hooks.slack.com", `hooks\.slack\.com/services/([\w/]+)`),
		newForm("a URL's signature", "sig", `(?i)[?&](?:sig|signature|x-amz-signature|x-goog-signature)=([^\s&"']+)`),
		newForm("a .netrc password", "password", `(?:\b(?:machine|login) +\S+ +|\bdefault +|^(?:\S+Z)?\s*)password[ \t]+([^\s"'\\=:]+)(?:\s*$|["'\\]| +(?:login|account|machine)\b| *>)`),
		newForm("a .pgpass password", ":", `:(?:\d{4,5}|\*):[\w*.-]+:[\w*.@-]+:([^\s"']+)`).except(`^(?::[0-9a-fA-F]{1,4})+\W*$|^:\d+:\d+:`),
	}

	commandForms = []form{
		newForm("curl's password", "curl", `\bcurl\b.*?(?:-u|--user)(?:=|GAP)["']?[^\s:]+:([^\s"']+)`),
		newForm("a login's password", "login", `\b(?:docker|podman|nerdctl|buildah|skopeo|crane|oras|helm|az|oc)\b[^;|&]*?\blogin\b[^;|&]*?[\s"']-p(?:=|GAP)?ARGUMENT`),
		newForm("a login's password", "--password-stdin", `\b(?:echo|printf)(?: -n| '%s')? +ARGUMENT[^;]*--password-stdin`),
		newForm("MySQL's password", "mysql mariadb", `\b(?:mysql|mariadb)[\w-]*(?:["']?[ ,][^;|&]*?)?[\s"']-p(?:GAP)?ARGUMENT`),
		newForm("sshpass's password", "sshpass", `\bsshpassGAP["']?-p(?:GAP)?ARGUMENT`),
		newForm("Redis's password", "redis-cli", `\bredis-cli\b[^;|&]*?[\s"']-aGAPARGUMENT`),
		newForm("a W&B key", "wandb", `\bwandbGAP["']?login(?:GAP["']?(?:--hostGAP\S+|--\S+))*GAPARGUMENT`),
		newForm("an AWS credential", "configure", `\bconfigureGAP["']?set(?:GAP["']?--profileGAP\S+)?GAP["']?[\w.-]*(?:key|key_id|token)GAPARGUMENT`),
	}

	colourCode = regexp.MustCompile(`(?:\x1b|\\x1b|\\u001b|\\033|\\e)\[[0-9;]*m`)
)

func (f form) find(text string) (spans []span) {
	for _, at := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
		if f.unless != nil && f.unless.MatchString(text[at[0]:at[1]]) {
			continue
		}
		group := 2 + slices.IndexFunc(at[2:], func(offset int) bool { return offset >= 0 })
		found := span{at[group], at[group+1], f.what}
		if !isReference(found.in(text)) {
			spans = append(spans, found)
		}
	}
	return spans
}

// cut replaces spans, which are in order.
func (s *Scrubber) cut(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var clean strings.Builder
	done := 0
	for _, at := range spans {
		if at.start < done {
			continue
		}
		secret := at.in(text)
		s.noteRemoval(secret, at.what)
		if s.learning && looksRandom(secret) {
			s.learnSecret(secret)
		}
		clean.WriteString(text[done:at.start] + Redacted)
		done = at.end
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
	if strings.Contains(text, "</") {
		text = s.cut(text, s.elements(text))
	}
	var clean strings.Builder
	for line := range strings.Lines(text) {
		clean.WriteString(s.replaceInColouredLine(line))
	}
	return clean.String()
}

// replaceInColouredLine takes the colours out of a line that has a secret, since they can part a label from its value.
func (s *Scrubber) replaceInColouredLine(line string) string {
	if !strings.ContainsAny(line, "\x1b\\") {
		return s.replaceInLine(line)
	}
	plain := colourCode.ReplaceAllString(line, "")
	clean := s.replaceInLine(plain)
	if clean == plain {
		return line
	}
	return clean
}

func (s *Scrubber) replaceInLine(line string) string {
	lower := strings.ToLower(line)
	for _, forms := range [][]form{lineForms, commandForms} {
		for _, f := range forms {
			if hasAny(lower, f.hints...) {
				line = s.cut(line, f.find(line))
			}
		}
	}
	if hasAny(lower, labelHints...) {
		line = s.cut(line, s.labelled(line))
	}
	for _, r := range gitleaksRules().candidates(lower) {
		line = s.cut(line, r.find(line))
	}
	return line
}
