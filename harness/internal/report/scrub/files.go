package scrub

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
)

var (
	looksLikeManifest = regexp.MustCompile(`^(?:#.*\n|---\n|\n)*(?:apiVersion|kind):`)
	credentialsName   = regexp.MustCompile(`\.(?:key|pem|p12|pfx|jks|keytab|kubeconfig|token)$|^(?:\.?(?:netrc|pgpass|htpasswd|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519)|(?:.*[._-])?(?:kubeconfig|credentials|password|token|secret)(?:\.txt)?)$`)
)

// IsCredentials tells whether a file is a kubeconfig, or is named as a key or a token, and so must be left out whole.
func IsCredentials(file File) bool {
	program := bytes.HasPrefix(file.Text, []byte("#!")) || bytes.HasPrefix(file.Text, []byte("\x7fELF"))
	return !program && credentialsName.MatchString(strings.ToLower(path.Base(file.Name))) || isKubeconfig(file.Text)
}

func isKubeconfig(text []byte) bool {
	var config struct {
		Clusters []struct{ Cluster struct{ Server string } }
	}
	return bytes.Contains(text, []byte("clusters")) && bytes.Contains(text, []byte("server")) &&
		yaml.Unmarshal(text, &config) == nil && len(config.Clusters) > 0 && config.Clusters[0].Cluster.Server != ""
}

// documents returns nothing unless the file is YAML that parses.
func documents(file File) []*yaml.Node {
	if ext := path.Ext(file.Name); ext != ".yaml" && ext != ".yml" && !looksLikeManifest.Match(file.Text) {
		return nil
	}
	if strings.Contains(file.Name, "/templates/") && bytes.Contains(file.Text, []byte("{{")) {
		return nil // a Helm template's actions would pass for mappings, and be written back as such
	}
	parsed, _ := yamlfile.Parse(file.Text, file.Name) // what does not parse is cleaned as text
	return parsed
}

func (s *Scrubber) rewrite(file File) ([]byte, error) {
	s.file = file.Name
	if json.Valid(file.Text) {
		tree := parseJSON(file.Text)
		s.rewriteTree(tree.root)
		return tree.edited(), nil
	}
	roots := documents(file)
	if roots == nil {
		return []byte(s.text(string(file.Text))), nil
	}
	for _, root := range roots {
		s.rewriteTree(root)
		for node := range yamlfile.All(root) {
			for _, comment := range []*string{&node.HeadComment, &node.LineComment, &node.FootComment} {
				*comment = s.text(*comment)
				if s.aliases != nil {
					*comment = ""
				}
			}
		}
	}
	if s.learning {
		return nil, nil
	}
	return yamlfile.Encode(roots...)
}
