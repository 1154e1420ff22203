package scrub

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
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
			s.hideArguments(commandLine(node))
		}
		if node.Kind == yaml.SequenceNode {
			s.hideArguments(node.Content)
		}
	}
	for node := range yamlfile.All(root) {
		for i, child := range node.Content {
			// The formats depend on the keys that are plain words.
			if !isText(child) || node.Kind == yaml.MappingNode && i%2 == 0 && isWord(child.Value) {
				continue
			}
			if clean := s.text(child.Value); clean != child.Value {
				child.Value = clean
				child.Tag = "!!str"
			}
		}
	}
	if isText(root) {
		root.Value = s.text(root.Value)
	}
}

// commandLine joins a container's command and args.
func commandLine(container *yaml.Node) []*yaml.Node {
	_, command := yamlfile.Entry(container, "command")
	_, args := yamlfile.Entry(container, "args")
	if command == nil || args == nil {
		return nil
	}
	return slices.Concat(command.Content, args.Content)
}

// hideArguments finds the items of a list that the items before them declare a secret.
func (s *Scrubber) hideArguments(items []*yaml.Node) {
	if len(items) < 2 || !isText(items[0]) {
		return
	}
	line := items[0].Value
	for i, item := range items[1:] {
		flag := items[i].Value
		if strings.HasPrefix(flag, "--") && !strings.Contains(flag, "=") && !strings.HasPrefix(item.Value, "-") {
			s.hideIfSecret(flag, item)
		}
		start := len(line) + 1
		line += " " + item.Value
		// An item with spaces is a script, and is cleaned as text.
		if strings.ContainsAny(item.Value, " \n") || placeholder.MatchString(item.Value) {
			continue
		}
		for _, f := range commandForms {
			if !hasAny(line, f.hints...) {
				continue
			}
			for _, at := range f.find(line) {
				if at.start >= start {
					item.Value = s.cut(line[start:], []span{{at.start - start, len(line) - start, at.what}})
					item.Tag = "!!str"
				}
			}
		}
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
				s.hide(value, standIn, secretsData)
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
					s.hide(given, Redacted, name.Value)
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
		s.hide(value, Redacted, name)
	}
}

// hide keeps a value's placeholders, since the scenario would not load without them. Their values go where they are given.
func (s *Scrubber) hide(value *yaml.Node, standIn, what string) {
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
		s.noteRemoval(secret, what)
		if s.learning && (kept == "" || looksRandom(secret)) {
			s.learnSecret(secret)
		}
	}
	value.Value = cmp.Or(kept, standIn)
	value.Tag = "!!str"
	value.Style = 0
}
