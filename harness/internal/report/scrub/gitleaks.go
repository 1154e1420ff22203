package scrub

import (
	"math"
	"regexp"
	"slices"
	"sync"

	ahocorasick "github.com/BobuSumisu/aho-corasick"
	"github.com/BurntSushi/toml"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// A rule is one of Gitleaks' default rules. Its scanner is not used, since that would add megabytes to every bundle.
type rule struct {
	ID          string
	Regex       string
	Path        string
	SecretGroup int
	Entropy     float64
	Keywords    []string

	pattern func() *regexp.Regexp
}

// These two take the keys of labels, and the names of objects, for secrets. The forms of this package cover their ground.
var unusedRules = []string{"generic-api-key", "kubernetes-secret-yaml"}

type ruleSet struct {
	keywords  *ahocorasick.Trie
	byKeyword map[string][]*rule
}

var gitleaksRules = sync.OnceValue(func() ruleSet {
	var config struct{ Rules []*rule }
	if _, err := toml.Decode(gitleaks.DefaultConfig, &config); err != nil {
		panic(err) // it is compiled in, and tested
	}
	set := ruleSet{byKeyword: map[string][]*rule{}}
	builder := ahocorasick.NewTrieBuilder()
	for _, r := range config.Rules {
		if r.Regex == "" || r.Path != "" || slices.Contains(unusedRules, r.ID) {
			continue
		}
		r.pattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(r.Regex) })
		for _, keyword := range r.Keywords {
			builder.AddString(keyword)
			set.byKeyword[keyword] = append(set.byKeyword[keyword], r)
		}
	}
	set.keywords = builder.Build()
	return set
})

// candidates returns the rules that have a keyword in a line, which is in lower case.
func (set ruleSet) candidates(line string) (rules []*rule) {
	for _, match := range set.keywords.MatchString(line) {
		for _, r := range set.byKeyword[match.MatchString()] {
			if !slices.Contains(rules, r) {
				rules = append(rules, r)
			}
		}
	}
	return rules
}

func (r *rule) find(line string) (spans []span) {
	for _, at := range r.pattern().FindAllStringSubmatchIndex(line, -1) {
		group := r.secretGroup(at)
		found := span{start: at[2*group], end: at[2*group+1], what: r.ID}
		if entropy(found.in(line)) > r.Entropy && !isReference(found.in(line)) {
			spans = append(spans, found)
		}
	}
	return spans
}

// secretGroup is the one that the rule names, else the first that matched anything, else the whole match.
func (r *rule) secretGroup(at []int) int {
	for group := max(1, r.SecretGroup); 2*group < len(at); group++ {
		if at[2*group] < at[2*group+1] {
			return group
		}
	}
	return 0
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) (bits float64) {
	var counts [256]float64
	for _, b := range []byte(text) {
		counts[b]++
	}
	for _, count := range counts {
		if count > 0 {
			share := count / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
