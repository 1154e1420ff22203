// Command generate writes the JSON Schema, the reference pages and the table of proved causes. Run it with `make generate`.
package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"

	_ "github.com/wedge/wedge/harness/internal/fault" // for the verbs
	"github.com/wedge/wedge/harness/internal/scenario/catalogue"
)

const module = "github.com/wedge/wedge"

// comments maps PACKAGE.Type and PACKAGE.Type.Field to their doc comments.
type comments map[string]string

func (c comments) of(t reflect.Type, field string) string {
	return strings.Join(strings.Fields(c[strings.TrimSuffix(t.PkgPath()+"."+t.Name()+"."+field, ".")]), " ")
}

// generated returns each file by its path. The working directory is the repository's root.
func generated() (map[string][]byte, error) {
	reader := jsonschema.Reflector{}
	for _, dir := range []string{"scenario", "fault"} {
		if err := reader.AddGoComments(module, "./harness/internal/"+dir, jsonschema.WithFullComment()); err != nil {
			return nil, err
		}
	}
	docs := comments(reader.CommentMap)
	schema, err := jsonSchema(docs)
	if err != nil {
		return nil, err
	}
	entries, err := catalogue.Load()
	if err != nil {
		return nil, err
	}
	samples, err := readSamples()
	if err != nil {
		return nil, err
	}
	proofs := catalogue.ProofsOf(entries)
	proofsText, err := proofsFile(proofs)
	return map[string][]byte{
		"scenarios/scenario.schema.json":                  schema,
		"docs/reference.md":                               referencePage(docs),
		"docs/invariants.md":                              invariantsPage(),
		"docs/catalogue.md":                               cataloguePage(entries, proofs, samples),
		"harness/internal/scenario/catalogue/proofs.json": proofsText,
	}, err
}

func main() {
	files, err := generated()
	for path, text := range files {
		if err == nil {
			err = os.WriteFile(path, text, 0o644)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
