package ingest

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

type repeater struct {
	text  string
	given int
}

func endless(text string) *repeater { return &repeater{text: strings.Repeat(text, 1+4096/len(text))} }

func (r *repeater) Read(into []byte) (int, error) {
	n := copy(into, r.text[r.given%len(r.text):])
	r.given += n
	return n, nil
}

func TestEndlessInputIsRefusedSoonAfterALimit(t *testing.T) {
	for name, test := range map[string]struct {
		start, repeated, want string
		mostMiB               int
	}{
		"a line":         {"", "x", "line 1 is longer than 16 MiB", 70},
		"lists":          {"", "[", "line 1: values nest over 100 deep", 4},
		"objects":        {"{\n", `"a": {` + "\n", "line 1: values nest over 100 deep", 4},
		"pasted objects": {"see:\n  {\n", `"a": {` + "\n", "line 2: values nest over 100 deep", 4},
		"a JSON string":  {`{"kind": "Pod", "a": "`, "x", "line 1: one object is larger than 128 MiB", 270},
		"a YAML object":  {"kind: Pod\nspec:\n", "  key: " + strings.Repeat("x", 1000) + "\n", "one object's YAML is larger than 16 MiB", 20},
	} {
		rest := endless(test.repeated)
		_, err := Read(t.Context(), []string{"-"}, io.MultiReader(strings.NewReader(test.start), rest), Options{})
		if err == nil || !strings.HasPrefix(err.Error(), "stdin: ") || !strings.Contains(err.Error(), test.want) || rest.given>>20 > test.mostMiB {
			t.Errorf("%s: %v, after %d MiB", name, err, rest.given>>20)
		}
	}
}

func TestDeepYAMLIsRefused(t *testing.T) {
	var block string
	for depth := range 200 {
		block += strings.Repeat(" ", depth+1) + "a:\n"
	}
	for _, spec := range []string{block, " a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200)} {
		if _, err := readText(t, "kind: Pod\nspec:\n"+spec, Options{}); err == nil || !strings.Contains(err.Error(), "line 1: values nest over 100 deep") {
			t.Errorf("%.20q: %v", spec, err)
		}
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.json")
	if err := os.WriteFile(path, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, paste.MostBytes+1); err != nil {
		t.Fatal("making a sparse file:", err)
	}
	if _, err := Read(t.Context(), []string{path}, nil, Options{}); err == nil || !strings.Contains(err.Error(), "huge.json: it is larger than 8 GiB") {
		t.Errorf("got %v", err)
	}
}

// Each would take hours, or all memory, if it were expanded.
func TestSmallInputsThatStandForHugeOnesAreNotExpanded(t *testing.T) {
	aliases := "  a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for level := 'b'; level <= 'z'; level++ {
		aliases += "  " + string(level) + "0: &" + string(level) + "0 [" + strings.Repeat("*"+string(level-1)+"0, ", 8) + "x]\n"
	}
	const stuck = "kind: Pod\nmetadata: {name: p, deletionTimestamp: '2020-01-01T00:00:00Z'}\nspec:\n"
	for name, text := range map[string]string{
		"aliases":     stuck + aliases,
		"an exponent": stuck + "  containers:\n  - resources: {limits: {cpu: '1e999999999', memory: '1e-999999999'}}\n",
		"a host list": "Kill task failed     root      2026-05-04T07:11:03 n[0-999999999]\n",
	} {
		if found := mustRead(t, text, Options{}).Findings(); len(found) != 1 {
			t.Errorf("%s: %d findings", name, len(found))
		}
	}
}
