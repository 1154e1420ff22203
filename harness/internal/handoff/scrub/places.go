package scrub

import (
	"encoding/base64"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

var (
	placeholder     = regexp.MustCompile(`\$\((?:params|with)\.([\w-]+)(?:\|([^)]*))?\)`)
	encodedRedacted = base64.StdEncoding.EncodeToString([]byte(Redacted))
)

func valueAt(node *yaml.Node, path ...string) string {
	if _, value := yamlfile.Entry(node, path...); value != nil {
		return value.Value
	}
	return ""
}

func isText(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value != "" && !yamlfile.IsNull(node)
}

func isWord(key string) bool {
	return !strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsLetter(r) })
}

// rewriteTree first removes what its place declares a secret, and then cleans every value as text.
func (s *Scrubber) rewriteTree(root *yaml.Node) {
	for node := range yamlfile.All(root) {
		if node.Kind == yaml.MappingNode {
			s.hideSecretData(node)
			s.hideLabelled(node)
		}
		for i := 1; node.Kind == yaml.SequenceNode && i < len(node.Content); i++ {
			if flag, value := node.Content[i-1].Value, node.Content[i]; strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && !strings.HasPrefix(value.Value, "-") {
				s.hideIfSecret(flag, value)
			}
		}
	}
	for node := range yamlfile.All(root) {
		for i, child := range node.Content {
			// The formats depend on the keys that are plain words.
			if !isText(child) || node.Kind == yaml.MappingNode && i%2 == 0 && isWord(child.Value) {
				continue
			}
			if clean := s.text(child.Value); clean != child.Value {
				child.Value, child.Tag = clean, "!!str"
			}
		}
	}
	if isText(root) {
		root.Value = s.text(root.Value)
	}
}

func (s *Scrubber) hideSecretData(object *yaml.Node) {
	if strings.HasPrefix(strings.ToLower(valueAt(object, "object")), "secret") {
		_, object = yamlfile.Entry(object, "merge") // a patch step
	} else if valueAt(object, "kind") != "Secret" {
		return
	}
	for field, standIn := range map[string]string{"data": encodedRedacted, "stringData": Redacted} {
		if _, data := yamlfile.Entry(object, field); data != nil {
			for _, value := range yamlfile.Pairs(data) {
				s.hide(value, standIn)
			}
		}
	}
}

func (s *Scrubber) hideLabelled(mapping *yaml.Node) {
	for key, value := range yamlfile.Pairs(mapping) {
		switch key.Value {
		case "value":
			s.hideIfSecret(valueAt(mapping, "name"), value)
		case "params", "with":
			for name, given := range yamlfile.Pairs(value) {
				if s.secretKeys[name.Value] {
					s.hide(given, Redacted)
				}
			}
		default:
			s.hideIfSecret(key.Value, value)
		}
	}
}

func (s *Scrubber) hideIfSecret(name string, value *yaml.Node) {
	if !isText(value) || value.Value == encodedRedacted || !isSecretName(name) {
		return
	}
	use := placeholder.FindStringSubmatch(value.Value)
	if use != nil && !s.nameKeys[use[1]] || use == nil && s.couldBeSecret(value.Value) {
		s.hide(value, Redacted)
	}
}

// hide keeps a value's placeholders, since the scenario would not load without them. Their values go where they are given.
func (s *Scrubber) hide(value *yaml.Node, standIn string) {
	if !isText(value) {
		return
	}
	secrets := placeholder.Split(value.Value, -1)
	kept := ""
	for _, use := range placeholder.FindAllStringSubmatch(value.Value, -1) {
		if !s.nameKeys[use[1]] {
			s.secretKeys[use[1]] = true
		}
		kept += use[0]
		if use[2] != "" {
			secrets = append(secrets, use[2])
			kept = strings.TrimSuffix(kept, use[2]+")") + Redacted + ")"
		}
	}
	for _, secret := range secrets {
		if s.learning && (kept == "" || looksRandom(secret)) {
			s.learnSecret(secret)
		}
	}
	value.Value, value.Tag, value.Style = kept, "!!str", 0
	if kept == "" {
		value.Value = standIn
	}
}
