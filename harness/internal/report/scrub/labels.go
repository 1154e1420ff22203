package scrub

import (
	"path"
	"regexp"
	"strings"
)

const secretWords = `(?:password|passwd|passphrase|secret|token|credentials?|(?:api|access|private|secret|account|auth|license|encryption|client|signing)[-_.]?key(?:[-_]?(?:data|id))?)`

var (
	labelHints = []string{"pass", "secret", "token", "credential", "key", "pw", "auth", "_pat"}
	secretName = regexp.MustCompile(`(?i:` + secretWords + `|_(?:key|pass|pwd?|auth|pat)|^pwd|^--(?:key|pass|pwd|auth|pat))$|[a-z]Pass$|` +
		`(?:^|_)(?:PASSWORD|PASSWD|SECRET|TOKEN|CREDENTIALS?|API_?KEY)_[A-Z0-9_]+$`)
	// Such a variable says where a secret is, or how it is used.
	aboutASecret = regexp.MustCompile(`_(?:FILE|PATH|DIR|DIRECTORY|NAME|NAMESPACE|URL|ENDPOINT|TTL|SECONDS|TYPE|LIMIT|COUNT|SIZE|LENGTH)$`)
	notASecret   = regexp.MustCompile(`^(?:(?i:true|false|null|nil|none)|<nil>|\.{0,2}/[a-z0-9_./-]*|\$[({].*|` + Redacted + `|)$`)
	// Variables are written in one case, and a password that starts with $ seldom is.
	reference = regexp.MustCompile(`^\$(?:[({].*|\d|(?:[A-Z_][A-Z_]*\d?|[a-z_]{1,12})(?:[/:].*)?)$`)

	label = regexp.MustCompile(`([\w.-]+)\\?["']? *([=:]) *|(?:^|[\s"'\[])(--[\w-]+)\\?["']?(?:,| ) *`)
	// A variable as JSON, YAML and kubelet's log write it.
	variable    = regexp.MustCompile(`\b[nN]ame\\?"?: *\\?["']?(\w+)\\?["']?,?\s*\\?"?[vV]alue\\?"?: *`)
	xmlElement  = regexp.MustCompile(`<([\w.:-]+)(?: [^<>]*)?>\s*([^<\s][^<]*?)\s*</`)
	quotedValue = regexp.MustCompile(`^(?:\\"(.*?)\\"|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)')`)
	bareValue   = regexp.MustCompile(`^\\?["']?([^\s"';\\=&*|>{[` + "`" + `,-][^\s"';\\]*)`)
	nextLabel   = regexp.MustCompile(`[,&][\w.-]+[=:]`)
)

func isSecretName(name string) bool {
	return hasAny(strings.ToLower(name), labelHints...) && secretName.MatchString(name) && !aboutASecret.MatchString(name)
}

// isReference tells whether a shell would take the value from elsewhere.
func isReference(value string) bool { return reference.MatchString(value) }

// couldBeSecret passes over a path, a substitution, and the name of a Secret.
func (s *Scrubber) couldBeSecret(value string) bool {
	return !notASecret.MatchString(value) && !s.named[path.Base(value)]
}

// looksRandom tells whether a value is unlikely to turn up as a word of another meaning.
func looksRandom(value string) bool {
	return len(value) >= 16 || strings.ContainsAny(value, "0123456789") && strings.Trim(value, "0123456789.:") != ""
}

// valueAfter finds the value that starts at an offset.
func valueAfter(text string, start int, name string) (value span, quoted bool) {
	if at := quotedValue.FindStringSubmatchIndex(text[start:]); at != nil {
		return span{start + max(at[2], at[4], at[6]), start + max(at[3], at[5], at[7]), name}, true
	}
	at := bareValue.FindStringSubmatchIndex(text[start:])
	if at == nil {
		return span{start, start, name}, false
	}
	bare := strings.TrimRight(nextLabel.Split(text[start+at[2]:start+at[3]], 2)[0], ",}]")
	if !strings.Contains(bare, "(") {
		bare = strings.TrimRight(bare, ")")
	}
	return span{start + at[2], start + at[2] + len(bare), name}, false
}

// labelled finds NAME=VALUE, NAME: VALUE and --NAME VALUE in one line.
func (s *Scrubber) labelled(line string) (spans []span) {
	for _, at := range label.FindAllStringSubmatchIndex(line, -1) {
		name := line[max(at[2], at[6]):max(at[3], at[7])]
		if !isSecretName(name) {
			continue
		}
		found, quoted := valueAfter(line, at[1], name)
		value := found.in(line)
		afterColon := at[4] >= 0 && line[at[4]] == ':'
		if !quoted && afterColon && isProse(line[:at[0]], name, value, line[found.end:]) {
			continue
		}
		singleQuoted := quoted && line[found.start-1] == '\''
		if s.couldBeSecret(value) && (singleQuoted || !isReference(value)) {
			spans = append(spans, found)
		}
	}
	return spans
}

// isProse knows errors such as "no token: unauthorized" and "secret: not found".
func isProse(before, name, value, after string) bool {
	if !plainWords.MatchString(strings.ToLower(strings.TrimSuffix(value, ":"))) || looksRandom(value) {
		return false
	}
	inASentence := strings.Contains(strings.TrimSpace(before), " ") && !strings.Contains(strings.ToLower(name), "pass")
	return inASentence || strings.TrimSpace(after) != ""
}

// variables finds those of containers, in which only $(NAME) refers to another.
func (s *Scrubber) variables(text string) (spans []span) {
	for _, at := range variable.FindAllStringSubmatchIndex(text, -1) {
		name := text[at[2]:at[3]]
		found, _ := valueAfter(text, at[1], name)
		if isSecretName(name) && s.couldBeSecret(found.in(text)) {
			spans = append(spans, found)
		}
	}
	return spans
}

// elements finds <password>VALUE</password> and the like.
func (s *Scrubber) elements(text string) (spans []span) {
	for _, at := range xmlElement.FindAllStringSubmatchIndex(text, -1) {
		found := span{at[4], at[5], text[at[2]:at[3]]}
		if isSecretName(found.what) && s.couldBeSecret(found.in(text)) {
			spans = append(spans, found)
		}
	}
	return spans
}
