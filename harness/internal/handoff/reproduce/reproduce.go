// Package reproduce turns an incident's evidence into a scenario. It runs nothing.
package reproduce

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/wedge/wedge/harness/internal/collect/ingest"
	"github.com/wedge/wedge/harness/internal/scenario"
	"github.com/wedge/wedge/harness/internal/scenario/yamlfile"
	"github.com/wedge/wedge/reports"
)

//go:embed templates
var templateFiles embed.FS

// A Draft is a scenario, and how it stands to the evidence.
type Draft struct {
	// Text is the file. Its head repeats the notes.
	Text []byte
	// Matched is false for a skeleton.
	Matched bool
	// About names the finding that it reproduces, or says why there is none.
	About                  string
	Kept, Changed, Guessed []string
}

type drafter struct {
	Draft
	ingest.Picture
	finding reports.Finding
}

func once(list []string, line string) []string {
	if slices.Contains(list, line) {
		return list
	}
	return append(list, line)
}

func (d *drafter) keep(line string)   { d.Kept = once(d.Kept, line) }
func (d *drafter) change(line string) { d.Changed = once(d.Changed, line) }
func (d *drafter) guess(line string)  { d.Guessed = once(d.Guessed, line) }

// From drafts a scenario for the first finding that one matches.
func From(picture ingest.Picture) (Draft, error) {
	findings := picture.Findings()
	for _, recipe := range []func(*drafter) (*yaml.Node, error){(*drafter).fuse, (*drafter).volume, (*drafter).fromCatalogue} {
		for _, f := range findings {
			d := &drafter{Picture: picture, finding: f, Draft: Draft{Matched: true, About: fmt.Sprintf("Reproduces %s / %s (%s) on %s.", f.ID, f.Cause, f.Confidence, f.Subject)}}
			if root, err := recipe(d); root != nil || err != nil {
				return d.finish(root, err)
			}
		}
	}
	d := &drafter{Picture: picture, Draft: Draft{About: "No scenario matches: the evidence gives no finding. This is a skeleton to fill in."}}
	if len(findings) > 0 {
		d.About = fmt.Sprintf("No scenario matches %s / %s. This is a skeleton to fill in.", findings[0].ID, findings[0].Cause)
	}
	return d.finish(render("skeleton.yaml", d.lab(nil)))
}

// render fills a template, and spreads the JSON in it out as YAML.
func render[T any](name string, values T) (*yaml.Node, error) {
	var text bytes.Buffer
	t, err := template.New(name).Funcs(template.FuncMap{"json": toJSON}).ParseFS(templateFiles, "templates/"+name)
	if err == nil {
		err = t.Execute(&text, values)
	}
	if err != nil {
		return nil, err
	}
	documents, err := yamlfile.Parse(text.Bytes(), name)
	if err != nil {
		return nil, err
	}
	tidy(documents[0], 0)
	return documents[0], nil
}

func toJSON(value reflect.Value) (string, error) {
	text, err := json.Marshal(value.Interface())
	return string(text), err
}

// tidy drops what Go's types add to an object, and keeps on one line only what is short.
func tidy(node *yaml.Node, depth int) (width int) {
	if node.Style == yaml.DoubleQuotedStyle && !strings.Contains(node.Value, "$(params.") {
		node.Style = 0 // the encoder quotes where it must
	}
	for _, child := range node.Content {
		width += tidy(child, depth+1) + 2
	}
	if node.Kind == yaml.MappingNode {
		for _, key := range []string{"status", "resources", "metadata"} {
			if _, value := yamlfile.Entry(node, key); value != nil && value.Kind == yaml.MappingNode && len(value.Content) == 0 {
				yamlfile.Remove(node, key)
			}
		}
	}
	width += len(node.Value)
	if node.Style == yaml.FlowStyle && width+2*depth > 100 {
		node.Style = 0
	}
	return width
}

// Notes lists what was kept, changed and guessed.
func (d Draft) Notes() string {
	text := d.About + "\n"
	for i, list := range [][]string{d.Kept, d.Changed, d.Guessed} {
		if len(list) > 0 {
			text += "\n" + []string{"Kept", "Changed", "Guessed"}[i] + ":\n"
		}
		for _, line := range list {
			text += "- " + line + "\n"
		}
	}
	// Names come from a stranger's file, and must stay inside their comment.
	return strings.Map(func(r rune) rune {
		if r != '\n' && !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

func (d *drafter) finish(root *yaml.Node, err error) (Draft, error) {
	if err != nil {
		return Draft{}, err
	}
	body, err := yamlfile.Encode(root)
	if err != nil {
		return Draft{}, err
	}
	d.Text = slices.Concat(yamlfile.Comment(d.Notes()), body)
	if _, err := scenario.Parse(d.Text, "the draft"); err != nil {
		return Draft{}, fmt.Errorf("the evidence does not make a valid scenario; is a name in it cut or redacted?\n%w", err)
	}
	return d.Draft, nil
}
