package repair

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wedge/wedge/harness/internal/collect/ingest/paste"
)

var damagedJSON = map[string]string{
	`{"a": [1, {"b": "cut`:                 `{"a":[1,{"b":"cut"}]}`,
	`{"a": 1, "b"`:                         `{"a":1}`,
	`{"a": 1,}`:                            `{"a":1}`,
	"{\"a\": <redacted>\n \"b\": 2}":       "{\"a\":null,\n\"b\":2}",
	"{\"a\": [REDACTED\n \"b\": 2}":        "{\"a\":null,\n\"b\":2}",
	"{\"a\": 1, // why\n ...\n \"b\": []}": "{\"a\":1,\n\n\"b\":[]}",
	"{\"a\": \"one\ntwo\"}":                "{\n\"a\":\"one two\"}",
}

func repairedJSON(text string) string {
	var repaired JSON
	for line := range strings.SplitSeq(text, "\n") {
		repaired.Add(line)
	}
	return string(repaired.Close())
}

func TestJSONKeepsWhatMakesSense(t *testing.T) {
	for text, want := range damagedJSON {
		if got := repairedJSON(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func isValid(text []byte) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}

func FuzzJSON(f *testing.F) {
	for text := range damagedJSON {
		f.Add(text[1:])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := repairedJSON("{" + text); !isValid([]byte(got)) {
			t.Errorf("not JSON: %q", got)
		}
	})
}

var damagedYAML = map[string]struct {
	want   string
	unread []int
}{
	"a: 1\nb: [x, true]":                   {`{"a":1,"b":["x",true]}`, nil},
	"a: [REDACTED\nb: 2":                   {`{"a":"[REDACTED","b":2}`, []int{1}},
	"a:\n- b: 1\n  ...\n- b: <x>: y\nc: 3": {`{"a":[{"b":1},{"b":"<x>: y"}],"c":3}`, []int{3, 4}},
	"a: 1\nb: \"cut":                       {`{"a":1,"b":"cut"}`, []int{2}},
	"a: &x 1\nb: *x":                       {`{"a":1,"b":null}`, nil},
}

func linesOf(text string) (lines []paste.Line) {
	for i, line := range strings.Split(text, "\n") {
		lines = append(lines, paste.Line{Text: strings.TrimRight(line, " "), Number: i + 1})
	}
	return lines
}

func TestYAMLKeepsWhatMakesSense(t *testing.T) {
	for text, test := range damagedYAML {
		if got, unread, err := YAML(linesOf(text)); string(got) != test.want || !slices.Equal(unread, test.unread) || err != nil {
			t.Errorf("%q: got %s, unread %v, %v", text, got, unread, err)
		}
	}
}

func FuzzYAML(f *testing.F) {
	for text := range damagedYAML {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, _, err := YAML(linesOf(text)); err == nil && !isValid(got) {
			t.Errorf("not JSON: %q", got)
		}
	})
}
