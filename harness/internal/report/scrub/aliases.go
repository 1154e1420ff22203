package scrub

import (
	"fmt"
	"net/netip"
	"os"
	"os/user"
	"regexp"
	"strings"
	"unicode"
)

const shortestName = 3

var (
	address = regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}\b|(?i:\b[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}\b)`)
	host    = regexp.MustCompile(`(?:[\w.+-]+@)?\b(?:[a-zA-Z0-9][a-zA-Z0-9-]*\.)+(?:com|net|org|edu|gov|mil|io|ai|dev|app|cloud|tech|co|internal|intra|intranet|corp|lan|local|example|test|eu|us|uk|de|fr|ch|nl|se|no|fi|dk|it|es|cz|at|be|ca|au|nz|jp|kr|cn|tw|sg|br|il|ru)\b`)
	// What every lab has.
	publicHost = regexp.MustCompile(`(?:^|\.)(?:k8s\.io|x-k8s\.io|kubernetes\.io|nvidia\.com|cloud\.google\.com|googleapis\.com|gke\.io|docker\.io|nvcr\.io|gcr\.io|ghcr\.io|quay\.io|cluster\.local|containerd\.io|github\.com|golang\.org|debian\.org|example\.com)$|^io\.`)
	// In CEL and placeholders, `p.labels.app` and `params.dev` are fields.
	field    = regexp.MustCompile(`^(?:params|with|remembered)\.\w+$|\.(?:labels|annotations|details|data|nodeSelector)\.\w+$`)
	homeDir  = regexp.MustCompile(`(/(?:home|Users)/)([\w.-]+)`)
	word     = regexp.MustCompile(`[A-Za-z0-9]+`)
	twoWords = regexp.MustCompile(`[a-z]\d*[-_.]\d*[a-z]`)
	// The key of a label, an annotation or a resource that Kubernetes, Kueue or a vendor defines.
	publicKey = regexp.MustCompile(`\b(?:k8s\.io|kubernetes\.io|nvidia\.com|cloud\.google\.com|gke\.io)/[\w.-]+`)
	// A compound is words that are joined as in a name.
	compound = regexp.MustCompile(`[A-Za-z0-9]+(?:[-_.][A-Za-z0-9]+)*`)
)

// aliases gives each private name, host and address one stand-in, the same in every file. Names
// are replaced word by word, so that a pattern such as `acme-*` still matches what it did.
type aliases struct {
	// private has words, and whole names that are made of public words. All are in lower case.
	public, private map[string]bool
	given           map[string]string
	counts          map[string]int
}

func newAliases() *aliases {
	a := &aliases{public: map[string]bool{}, private: map[string]bool{}, given: map[string]string{}, counts: map[string]int{}}
	a.keep(vocabulary())
	machine, _ := os.Hostname()
	a.learn(machine)
	if me, err := user.Current(); err == nil {
		a.learn(me.Username)
	}
	return a
}

func (a *aliases) keep(text string) {
	for _, w := range word.FindAllString(strings.ToLower(text), -1) {
		a.public[w] = true
	}
}

func (a *aliases) learn(names string) {
	for _, name := range compound.FindAllString(strings.ToLower(names), -1) {
		if host.FindString(name) == name {
			if labels := strings.Split(name, "."); !publicHost.MatchString(name) {
				a.learn(labels[len(labels)-2]) // the owner
			}
			continue
		}
		telling := false
		for _, w := range word.FindAllString(name, -1) {
			w = strings.TrimRightFunc(w, unicode.IsDigit)
			if len(w) >= shortestName && !a.public[w] {
				a.private[w] = true
				telling = true
			}
		}
		if !telling && twoWords.MatchString(name) && !strings.Contains(vocabulary(), name) {
			a.private[name] = true
		}
	}
}

func (a *aliases) alias(original, form string) string {
	if a.given[original] == "" {
		a.counts[form]++
		a.given[original] = fmt.Sprintf(form, a.counts[form])
	}
	return a.given[original]
}

func (a *aliases) replaceHost(match string) string {
	lower := strings.ToLower(match)
	switch {
	case strings.Contains(match, "@"):
		return a.alias(lower, "user-%d@example.com")
	case publicHost.MatchString(lower) || field.MatchString(match):
		return match
	}
	return a.alias(lower, "host-%d.example")
}

func (a *aliases) replaceAddress(match string) string {
	ip, err := netip.ParseAddr(match)
	switch {
	case err != nil || !ip.IsGlobalUnicast() || strings.HasPrefix(match, "255."):
		return match
	case ip.Is6():
		return a.alias(ip.String(), "2001:db8::%x")
	case a.given[match] == "":
		a.counts["v4"]++
		a.given[match] = fmt.Sprintf("198.18.%d.%d", a.counts["v4"]/256, a.counts["v4"]%256)
	}
	return a.given[match]
}

// nameFor fits wherever the name did: in an object's name, a variable's, and before a host's number.
func (a *aliases) nameFor(name string) string {
	alias := a.alias(strings.ToLower(name), "anon%dx")
	if name == strings.ToUpper(name) {
		return strings.ToUpper(alias)
	}
	return alias
}

func (a *aliases) replaceWords(text string) string {
	const mostWords = 12
	var replaced strings.Builder
	words := word.FindAllStringIndex(text, -1)
	done := 0
	for i, first := range words {
		for last := min(len(words), i+mostWords) - 1; last >= i && first[0] >= done; last-- {
			name := text[first[0]:words[last][1]]
			if last == i {
				name = strings.TrimRightFunc(name, unicode.IsDigit)
			}
			if lower := strings.ToLower(name); a.private[lower] && !a.public[lower] {
				replaced.WriteString(text[done:first[0]] + a.nameFor(name))
				done = first[0] + len(name)
			}
		}
	}
	return replaced.String() + text[done:]
}

func (a *aliases) replace(text string) string {
	text = address.ReplaceAllStringFunc(host.ReplaceAllStringFunc(text, a.replaceHost), a.replaceAddress)
	text = homeDir.ReplaceAllStringFunc(text, func(match string) string {
		parts := homeDir.FindStringSubmatch(match)
		if a.public[parts[2]] {
			return match
		}
		return parts[1] + a.nameFor(parts[2])
	})
	var replaced strings.Builder
	done := 0
	for _, key := range publicKey.FindAllStringIndex(text, -1) {
		replaced.WriteString(compound.ReplaceAllStringFunc(text[done:key[0]], a.replaceWords))
		replaced.WriteString(text[key[0]:key[1]])
		done = key[1]
	}
	return replaced.String() + compound.ReplaceAllStringFunc(text[done:], a.replaceWords)
}
