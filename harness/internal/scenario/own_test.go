package scenario

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// loadOwn reads the released file that has a team's own tools, after changes to it and to the files beside it.
func loadOwn(t *testing.T, files map[string]string, oldAndNew ...string) (*Document, error) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/released")))
	t.Chdir(dir)
	text, err := os.ReadFile("v1alpha1-own.yaml")
	must(t, err)
	for name, content := range files {
		must(t, os.WriteFile(name, []byte(content), 0o644))
	}
	return Parse([]byte(strings.NewReplacer(oldAndNew...).Replace(string(text))), "s.yaml")
}

func TestMistakesInOwnToolsGetAPlaceAndAFix(t *testing.T) {
	files := map[string]string{"plain.sh": "true", "nodes.yaml": "nodes: [{role: worker}]", "slip.yaml": "featureGate: {}", "empty.yaml": "# nothing"}
	for name, test := range map[string]struct{ old, new, line, fix string }{
		"image of Kueue":    {"kueue:dev", "--help", "9", "not an image's name"},
		"image":             {"team/trainer:v1", "-o x", "10", "not an image's name"},
		"kind's nodes":      {"own/kind.yaml", "nodes.yaml", "11", "remove those keys"},
		"kind's key":        {"own/kind.yaml", "slip.yaml", "11", "featureGate"},
		"no operator":       {"own/operator.yaml", "own/operater.yaml", "12", `nearest is "own/operator.yaml"`},
		"empty operator":    {"own/operator.yaml", "empty.yaml", "12", "holds none"},
		"range":             {">= v0.17.0, <", "from v0.17.0 to", "13", "write it like"},
		"component":         {"affects: {kueue", "affects: {kueu", "13", `did you mean "kueue"`},
		"no program":        {"./own/check.sh, 1", "./own/chek.sh", "15", `nearest is "own/check.sh"`},
		"not executable":    {"./own/check.sh, 1", "./plain.sh", "15", "chmod +x"},
		"no ./":             {"./own/check.sh, 1", "own/check.sh", "15", "write ./own/check.sh"},
		"a line for a word": {"./own/check.sh, 1", "jq -f x", "15", "give each word as an item"},
		"a line":            {"[./own/check.sh, 1]", "jq -f x", "15", "a list is needed"},
		"no command":        {"[./own/check.sh, 1]", "[]", "15", `"command" is empty`},
		"no place":          {"on: nodes, ", "", "15", `"on" is missing`},
		"place":             {"on: nodes", "on: node", "15", `did you mean "nodes"`},
		"protocol":          {"exit-code", "exitcode", "15", `did you mean "exit-code"`},
		"built-in id":       {"id: by-json", "id: gpu-unhealthy", "16", "give yours another id"},
		"same id":           {"id: by-condition", "id: by-event", "17", "two detectors"},
		"two kinds":         {"event: GPUMissing", "event: A, nodeCondition: B", "17", "only one of"},
		"no kind":           {", event: GPUMissing", "", "17", "needs a value for one of"},
		"finding":           {"[{id: by-status}", "[{id: by-statu}", "23", `did you mean "by-status"`},
		"worker":            {"on: worker-2", "on: worker-3", "26", "unknown place"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := loadOwn(t, files, test.old, test.new)
			if err == nil || !strings.HasPrefix(err.Error(), "s.yaml:"+test.line+": ") || !strings.Contains(err.Error(), test.fix) {
				t.Errorf("got %v\nwant s.yaml:%s: ... %s", err, test.line, test.fix)
			}
		})
	}
}

func TestHostCommandsHasThoseThatMayRun(t *testing.T) {
	doc, err := loadOwn(t, nil, "  when:\n", `  params: {word: a}
  variants: [{name: other, params: {word: b c}}]
  when:
    - {if: 'labVersion.olderThan("2.0")', program: {command: [old-lab-only], on: host}}
    - repeat: {times: 2, steps: [program: {command: [echo, $(params.word)], on: host}]}
`)
	must(t, err)
	must(t, doc.Set(map[string]string{"word": "set"}))
	if diff := cmp.Diff([]string{"echo 'b c'", "echo set", "old-lab-only", "sh ./own/check.sh"}, doc.HostCommands()); diff != "" {
		t.Error(diff)
	}
}

func TestOutsideItsReleasesAScenarioExpectsNoSymptom(t *testing.T) {
	for kueue, want := range map[string]struct {
		affected bool
		image    string
	}{
		"v0.16.9": {}, "v0.17.0": {affected: true}, "v0.19.1-rc.1": {affected: true}, "v0.19.1": {},
		"mine:dev": {true, "mine:dev"}, "v0.19.1@mine:fix": {false, "mine:fix"}, "mine@sha256:00": {true, "mine@sha256:00"},
	} {
		t.Run(kueue, func(t *testing.T) {
			doc, err := loadOwn(t, nil)
			must(t, err)
			must(t, doc.Set(map[string]string{"kueue": kueue}))
			fault, hasRemedy := doc.Arms[1], len(doc.Arms) == 3
			if image := fault.Lab.Kind.Versions["kueueImage"]; image != want.image || fault.Broken() != want.affected || hasRemedy != want.affected || (fault.Findings != nil) != want.affected || !fault.When[0].Cause {
				t.Errorf("image %q, broken %v, %d arms, findings %v", image, fault.Broken(), len(doc.Arms), fault.Findings)
			}
		})
	}
}

func TestParseSteps(t *testing.T) {
	bindings := Bindings{ID: "ns", Nodes: []string{"real-node"}, Version: "1.34.0"}
	for text, want := range map[string]string{
		"killNode: {node: worker-1}": "killNode",
		"- wait: size(pods) > 0\n- {if: 'false', release: all}\n- resume: job/a": "wait resume",
		"kilNode: {node: worker-1}":  `steps:1: unknown verb "kilNode"; did you mean "killNode"`,
		"killNode: {node: worker-2}": "steps:1: unknown worker",
		"":                           "give one step",
	} {
		steps, err := ParseSteps(text, bindings)
		got := strings.Join(verbsOf(steps), " ")
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}
