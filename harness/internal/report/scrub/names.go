package scrub

import (
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

var (
	schedulerSetting = regexp.MustCompile(`(?i)\b(?:ClusterName|SlurmctldHost|ControlMachine|NodeName|Nodes|PartitionName|AccountingStorageHost|CONDOR_HOST|UID_DOMAIN) *= *([a-z][\w,.-]*)`)
	// The lab gives these their names, even if the scenario calls a container or a volume the same.
	labPlaceholder = regexp.MustCompile(`\$\((?:arm|images)\.(\w+)\)`)
	// A lab pulls these, and could not under another name. One of the engine's own is listed under `images`.
	publicImage = regexp.MustCompile(`^(?:[^/]+$|(?:docker\.io/)?(?:library|nvidia)/|registry\.k8s\.io/|nvcr\.io/nvidia/)`)
)

// survey notes the names that one of the scenario's files gives.
func (s *Scrubber) survey(file File) {
	for _, match := range labPlaceholder.FindAllSubmatch(file.Text, -1) {
		s.keep(string(match[1]))
	}
	for _, match := range schedulerSetting.FindAllSubmatch(file.Text, -1) {
		for name := range strings.SplitSeq(string(match[1]), ",") {
			s.noteName(name)
		}
	}
	roots := documents(file)
	if json.Valid(file.Text) {
		roots = []*yaml.Node{parseJSON(file.Text).root}
	}
	for _, root := range roots {
		for node := range yamlfile.All(root) {
			if node.Kind == yaml.MappingNode {
				s.surveyMapping(node)
			}
		}
	}
}

func (s *Scrubber) surveyMapping(mapping *yaml.Node) {
	for key, value := range yamlfile.Pairs(mapping) {
		if isWord(key.Value) {
			s.keep(key.Value)
		}
		switch key.Value {
		case "name", "namespace", "secretName", "claimName", "serviceAccountName", "nodeName", "hostname", "subdomain", "storageClassName", "priorityClassName":
			if value.Value == strings.ToLower(value.Value) || placeholder.MatchString(value.Value) { // not a variable's
				s.noteName(value.Value)
			}
		case "labels", "matchLabels", "nodeSelector":
			for _, label := range yamlfile.Pairs(value) {
				s.noteName(label.Value)
			}
		case "params", "with":
			for name, given := range yamlfile.Pairs(value) {
				if s.nameKeys[name.Value] {
					s.noteName(given.Value)
				}
			}
		case "image", "images", "kueueImage", "jobsetImage", "devicePluginImage":
			for image := range yamlfile.All(value) {
				_, inALab := yamlfile.Entry(mapping, "workers")
				if key.Value == "image" && inALab == nil && publicImage.MatchString(image.Value) {
					s.named[image.Value] = true
				} else {
					s.noteImage(image.Value)
				}
			}
		case "kind", "apiVersion", "type", "operator", "effect":
			s.keep(strings.Split(value.Value, ".")[0]) // the rest may be a domain
		case "command":
			if len(value.Content) > 0 && !strings.Contains(value.Content[0].Value, "/") {
				s.keep(value.Content[0].Value)
			}
		}
	}
}

func (s *Scrubber) noteImage(image string) {
	parts := strings.Split(strings.Split(image, "@")[0], "/")
	parts[len(parts)-1], _, _ = strings.Cut(parts[len(parts)-1], ":")
	for _, part := range parts {
		s.noteName(strings.Split(part, ":")[0])
	}
}

var anyPlaceholder = regexp.MustCompile(`\$\([^)]*\)`)

func (s *Scrubber) noteName(name string) {
	for _, use := range placeholder.FindAllStringSubmatch(name, -1) {
		s.nameKeys[use[1]] = true
		s.noteName(use[2])
	}
	for _, part := range anyPlaceholder.Split(name, -1) {
		part = strings.Trim(part, "-_.")
		if part != "" {
			s.named[part] = true
		}
	}
	if s.aliases != nil {
		s.aliases.learn(anyPlaceholder.ReplaceAllString(name, " "))
	}
}

// keep notes words on which the scenario's meaning rests.
func (s *Scrubber) keep(text string) {
	s.keywords[text] = true
	if s.aliases != nil {
		s.aliases.keep(text)
	}
}
